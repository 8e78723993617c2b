"""What the views can show: their noise, their grey range and their faults."""
