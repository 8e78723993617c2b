"""What the station keeps: records, decisions and recipes."""
