"""Training for the parts that the two methods share."""
