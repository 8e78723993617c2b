"""CSV tables, and the height profiles and odometry that come in them."""
