"""Many parts on many workers, with their records stored in order."""
