"""Runs detectors over data sets, in worker processes. This file stays empty so that workers start quickly."""
