"""Run records, ranked and set beside published figures."""
