"""A part beside the sound examples of a taught recipe."""
