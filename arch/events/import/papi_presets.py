"""Writes arch/events/spelling/papi_presets.txt. Run by hand, from the root of the tree: see docs/events.md.

Each native event of PAPI's table is encoded by the libpfm4 that PAPI ships, and each preset becomes a weighted sum.
"""

import argparse
import collections
import csv
import pathlib

from tool_names import GENERATIONS, Libpfm, explain, second_register  # type: ignore[import]

OUTPUT = pathlib.Path("arch/events/spelling/papi_presets.txt")
LONGEST_DEFINITION = 180  # RULE_BYTES in rules.h, less some room
CONTROL_BITS = 0x7B0000  # user, kernel, pin control, interrupt, AnyThread and enable; AnyThread is put back
ANY_THREAD = 1 << 21
# What libpfm4 can encode only on the CPU itself: architectural events, and perf's L1-dcache-loads on Zen 2.
OF_OTHER_PMUS = {"ix86arch::LLC_REFERENCES": [0x4F2E, 0], "ix86arch::LLC_MISSES": [0x412E, 0],
                 "perf::PERF_COUNT_HW_CACHE_L1D:ACCESS": [0x40, 0]}
# libpfm4's Sandy Bridge table has other umasks than Intel's for these architectural events.
SANDY_BRIDGE = {"r12e": "r412e", "r22e": "r4f2e", "r4c4": "rc4", "r4c5": "rc5"}
AVX_512 = {"r40c7", "r80c7"}  # left out where there is no AVX-512, as each would take a counter
HYBRIDS = ("alderlake", "meteorlake")

Sum = dict[str, int]  # the weight of each event


def read_table(path: pathlib.Path) -> dict[str, dict[str, list[str]]]:
    """For each of libpfm4's PMUs, its presets. A run of CPU lines applies to the presets after it."""
    presets: dict[str, dict[str, list[str]]] = collections.defaultdict(dict)
    pmus: list[str] = []
    in_heading = False
    for kind, *cells in filter(None, csv.reader(path.read_text().splitlines())):
        cells = [cell.strip() for cell in cells]
        if kind == "CPU":
            pmus, in_heading = [*(pmus if in_heading else []), cells[0]], True
        elif kind == "PRESET":
            in_heading = False
            end = min(index for index, cell in enumerate([*cells, "NOTE"]) if cell in ("NOTE", "LDESC", "SDESC"))
            for pmu in pmus:
                presets[pmu][cells[0]] = [cell for cell in cells[1:end] if cell]
    return presets


def combine(first: Sum, second: Sum, weight: int) -> Sum:
    total = {event: first.get(event, 0) + weight * second.get(event, 0) for event in {**first, **second}}
    return {event: weight for event, weight in total.items() if weight}


def evaluate(postfix: str, operands: list[Sum]) -> Sum:
    """A constant is the weight of the event with no name."""
    stack: list[Sum] = []
    for word in filter(None, postfix.split("|")):
        if word in "+-*":
            second, first = stack.pop(), stack.pop()
            if word == "*":
                factor, other = (first, second) if "" in first else (second, first)
                stack.append(combine({}, other, factor[""]))
            else:
                stack.append(combine(first, second, 1 if word == "+" else -1))
        else:
            stack.append(operands[int(word[1:])] if word[0] == "N" else {"": int(word)})
    return stack.pop()


def raw_spelling(library: Libpfm, pmu: str, native: str) -> str:
    codes = OF_OTHER_PMUS.get(native) or library.encode(f"{pmu}::{native}")
    if not codes:
        raise LookupError(f"libpfm4 cannot encode {native}")
    config = codes[0] & ~CONTROL_BITS | (0 if pmu.startswith("amd") else codes[0] & ANY_THREAD)
    return f"r{config:x}" + (f":{second_register(config & 0xFF)}={codes[1]:#x}" if codes[1] else "")


def sum_of(preset: str, presets: dict[str, list[str]], library: Libpfm, pmu: str) -> Sum:
    kind, *names = presets[preset]
    postfix = names.pop(0) if kind == "DERIVED_POSTFIX" else ""
    operands = [sum_of(name, presets, library, pmu) if name in presets else {raw_spelling(library, pmu, name): 1}
                for name in names]
    sign = {"NOT_DERIVED": "+", "DERIVED_ADD": "+", "DERIVED_SUB": "-", "DERIVED_POSTFIX": ""}[kind]
    count = 1 if kind == "NOT_DERIVED" else len(operands)
    return evaluate(postfix or "N0|" + "".join(f"N{index}|{sign}|" for index in range(1, count)), operands)


def fitted(generation: str, total: Sum) -> Sum:
    if generation.startswith("sandybridge"):
        return {SANDY_BRIDGE.get(event, event): weight for event, weight in total.items()}
    if generation in ("skylake", *HYBRIDS):
        return {event: weight for event, weight in total.items() if event not in AVX_512}
    return total


def definition(total: Sum, names: dict[str, str]) -> str:
    terms = [f"{'+' if weight > 0 else '-'} {f'{abs(weight)} * ' if abs(weight) > 1 else ''}{names.get(event, event)}"
             for event, weight in sorted(total.items(), key=lambda term: term[1] < 0)]
    text = " ".join(terms).removeprefix("+ ")
    return definition(total, {}) if names and len(text) > LONGEST_DEFINITION else text


def definitions(generation: str, pmu: str, presets: dict[str, list[str]], library: Libpfm) -> dict[str, str]:
    sums = {preset: fitted(generation, sum_of(preset, presets, library, pmu)) for preset in presets}
    core = "cpu_core" if generation in HYBRIDS else "cpu"
    spellings = {f"{core}/{event.replace(':', ',')}/": event for total in sums.values() for event in total}
    raw = explain(generation, list(spellings))
    named = explain(generation, [f"{core}/{row['event']}/" for row in raw.values() if row["event"]])
    # For a code with no name of its own, explain gives the nearest event's.
    names = {spellings[spelling]: row["event"] for spelling, row in raw.items()
             if named.get(f"{core}/{row['event']}/", {}).get("perf") == row["perf"]}
    return {preset: definition(total, names) for preset, total in sums.items() if total}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=pathlib.Path, help="PAPI's src/papi_events.csv")
    parser.add_argument("library", help="libpfm.so, built from PAPI's src/libpfm4")
    options = parser.parse_args()
    table, library = read_table(options.table), Libpfm(options.library)
    users = collections.defaultdict(list)
    for generation, _, cores, _ in GENERATIONS:
        pmu = cores.split(",")[0]
        found = {}
        # PAPI has few presets for a hybrid's big core, or none. Sapphire Rapids has the same core.
        for source in ["spr", "adl_glc"] if generation in HYBRIDS else [pmu]:
            found.update(definitions(generation, source, table[source], library) if table[source] else {})
        for line in found.items():
            users[line].append(generation + ("/big" if generation in HYBRIDS else ""))
    sections = collections.defaultdict(list)
    for (preset, text), generations in users.items():
        sections[" ".join(generations)].append(f"{preset:<15} {text}\n")
    with OUTPUT.open("w") as out:
        out.write("# Generated by arch/events/import/papi_presets.py: do not edit. Format: rules.h.\n"
                  "# PAPI's presets, with the bits that PAPI programs. Source: PAPI's src/papi_events.csv.\n")
        for heading, lines in sections.items():
            out.write(f"\n[{heading}]\n{''.join(sorted(lines))}")


if __name__ == "__main__":
    main()
