"""The detectors that ship with the harness."""
