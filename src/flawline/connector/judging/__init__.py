"""Traced wires are measured and held against the recipe."""
