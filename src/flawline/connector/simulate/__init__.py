"""Seeded pictures of sockets with their truth."""
