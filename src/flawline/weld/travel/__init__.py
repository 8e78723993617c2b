"""How the robot really moves, from the plate's texture."""
