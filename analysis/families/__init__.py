"""What the commands know of one family beyond its definitions."""
