"""Each wire is followed from the outer ring to the floor."""
