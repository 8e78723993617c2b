"""Seeded radiographs with their truth."""
