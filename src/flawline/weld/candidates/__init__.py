"""From a stripe to the welds that may lie under it, with their toes and sizes."""
