"""From readings to a crawler's speed and turn rate."""
