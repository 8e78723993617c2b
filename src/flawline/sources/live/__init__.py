"""Streams and cameras."""
