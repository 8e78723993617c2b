"""Step C of the paper: candidates become tracks, one for each physical flaw."""
