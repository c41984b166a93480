"""seeds.py TARGET FOLDER: fills the folder with that target's first inputs.

They are the lines of seeds/TARGET.lines, the files in seeds/TARGET/, and what other tests and the product already hold.
"""

import csv
import pathlib
import shutil
import sys

ROOT = pathlib.Path(__file__).resolve().parents[2]
SEEDS = ROOT / "tests/fuzz/seeds"


def files(pattern, *models):
    """Once for each model, if the target takes one."""
    paths = sorted(ROOT.glob(pattern))
    if not paths:
        sys.exit(f"seeds.py: nothing matches {pattern}")
    prefixes = [f"{model}\n".encode() for model in models] or [b""]
    return [prefix + path.read_bytes() for path in paths for prefix in prefixes]


def vectors(name, models):
    with open(ROOT / f"tests/unit/data/vectors/{name}.tsv", encoding="utf-8") as table:
        return [f"{models[row['cpu']]} {row[column]}".encode() for row in csv.DictReader(table, delimiter="\t")
                if row["cpu"] in models for column in ("event", "perf_string", "control_value")]


BORROWED = {
    "discovery": lambda: [bytes([slot, *bytes(24), slot + 1, *bytes(24)]) for slot in range(0, 64, 2)],
    "dump": lambda: [dump for dump in files("tests/machines/*.txt") if dump.count(b"\ncpu ") <= 32],
    "event": lambda: vectors("amd", {"fam10h": "fam10h", "zen4": "zen4"})
    + vectors("intel", {"GenuineIntel-6-1A": "nehalem", "GenuineIntel-6-2D": "sandybridge-ep"})
    + files("tests/e2e/data/samples/pcm-raw-line.txt", "skylake-sp"),
    "foreign": lambda: files("tests/e2e/data/samples/perf-*", "zen4")
    + files("tests/e2e/data/samples/likwid-*", "zen4", "skylake-sp")
    + files("tests/e2e/data/kept/*", "skylake-sp"),
    "group": lambda: files("arch/metrics/groups/*.txt", "zen4", "skylake-sp", "alderlake")
    + files("tests/e2e/data/likwid-group-*.txt", "zen4", "sandybridge-ep"),
    "journal": lambda: files("tests/e2e/data/*/journal-*.json", "zen4"),
    "result": lambda: files("tests/e2e/data/stored/frames-*.jsonl"),
    "recipe": lambda: files("tests/e2e/data/samples/script-genoa*", "zen4")
    + files("tests/e2e/data/samples/script-skylake*", "skylake-sp"),
}


def own(target):
    lines = SEEDS / f"{target}.lines"
    found = [line.replace(b"\\n", b"\n") for line in lines.read_bytes().splitlines()] if lines.exists() else []
    return found + [path.read_bytes() for path in sorted(SEEDS.glob(f"{target}/*"))]


def main(target, folder):
    seeds = own(target) + BORROWED.get(target, list)()
    if not seeds:
        sys.exit(f"seeds.py: {target} has no seeds")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for number, seed in enumerate(seeds):
        (folder / f"{number:04}").write_bytes(seed)


if __name__ == "__main__":
    main(sys.argv[1], pathlib.Path(sys.argv[2]))
