"""Teaching a part type, and training the net."""
