"""Scene text detection with scene context from a fully connected CRF."""
