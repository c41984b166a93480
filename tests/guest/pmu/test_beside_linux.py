"""The shipped msrstat beside Linux's PMU drivers, its NMI watchdog and perf, on the model. A machine boots once."""

import re
import shlex

from tests.e2e import dumps, group_traffic, harness
from tests.guest import on_model
from tests.guest.pmu import sweep, units

RUN = "msrstat run --format csv -o -"
PERF = "perf stat -x ';' -o perf.csv"
SWEEP_TIMEOUT = 4 * 3600  # seconds
NMIS = "grep NMI: /proc/interrupts"
RDPMC = "/sys/bus/event_source/devices/cpu/rdpmc"
LONGER_THAN_THE_WATCHDOGS_PERIOD = 10**11  # cycles; it is 10 s


def simctl(*commands):
    return shlex.join(["simctl", *commands])


def traffic_of(parts, *groups):
    """What those groups count, without the passing of time, which is the guest's own."""
    return simctl(*group_traffic.workload(part for part in parts if set(groups) & set(part.groups))[:-1])


def around_perf(ours, perfs, workload):
    """Steps for msrstat around perf around a workload, and for perf's counts."""
    return f"{RUN} {ours} -- {PERF} {perfs} sh -c {shlex.quote(workload)}", "cat perf.csv; rm perf.csv"


class Booted:
    """What holds on every machine. It runs the main job on CPU 0, with `parts` as its traffic."""

    description, parts, passes = None, None, False

    @classmethod
    def script(cls):
        steps = {}
        steps["main job"], steps["perf in the main job"] = around_perf(
            "-C 0 -g mem,ipc" + " --passes" * cls.passes, "-e branches,cycles",
            f"stream 3 >&2; {traffic_of(cls.parts, 'mem', 'ipc')}")
        return steps

    @classmethod
    def boot(cls, **options):
        return cls.model.boot(cls.script(), programs=[harness.workload_program("stream"), sweep.PRELOAD], **options)

    @classmethod
    def setUpClass(cls):
        cls.model = on_model.Machine(cls.description)
        cls.addClassCleanup(cls.model.close)
        cls.steps = cls.boot()

    def perf_counts(self, step):
        """Of events that were counted all the time."""
        rows = [line.split(";") for line in self.steps[step].expect(0).stdout.splitlines() if ";" in line]
        self.assertEqual({row[4] for row in rows}, {"100.00"}, self.steps[step])
        return {row[2]: float(row[0]) for row in rows}

    def counts(self, step):
        counts = self.steps[step].expect(0).csv()
        self.assertEqual({row["status"] for row in counts}, {"ok"}, self.steps[step])
        return {row["name"]: float(row["value"]) for row in counts}

    def test_the_model_accepts_every_access_that_linux_makes(self):
        self.assertEqual(self.model.refusals(), set())
        self.assertEqual(self.model.simctl("violations"), "")

    def test_the_main_job_is_right_with_the_watchdog_on_and_perf_beside_it(self):
        counts = self.steps["main job"].expect(0).csv()
        self.assertIn("result right", self.steps["main job"].stderr)
        lines = [int(row["value"]) for row in counts if row["pmu"] not in ("", "cpu") and row["status"] == "ok"]
        self.assertEqual(sum(lines), 7.2e8)
        for name in ("ipc",) if self.passes else ("ipc", "mem_volume"):  # passes give a volume from rates
            self.assertEqual(counts.status(name), "ok")
            self.assertAlmostEqual(counts.value(name), group_traffic.VALUES[name], places=5)
        self.assertEqual(self.perf_counts("perf in the main job"), {"branches": 6e8, "cycles": 2e9})


