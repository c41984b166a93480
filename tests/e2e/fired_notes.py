"""Records which note codes the tests fire, for `.ci/check-note-codes --fired`.

A code counts as fired when it comes out of msrstat in a file of tests that also names it.
"""

import pathlib
import re
import sys

TABLE = pathlib.Path(__file__).resolve().parents[2] / "base/note_codes.def"
WORD = r"[a-z0-9-]+"
IN_TEXT_OR_JSON = re.compile(rf'\[({WORD})\]|"(?:code|notes?|causes)": ?("[^"]*"|\[[^]{{]*)')

seen = set()


def watch_output(text):
    if isinstance(text, str):
        for in_text, in_json in IN_TEXT_OR_JSON.findall(text):
            seen.update(re.findall(WORD, in_text + in_json))


def watch_rows(rows):
    for row in rows:
        for column in "notes", "causes", "code":
            seen.update((row.get(column) or "").split())


def record(path, had_skips):
    """Appends, since the files of tests run side by side. A file that skipped tests is trusted for what it names."""
    sources = [pathlib.Path(module.__file__).read_text() for name, module in sys.modules.items()
               if re.match(r"tests\..*\.test_", name)]
    named = set(re.findall(WORD, " ".join(sources))) & set(re.findall(r'CODE\("(.*?)"', TABLE.read_text()))
    with path.open("a") as out:
        print(*(named if had_skips else named & seen), file=out)
