"""Other people's detectors, run as they ship, for comparison."""
