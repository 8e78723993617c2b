"""What is kept of the readings as they pass."""
