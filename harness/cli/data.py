"""`data`: list, download, verify and compare data sets."""

import json
import sys
from typing import Annotated

import typer

from harness.cli.options import AsJson
from harness.data import Dataset, card_names, checks, load_card, load_dataset
from harness.data.location import fetch, is_present
from harness.data.overlap import shared_photos
from harness.reporting.tables import aligned, printable
from harness.support.paths import data_folder

command = typer.Typer(help="List, download, verify and compare data sets.", rich_markup_mode=None)

SplitName = Annotated[str, typer.Argument(help="NAME[:SPLIT] or FOLDER[:SPLIT].")]


@command.command("list")
def list_(as_json: AsJson = False) -> None:
    """Show the data sets, and how much of each is here."""
    cards = list(map(load_card, card_names()))
    states = {card.name: checks.states(card) for card in cards}
    if as_json:
        print(json.dumps({"folder": str(data_folder()), "datasets": states}))
        return
    rows = [("data set", "split", "here", "protocol", "")]
    for card in cards:
        (split, state), *other_splits = states[card.name].items()
        if card.splits:
            rows.append((card.name, split, state, card.protocol, card.title))
        else:
            rows.append((card.name, "", state, "", f"{card.title} (for training only)"))
        rows += [("", split, state, "", "") for split, state in other_splits]
    print(aligned(rows, "lllll"))
    print(f"\nData folder: {data_folder()} (HARNESS_DATA changes it)")


@command.command()
def download(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="From `data list`.")],
    split: Annotated[str | None, typer.Option(help="Only this split.")] = None,
) -> None:
    """Fetch the files that are absent, and check their checksums."""
    for card in list(map(load_card, names)):
        for source in fetch(card, split):
            print(source)
        for name, state in checks.states(card).items():
            print(f"{card.name}:{name}: {state}" if name else f"{card.name}: {state}")
        print(f"Licence: {card.licence}")


@command.command()
def verify(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME|FOLDER]...", help="[default: all that are here]")
    ] = None,
) -> None:
    """Check checksums, labels and images. The exit status is 1 if a copy is damaged or incomplete."""
    sound = True
    for name in names or [name for name in card_names() if is_present(load_card(name))]:
        for finding in checks.verify(name):
            print(printable(f"{finding.status:<6}{finding.subject}: {finding.message}"))
            sound &= finding.status is not checks.Status.FAULT
    raise typer.Exit(0 if sound else 1)


@command.command()
def overlap(first: SplitName, second: SplitName, as_json: AsJson = False) -> None:
    """Find the photos that two splits share, even when resized or turned."""
    a, b = _load(first), _load(second)
    pairs, problems = shared_photos(a.files, b.files)
    for problem in problems:
        print(f"warning: not compared: {printable(problem)}", file=sys.stderr)
    if as_json:
        images = [len(a.files), len(b.files)]
        print(json.dumps({"images": images, "pairs": [pair._asdict() for pair in pairs]}))
    else:
        for pair in pairs:
            print(printable(f"{pair.first}  {pair.second}  similarity {pair.similarity:.2f}"))
        sides = [f"{d.name}:{d.split} ({len(d.files)} of {d.expected} images)" for d in (a, b)]
        photos = "photo" if len(pairs) == 1 else "photos"
        print(printable(f"{len(pairs)} shared {photos} between {sides[0]} and {sides[1]}"))
    raise typer.Exit(1 if problems else 0)


def _load(name: str) -> Dataset:
    dataset, colon, split = name.rpartition(":")
    return load_dataset(dataset, split) if colon and split.isidentifier() else load_dataset(name)
