"""Data sets: their cards, where their files are, and their samples."""

from harness.data.cards import Card, card_names, contamination, load_card
from harness.data.dataset import Dataset, Sample, load_dataset
from harness.data.location import locate, locate_file

__all__ = [
    "Card",
    "Dataset",
    "Sample",
    "card_names",
    "contamination",
    "load_card",
    "load_dataset",
    "locate",
    "locate_file",
]
