"""Turning a trained net into one that computes in 8-bit integers, which takes under half the time."""
