"""Rebuilds the weights of `context_crf`. Needs the `train` extra."""
