"""Has the real perf and Linux program events, and compares the registers with what msrstat would write.

An event is given to perf by its name, where perf knows that, and by the string that msrstat prints for it.
programs/each_event.c finds the counters that Linux lets it have. SWEEP=all takes every event, not a seeded sample.
"""

import collections
import fnmatch
import itertools
import os
import random
import re

from tests.e2e import harness
from tests.guest import on_model
from tests.guest.pmu import units
from tests.peers import test_perf_strings

EVERYTHING = os.environ.get("SWEEP") == "all"
SEED = 1
SAMPLE = 40  # beside one event of each kind
BATCH = 150
PRELOAD = on_model.PROGRAMS / "each_event"
DIFFERENCES = harness.ROOT / "tests/guest/data/differences.tsv"

NUMBERED = re.compile(r"^(uncore_(?:imc|qpi|upi)|amd_umc)/")  # one box of these is enough
INTERRUPT, FIXED_INTERRUPT = 1 << 20, 8  # perf asks for one on each core counter, and msrstat never
LOW_HALF = 0xFFFFFFFF
MERGE = 0xF004000FF
AMD_SELECTS = range(0xC0010200, 0xC001020C)

# Linux itself says what these mean.
GENERIC = ["cycles", "instructions", "branches", "branch-misses", "cache-references", "cache-misses", "bus-cycles",
           "ref-cycles", "stalled-cycles-frontend", "stalled-cycles-backend",
           "L1-icache-prefetches", "L1-icache-prefetch-misses",
           *(f"{cache}-{access}" for cache in ("L1-icache", "iTLB", "branch") for access in ("loads", "load-misses")),
           *(f"{cache}-{access}" for cache in ("L1-dcache", "LLC", "dTLB", "node")
             for access in ("loads", "load-misses", "stores", "store-misses", "prefetches", "prefetch-misses"))]
MODIFIED = ["cycles:u", "instructions:k", "r00c2:u", "r18002c2", "cpu/event=0xc2,umask=0x2,cmask=3,inv,edge/k"]
CHANNELS = ["uncore_imc/cas_count_read/", "uncore_imc/cas_count_write/", "uncore_imc/clockticks/",
            "uncore_imc/event=0x1,edge,inv,thresh=5/"]

# `way` is "name" or "string". perf is given `spelling`, and msrstat `ours`.
Case = collections.namedtuple("Case", "event way spelling ours")
# `controls` has the value for general counters, or for a fixed one where there is no other.
Setting = collections.namedtuple("Setting", "controls seconds counters")
Difference = collections.namedtuple("Difference", "event way aspect linux msrstat")
Excuse = collections.namedtuple("Excuse", "models way aspects events reason")


def excuses():
    return [Excuse(*line.split("\t")) for line in DIFFERENCES.read_text().splitlines() if not line.startswith("#")]


def excuse_for(model, difference, listed):
    def fits(text, patterns):
        return any(fnmatch.fnmatchcase(text, pattern) for pattern in patterns.split())

    return next((each for each in listed if fits(model, each.models) and fits(difference.way, each.way) and
                 fits(difference.aspect, each.aspects) and fits(difference.event, each.events)), None)


def sample(rows):
    """One event of each kind, which is a PMU, a constraint and a set of fields; and some more."""
    shuffled = random.Random(SEED).sample(list(rows), len(rows))
    kinds = {(rows[name]["pmu"], rows[name]["counters"], *re.findall(r"(\w+)=", rows[name]["perf"])): name
             for name in shuffled}
    return [*kinds.values(), *shuffled[:SAMPLE]]


