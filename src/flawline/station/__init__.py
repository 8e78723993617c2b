"""The service on the line."""
