"""Step B of the paper: how the part moved from view to view."""
