"""Scene text detection from multi-level connected components."""
