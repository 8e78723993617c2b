"""Step A of the paper: the hypothetical flaws of each view."""
