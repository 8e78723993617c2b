"""The station's API and its page."""
