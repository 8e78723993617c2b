"""Records against a user's labels."""
