"""Accuracy gates: checks that fail when a detector gets worse."""
