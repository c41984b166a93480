"""The real perf reads the strings that msrstat prints for it, over a mock sysfs with the kernel's format files."""

import fnmatch
import re

from tests.e2e import harness

FORMATS = [line.split("\t") for line in (harness.ROOT / "tests/peers/data/perf-formats.tsv").read_text().splitlines()
           if not line.startswith("#")]
UNKNOWN_TYPE = 30000  # no PMU of the kernel's, so that perf parses each event and can open none
HYBRIDS = ("alderlake", "meteorlake", "arrowlake", "lunarlake", "pantherlake", "novalake")
# Linux 6.12 knows these fixed counters only by the codes of their general events.
FIXED_AS_GENERAL = {0x100: 0xC0, 0x200: 0x3C, 0x500: 0x73, 0x600: 0x19C, 0x700: 0x2C2}
NOT_SHOWN = {"power_core"}  # Linux has it from 6.13 on


def mock_sysfs(folder, generation):
    """Returns the names of its PMUs, without box numbers."""
    devices = folder / "bus/event_source/devices"
    for generations, pmu, formats in FORMATS:
        hybrid = generation in HYBRIDS
        if (devices / pmu).exists() or pmu in (("cpu",) if hybrid else ("cpu_core", "cpu_atom")):
            continue
        if any(fnmatch.fnmatch(generation, pattern) for pattern in generations.split()):
            (devices / pmu / "format").mkdir(parents=True)
            (devices / pmu / "type").write_text(f"{UNKNOWN_TYPE + len(list(devices.iterdir()))}\n")
            if pmu.startswith("cpu_"):
                (devices / pmu / "cpus").write_text("0\n")
            for name, content in (each.split("=") for each in formats.split()):
                (devices / pmu / "format" / name).write_text(content + "\n")
    (folder / "devices/system/cpu").mkdir(parents=True)
    for name in ("online", "possible", "present"):
        (folder / "devices/system/cpu" / name).write_text("0\n")
    return {path.name.removesuffix("_0") for path in devices.iterdir()}


def attributes(output):
    """For each event, in order, what perf first asked the kernel for."""
    blocks = re.findall(r"perf_event_attr:\n(.*?)\n-{10}", output, re.S)
    found = [{name: int(value, 0) for name, value in re.findall(r"(\w+)(?: \})? +(0x\w+|\d+)(?: \(.*\))?$", block, re.M)}
             for block in blocks]
    return [(each.get("config", 0), each.get("config1", 0), each.get("exclude_user", 0), each.get("exclude_kernel", 0))
            for each in found if each.get("type", 0) >= UNKNOWN_TYPE]


def one_of_each_shape(events):
    """Events whose strings have the same fields, each as many digits long, exercise the same code."""
    shapes = {(row["pmu"], re.sub("(?<=0x)[0-9a-f]+", lambda digits: "f" * len(digits[0]), row["perf"])): row
              for row in events}
    return [f"{row['pmu']}/{row['name']}/" for row in shapes.values()]


class PerfStrings(harness.TestCase):
    def check(self, generation):
        sysfs = self.folder()
        pmus = mock_sysfs(sysfs, generation)
        spellings = one_of_each_shape(harness.msrstat("list", "events", "--model", generation, "--format", "csv").csv())
        rows = harness.msrstat("explain", "--force", "--model", generation, "--format", "csv", *spellings,
                               "cycles:u", "instructions:k").csv()
        self.assertLessEqual({row["pmu"] for row in rows if row["perf"]} - pmus, NOT_SHOWN)
        self.assertLessEqual({row["pmu"] for row in rows if row["config"] and not row["perf"]},
                             {"uncore_pcu", "uncore_ubox", "uncore_upi"})
        rows = [row for row in rows if row["pmu"] in pmus and row["perf"]]
        result = harness.run(["perf", "stat", "-vv", "-e", ",".join(row["perf"] for row in rows), "true"],
                             env={"SYSFS_PATH": str(sysfs)})
        parsed = attributes(result.stderr)
        self.assertEqual(len(parsed), len(rows), result.stderr[-1500:])
        for row, attribute in zip(rows, parsed):
            config = int(row["config"], 16)
            if row["pmu"].startswith("cpu") and row["counters"].startswith("fixed"):
                config = FIXED_AS_GENERAL.get(config & 0xFFFF, config & 0xFFFF) | config & ~0xFFFF
            expected = (config, int(row["config1"] or "0", 16), row["name"].endswith(":k"), row["name"].endswith(":u"))
            self.assertEqual(attribute, expected, row["perf"])

    def test_perf_parses_each_string_to_the_same_config(self):
        harness.need("perf")
        # A perf that may not count the kernel retries each event without it, and gives up at one that names it.
        harness.require(harness.run(["perf", "stat", "-e", "task-clock:k", "true"]).returncode == 0,
                        "needs a perf that may count the kernel")
        tables = (harness.ROOT / "arch/events/tables").glob("*.tsv")
        for generation in sorted(path.stem for path in tables if "unknown" not in path.stem):
            with self.subTest(generation):
                self.check(generation)
