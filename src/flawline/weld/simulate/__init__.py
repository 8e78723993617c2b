"""Seeded laser footage with its truth, and a crawler to steer."""
