"""Teaching a part type, and training the models."""
