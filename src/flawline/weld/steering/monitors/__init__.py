"""`drive` is earned at every step. Each monitor asks one question of a frame, and any of them stops the robot."""