def without_refused(attempt, spellings, size=BATCH):
    """By spelling, the rows that attempt() gives. Both tools give up on a list for one event, so that is divided."""
    found = {}
    for first in range(0, len(spellings), size):
        some = spellings[first:first + size]
        rows = attempt(some)
        if rows is not None:
            found.update(zip(some, rows, strict=True))
        elif len(some) > 1:
            found.update(without_refused(attempt, some, (len(some) + 3) // 4))
    return found


def explain(machine, spellings):
    def attempt(some):
        result = machine.msrstat("explain", "--force", "--format", "csv", *some)
        return None if result.returncode else result.csv()

    return without_refused(attempt, spellings)


def names_that_perf_takes(machine, model, names):
    """Found here, over a mock sysfs: in the guest, each start of perf takes a second."""
    listed = harness.msrstat("list", "models", "--format", "csv", status=0).csv().row(model)
    test_perf_strings.mock_sysfs(machine.folder / "sys", listed["generation"])
    for box in machine.folder.glob("sys/bus/event_source/devices/uncore_*"):
        (box / "cpumask").write_text("0\n")
    env = {"SYSFS_PATH": str(machine.folder / "sys"), "PERF_CPUID": listed["identity"]}
    known = set(harness.run(["perf", "list", "--deprecated", "--raw-dump", "pmu"], env=env, status=0).stdout.split())

    def attempt(some):
        return None if harness.run(["perf", "stat", "-e", ",".join(some), "true"], env=env).returncode else some

    return without_refused(attempt, [name for name in names if name.split("/")[1] in known])


def counters_in(text):
    """From "0-3, fixed counter 0" or "0,2,4"."""
    general = re.findall(r"(\d+)(?:-(\d+))?", text.partition("fixed")[0])
    return {*(str(number) for first, last in general for number in range(int(first), int(last or first) + 1)),
            *(f"fixed{number}" for number in re.findall(r"fixed counter (\d)", text))}


def msrstat_setting(row):
    *before, _ = [(int(address, 16), int(value, 16))
                  for address, value in re.findall(r"(0x\w+) (0x\w+)", row["wrmsr"])] or [None]
    seconds = {"pair" if address in AMD_SELECTS else address: value for address, value in before if value}
    nibble = re.fullmatch(r"fixed counter (\d)", row["counters"]) if row["pmu"] == "cpu" else None
    control = int(row["control"], 16) >> 4 * int(nibble[1] if nibble else 0)
    return Setting({control}, seconds, counters_in(row["counters"]))


def linux_setting(running):
    running = [each for each in running if each.control & LOW_HALF]  # Linux stops a PCI counter by that half alone
    counters = [each for each in running if each.control != MERGE]
    general = [each for each in counters if not each.counter.startswith("fixed")]
    interrupt = 0 if not running[0].where.startswith("cpu") else INTERRUPT if general else FIXED_INTERRUPT
    return Setting({each.control & ~interrupt for each in general or counters},
                   {**running[0].seconds, **({"pair": MERGE} if counters != running else {})},
                   {each.counter for each in counters})


def without_leftovers(linux, ours, earlier):
    """Linux writes a box's whole filter from its own copy, where earlier events have left fields of theirs."""
    wanted = ours.seconds if ours else {}
    kept = {address: value & ~(earlier.get(address, 0) & ~wanted.get(address, 0))
            for address, value in linux.seconds.items()}
    return linux._replace(seconds={address: value for address, value in kept.items() if value})


def shown(values):
    if isinstance(values, dict):
        return " ".join(f"{key if key == 'pair' else hex(key)}={value:#x}" for key, value in values.items())
    return " ".join(sorted(hex(value) if isinstance(value, int) else value for value in values))


def compare(linux, ours):
    """Each aspect that differs, with the two sides. None stands for a refusal."""
    if not linux or not ours:
        return [("linux-refuses" if ours else "msrstat-refuses", shown(linux.controls if linux else ()),
                 shown(ours.controls if ours else ()))] if linux or ours else []
    aspects = ("control", "seconds", "fewer-counters" if ours.counters < linux.counters else "other-counters")
    return [(aspect, shown(one), shown(other)) for aspect, one, other in zip(aspects, linux, ours) if one != other]


def summary(compared, differences):
    names, strings = (len({case.event for case in compared if case.way == way}) for way in ("name", "string"))
    return f"{names} events by name and {strings} by string; {len({each.event for each in differences})} differ"


class Sweep:
    def __init__(self, machine, model):
        self.machine = machine
        listed = {f"{row['pmu']}/{row['name'].lower()}/": row["name"]
                  for row in machine.msrstat("list", "events", "--format", "csv", status=0).csv()
                  if row["pmu"] in units.programmable(model)}
        self.rows = explain(machine, list(listed))
        has_channels = "UNC_M_CAS_COUNT.RD" in listed.values()
        self.cases = [Case(each, "name", each, each) for each in GENERIC + MODIFIED + CHANNELS * has_channels]
        chosen = listed if EVERYTHING else sample(self.rows)
        named = {name: dict(self.rows[name], name=listed[name]) for name in chosen}
        taken = names_that_perf_takes(machine, model, named)
        for name, row in named.items():
            if name in taken:
                self.cases.append(Case(row["name"], "name", name, name))
            if row["perf"]:
                self.cases.append(Case(row["name"], "string", row["perf"], row["perf"]))
            if row["perf"] and "fixed" not in row["counters"]:  # perf has no string for a fixed counter alone
                self.cases.append(Case(row["name"], "string", row["perf"], name))
        self.spellings = list(dict.fromkeys(case.spelling for case in self.cases))

    def script(self):
        lines = ["set -e", "echo 0 >/proc/sys/kernel/nmi_watchdog"]
        for first in range(0, len(self.spellings), BATCH):
            events = ",".join(NUMBERED.sub(r"\1_0/", each) for each in self.spellings[first:first + BATCH])
            lines += [f"FIRST_REPORT={first} LD_PRELOAD=/bin/{PRELOAD.name} "
                      f"perf stat -x ';' -o counts -C 0 -e {events} true", "grep '^[^;]*;[^;]*;[^;]' counts"]
        return "\n".join(lines)

    def programmed(self, output):
        """For each spelling, what Linux programmed, or None."""
        snapshots, found = self.machine.snapshots(), {}
        for number in map(int, re.findall(r"^same (\d+)", output, re.M)):
            snapshots[number] = snapshots[number - 1]
        counts = re.findall(r"^(.*?);", output, re.M)
        for index, (spelling, count) in enumerate(zip(self.spellings, counts, strict=True)):
            if index % BATCH == 0:
                reports = itertools.count(index)
            running = None if count == "<not supported>" else snapshots[next(reports)]
            found[spelling] = linux_setting(running) if running else None
        return found

    def results(self, output):
        """The cases in which both sides programmed something, and the differences."""
        linux = self.programmed(output)
        rows = self.rows | explain(self.machine, [case.ours for case in self.cases if case.ours not in self.rows])
        ours = {spelling: msrstat_setting(row) for spelling, row in rows.items() if row["control"]}
        compared, differences, filters = [], set(), {}
        for case in self.cases:
            theirs, own = linux[case.spelling], ours.get(case.ours)
            if theirs and case.spelling.startswith("uncore"):
                theirs, filters = without_leftovers(theirs, own, filters), filters | theirs.seconds
            if theirs and own:
                compared.append(case)
            differences |= {Difference(case.event, case.way, *each) for each in compare(theirs, own)}
        return compared, differences
