"""Tracks are measured, placed in zones and held against the limits."""
