"""Areas and overlaps of many outlines at once."""
