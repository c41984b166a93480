"""The dumps of real machines in tests/machines/, and what their index says of them."""

import csv

from tests.e2e import harness

FOLDER = harness.ROOT / "tests/machines"
INDEX = list(csv.DictReader((FOLDER / "index.tsv").read_text().splitlines(), delimiter="\t"))


def path(name):
    return str(FOLDER / f"{name}.txt")


def changed(folder, name, *lines):
    """A copy of a dump with more lines, which count over its own."""
    copy = folder / f"{name}.txt"
    copy.write_text((FOLDER / copy.name).read_text() + "".join(line + "\n" for line in lines))
    return str(copy)
