"""Where the socket is in the picture, and how well the endoscope sees it."""
