"""Paths, limits, TOML files and images."""
