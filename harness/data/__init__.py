"""Data sets: their cards, where their files are, and their samples."""

from harness.data.cards import Card, card_names, load_card
from harness.data.dataset import Dataset, Sample, load_dataset
from harness.data.leakage import contamination
from harness.data.location import is_installed, locate, locate_file
from harness.data.recognition import recognise

__all__ = [
    "Card",
    "Dataset",
    "Sample",
    "card_names",
    "contamination",
    "is_installed",
    "load_card",
    "load_dataset",
    "locate",
    "locate_file",
    "recognise",
]
