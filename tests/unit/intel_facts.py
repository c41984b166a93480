"""Prints data/intel_facts.txt from a checkout of Intel's perfmon repository: python3 intel_facts.py FOLDER

It shares nothing with msrstat's importer, so that a slip in either shows.
"""

import collections
import csv
import json
import pathlib
import sys

MODELS = {
    "nehalem": "1A", "nehalem-ex": "2E", "westmere": "2C", "westmere-client": "25", "westmere-ex": "2F",
    "sandybridge": "2A", "sandybridge-ep": "2D", "ivybridge": "3A", "ivybridge-ep": "3E", "haswell": "3C",
    "haswell-ep": "3F", "broadwell": "3D", "broadwell-ep": "4F", "broadwell-de": "56", "skylake": "5E",
    "skylake-sp": "55-[01234]", "cascadelake": "55-[56789ABCDEF]", "icelake": "7E", "tigerlake": "8C",
    "rocketlake": "A7", "icelake-sp": "6A", "sapphirerapids": "8F", "emeraldrapids": "CF", "graniterapids": "AD",
    "sierraforest": "AF", "alderlake": "97", "alderlake-n": "BE", "meteorlake": "AA", "arrowlake": "C5",
    "lunarlake": "BD", "pantherlake": "CC", "clearwaterforest": "DD", "novalake": "18-1",
}
BOXES = {"CBO": "cbox", "CHA": "cha", "IMC": "imc", "HA": "ha", "QPI LL": "qpi", "UPI LL": "upi", "UPI": "upi",
         "PCU": "pcu", "UBOX": "ubox"}
SERVERS = ("-ep", "-de", "-sp", "cascadelake", "rapids", "forest")
CORE_TYPES = {"": "cpu", "Core": "cpu_core", "Atom": "cpu_atom", "LowPower_Atom": "cpu_lowpower"}


def numbers(event, key):
    return [int(word, 0) for word in (event.get(key) or "0").split(",")]


def controls(event):
    """An offcore event has two, one for each of its registers."""
    rest = sum(numbers(event, key)[0] << shift for key, shift in
               (("EdgeDetect", 18), ("ExtSel", 21), ("Invert", 23), ("CounterMask", 24), ("Equal", 36),
                ("UMaskExt", 32 if "Unit" in event else 40)))
    return [code | umask << 8 | rest for code in numbers(event, "EventCode") for umask in numbers(event, "UMask")]


def events_by_pmu(folder, generation):
    with open(folder / "mapfile.csv", newline="") as mapfile:
        files = [row for row in csv.DictReader(mapfile)
                 if row["Family-model"] in (f"GenuineIntel-6-{MODELS[generation]}",
                                            f"GenuineIntel-{MODELS[generation]}")]
    found = collections.defaultdict(list)
    for row in files:
        is_uncore = row["EventType"].startswith("uncore") and generation.endswith(SERVERS)
        if not is_uncore and (row["EventType"] not in ("core", "hybridcore") or
                              row["Core Role Name"] not in CORE_TYPES):
            continue
        for event in json.loads((folder / row["Filename"][1:]).read_text())["Events"]:
            box = BOXES.get(event.get("Unit", "").upper())
            if event["Counter"][0].isdigit() and (box or not is_uncore):
                found[f"uncore_{box}" if is_uncore else CORE_TYPES[row["Core Role Name"]]].append(event)
    return found


def print_counters(prefix, events):
    """Where names of one code disagree, a counter that any of them may use can count it."""
    allowed = collections.defaultdict(set)
    for event in events:
        for control in controls(event):
            allowed[control] |= set(numbers(event, "CounterHTOff" if event.get("CounterHTOff") else "Counter"))
    every = set().union(*allowed.values())
    by_mask = collections.defaultdict(list)
    for control, counters in sorted(allowed.items()):
        if counters != every and control & 0xff:
            by_mask[sum(1 << counter for counter in counters)].append(control)
    for mask, codes in sorted(by_mask.items()):
        print(prefix, "counters", hex(mask), *map(hex, codes))


def print_second_registers(prefix, events):
    used = collections.defaultdict(int)
    for event in events:
        for control, address in zip(controls(event), numbers(event, "MSRIndex")):
            if address:
                used[address, control & 0xffff] |= numbers(event, "MSRValue")[0]
    for (address, code), bits in sorted(used.items()):
        print(prefix, "register", hex(address), hex(code), hex(bits))


def main(folder):
    print("# Made by ../intel_facts.py from Intel's perfmon repository (Copyright Intel Corporation, BSD-3-Clause).")
    print("# GENERATION PMU counters MASK CONTROL...: events that only these counters count, with SMT off")
    print("# GENERATION PMU register ADDRESS CODE BITS: an event's second register, and the bits that Intel uses there")
    for generation in MODELS:
        for pmu, events in sorted(events_by_pmu(folder, generation).items()):
            print_counters(f"{generation} {pmu}", events)
            print_second_registers(f"{generation} {pmu}", events)


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
