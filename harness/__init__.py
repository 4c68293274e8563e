"""A benchmark harness for scene text detection."""