class Generation(Booted):
    """One core with two threads, which Linux and the model number alike."""

    name = None

    def __init_subclass__(cls):
        if cls.name:
            cls.description, cls.parts = f"{cls.name}:cores=1,threads=2", group_traffic.MODELS[cls.name]
            cls.traffic = {f"{pmu}/{units.EVENTS[pmu][0]}/": (units.EVENTS[pmu][1], 100 + number)
                           for number, pmu in enumerate(units.PMUS[cls.name].split())}

    @classmethod
    def script(cls):
        steps = super().script()
        cycles, events = f"inject cpu:1 {cls.cycles}", ",".join(cls.traffic)
        steps["both"], steps["perf in both"] = around_perf(
            "-C 1 -e instructions,cycles", "-e branches,cycles",
            simctl("inject cpu:1 0xc0 3000", f"{cycles} 2000", f"inject cpu:1 {cls.branches} 600"))
        steps["units"], steps["perf in units"] = around_perf(
            f"-C 1 -e {events}", f"-C 1 -e {events}",
            simctl(*(f"inject {what.format(package_energy=cls.package_energy)} {amount}"
                     for what, amount in cls.traffic.values())))
        overflow = simctl(f"{cycles} {LONGER_THAN_THE_WATCHDOGS_PERIOD}")
        steps["interrupts"] = NMIS
        steps["overflows"] = f"{RUN} -C 1 -e cycles -- sh -c {shlex.quote(f'{overflow}; {overflow}')}"
        steps["interrupts later"] = NMIS + "; dmesg | grep -i -e 'unknown reason' -e 'hard lockup'"
        instructions = simctl("inject cpu:1 0xc0 1000")
        steps["zeroed"] = (f"{PERF} -C 1 -e {','.join(['instructions'] * 9)} true\n"
                           f"{RUN} -C 1 -e {cls.instructions} -- "
                           f"sh -c {shlex.quote(f'{instructions}; echo 2 >{RDPMC}; {instructions}')}")
        steps["topdown"] = f"echo 1 >{RDPMC}; {RUN} -C 0 -g topdown -- {traffic_of(cls.parts, 'ipc', 'topdown')}"
        steps["watchdog"] = "cat /proc/sys/kernel/nmi_watchdog"
        return {**steps, "sweep": cls.sweep.script()}

    @classmethod
    def boot(cls):
        cls.sweep = sweep.Sweep(cls.model, cls.name)
        return super().boot(**({"timeout": SWEEP_TIMEOUT} if sweep.EVERYTHING else {}))

    def test_perf_inside_msrstat_leaves_both_with_right_counts(self):
        self.assertEqual(self.counts("both"), {"instructions": 3000, "cycles": 2000})
        self.assertEqual(self.perf_counts("perf in both"), {"branches": 600, "cycles": 2000})

    def test_both_count_the_same_in_each_unit_at_the_same_time(self):
        expected = {event: amount for event, (_, amount) in self.traffic.items()}
        self.assertEqual(self.perf_counts("perf in units"), expected)
        self.assertEqual(self.counts("units"), expected)

    def test_the_watchdogs_interrupts_are_handled_and_spoil_no_count(self):
        before, after = (self.steps[step].stdout for step in ("interrupts", "interrupts later"))
        self.assertEqual(len(after.splitlines()), 1, after)
        self.assertEqual([int(new) - int(old) for old, new in zip(*(re.findall(r"\d+", each)
                                                                    for each in (before, after)))], [0, 2])
        self.assertEqual(self.counts("overflows"), {"cycles": 2 * LONGER_THAN_THE_WATCHDOGS_PERIOD})

    def test_a_counter_that_linux_zeroes_gives_no_number(self):
        rows = self.steps["zeroed"].expect(125).csv()
        self.assertEqual([(row["name"], row["value"], row["status"]) for row in rows],
                         [(name, "", "disturbed") for name in self.instructions.split(",")])

    def test_perf_programs_events_as_msrstat_does_or_the_reason_is_listed(self):
        self.assertEqual(self.steps["sweep"].returncode, 0, self.steps["sweep"].stderr)
        compared, differences = self.sweep.results(self.steps["sweep"].stdout)
        listed = sweep.excuses()
        unexplained = sorted(each for each in differences if not sweep.excuse_for(self.name, each, listed))
        self.assertFalse(unexplained, "".join("\n" + "\t".join(each) for each in unexplained))
        self.assertEqual({case.spelling.split("/")[0] for case in compared if case.way == "string"},
                         units.programmable(self.name))
        if sweep.EVERYTHING:
            print(f"\n{self.name}: {sweep.summary(compared, differences)}")
            used = {sweep.excuse_for(self.name, each, listed) for each in differences}
            self.assertEqual([each for each in listed if self.name in each.models.split() and each not in used], [])


class Amd(Generation):
    cycles, branches, package_energy, instructions = 0x76, 0xC2, 0xC001029B, "instructions"


class Intel(Generation):
    cycles, branches, package_energy, instructions = 0x3C, 0xC4, 0x611, "instructions,INST_RETIRED.ANY"


class TopDown:
    def test_topdown_works_with_the_watchdog_on(self):
        self.assertEqual(self.steps["watchdog"].stdout, "1\n")
        counts = self.counts("topdown")
        for name, value in group_traffic.expectations(self.parts)["topdown"].items():
            self.assertAlmostEqual(counts[name], value, places=3, msg=name)


class Rome(Amd, harness.TestCase):
    name, passes = "rome", True  # for eight channels on four counters


class Milan(Amd, harness.TestCase):
    name, passes = "milan", True


class Genoa(Amd, TopDown, harness.TestCase):
    name = "genoa"


class Turin(Amd, TopDown, harness.TestCase):
    name = "turin"


class SandyBridge(Intel, harness.TestCase):
    name = "sandybridge-ep"


class Skylake(Intel, harness.TestCase):
    name = "skylake-sp"


class IceLake(Intel, TopDown, harness.TestCase):
    name = "icelake-sp"


class SapphireRapids(Intel, TopDown, harness.TestCase):
    name = "sapphirerapids"


class GraniteRapids(Intel, TopDown, harness.TestCase):
    name = "graniterapids"


class Ryzen5800X(Booted, harness.TestCase):
    """A real machine's dump, with all of its 16 CPUs."""

    description, parts = str(dumps.FOLDER / "ryzen-5800x.txt"), [group_traffic.AMD, group_traffic.fabric_channels(2)]
