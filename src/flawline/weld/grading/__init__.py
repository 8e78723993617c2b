"""A weld's profiles against limits."""
