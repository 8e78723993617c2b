"""A rig from pictures of a checkerboard, with and without the laser."""
