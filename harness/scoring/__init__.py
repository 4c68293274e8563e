"""Applies protocols to images."""
