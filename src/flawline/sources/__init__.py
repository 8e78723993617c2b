"""Files, streams, cameras and tables become frames and profiles."""
