"""Synthetic scenes with exact word and letter boxes, for training and for the `demo` set."""

from detectors.common.synthetic.scenes import scene

__all__ = ["scene"]
