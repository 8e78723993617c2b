"""The stages of Carrasco and Mery (2007), as published."""
