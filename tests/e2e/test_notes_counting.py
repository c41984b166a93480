"""The notes that the machine's state, or what happens while counting, gives."""

import json

from tests.e2e import harness

MARKS = harness.workload_program("marks")
ENERGY = "power/energy-pkg/"
CHANNEL = "amd_umc_0/event=0xa/"
SEVEN_EVENTS = ",".join(f"r{code:x}" for code in range(0xC0, 0xC7))
RAN = ["exit 0"]

# The code, the machine, run's options, the workload, and the exit status.
RUNS = [
    ("counter-missing", "skylake:broken=0x619", "-C 0 -e power/energy-ram/,cycles", RAN, 0),
    ("counter-zeroed", "genoa:clock=manual", f"-C 0 -e {CHANNEL}", [f"flow umc:0.0 0xa {10**10}", "advance 60000s"], 0),
    ("cpu-idle", "genoa:stat=on,clock=manual", "-C 0-1", ["advance 2s", "spend 0 user 2s", "spend 1 idle 2s"], 0),
    ("event-withdrawn", "westmere:part=no-mispredicts", "-C 0 -e rc5", RAN, 0),
    ("gauge", "skylake-sp", "-C 0 -e thermal/temp-pkg/", RAN, 0),
    ("mixed-core-types", "alderlake:part=new-model", "-C 0,12 -e rc4", RAN, 0),
    ("never-ran", "genoa:clock=manual", f"-C 0 -e {SEVEN_EVENTS} --multiplex", RAN, 0),
    ("no-global-control", "sierraforest:discovery=no-global", "-C 0 -e uncore_cha/event=1/", RAN, 0),
    ("not-on-this-core-type", "alderlake", "-C 0,12 -e UOPS_DISPATCHED.PORT_0", RAN, 0),
    ("numa-split", "rome:nps=4", "-C 0 -e amd_df/event=0x07,umask=0x38/", RAN, 0),
    ("other-core-type", "alderlake", "-C 0 -e cpu_atom/event=0xc4/,cycles", RAN, 0),
    ("pass-drift", "genoa", f"-C 0 -e {SEVEN_EVENTS} --passes", ["inject cpu:0 0xc0 100"], 0),
    ("saturated", "genoa", f"-C 0 -e {CHANNEL}", [f"inject umc:0.0 0xa {2**48 + 5}"], 125),
    ("shared-unit", "genoa", f"-C 0 -e {CHANNEL}", RAN, 0),
    ("slice-lost", "genoa:clock=manual", f"-C 0 -e {SEVEN_EVENTS} --multiplex",
     ["advance 50ms", "set allow_writes=off", "advance 300ms", "set allow_writes=on", "advance 1s"], None),
    ("tsx-counter-3", "skylake:tsx-abort=on", "-C 0 -e rc4", RAN, 0),
    ("unit-unavailable", "haswell-ep:pci=hidden", "-C 0 -e uncore_imc/event=4,umask=3/,cycles", RAN, 0),
    ("unseen-wrap", "cascadelake:clock=manual", f"-C 0 -e {ENERGY}", ["flow cpu:0 joules=0x611 9", "jump 1795s"], 125),
]


def simctl(command):
    return f"sh={harness.SIMCTL} {command}"


class NotesCase(harness.TestCase):
    def assert_says(self, code, result):
        self.assertIn(f"[{code}]", result.stdout + result.stderr)


class Runs(NotesCase):
    def test_each_cause_gives_its_code(self):
        for code, description, options, workload, status in RUNS:
            with self.subTest(code):
                machine = self.machine(description)
                self.assert_says(code, machine.msrstat("run", *options.split(), workload=workload, status=status))
                machine.assert_as_found()

    def test_a_flush_that_would_disturb_anothers_counter_is_skipped(self):
        machine = self.machine("nehalem")
        machine.poke("cpu:0", 0x186, 0x4300C4)
        self.assert_says("flush-skipped", machine.msrstat("run", "-C", "0", "-e", "r10cb", workload=RAN, status=0))

    def test_memory_counters_that_are_taken_on_the_other_socket(self):
        machine = self.machine("genoa:sockets=2")
        for counter in range(3):
            machine.poke("cpu:16", 0xC0010800 + 2 * counter, 0x80000005)
        self.assert_says("elsewhere-not-counted", machine.msrstat("run", "-C", "2", "-g", "mem", "true", status=0))

    def test_a_recipe_that_reads_a_register_which_is_no_counter(self):
        result = self.machine("skylake").msrstat(
            "run", "--recipe", "-", "true", status=0, input="wrmsr -p 0 0x186 0x4300c4\nrdmsr -p 0 0x186\nsleep 1\n")
        self.assert_says("register-read", result)
        self.assertIn("reads 0x4300c4", harness.unwrapped(result.stderr))


class Regions(NotesCase):
    def test_each_misuse_or_mishap_gives_its_code(self):
        deep = [f"begin={n}" for n in range(33)] + [f"end={n}" for n in reversed(range(33))]
        meet = "sh=mkdir first || mkdir second; until test -d second; do sleep 0.01; done"
        for code, options, script in (
                ("region-bad-name", "", ["begin=", "end="]),
                ("region-too-many", "", [f"{mark}={n}" for n in range(513) for mark in ("begin", "end")]),
                ("region-too-deep", "", deep),
                ("region-not-open", "", ["end=a"]),
                ("region-other-cpu", "--pin 3", ["pairs=1"]),
                ("region-corrupt", "", ["scribble=1"]),
                ("region-multiplexed", f"-e {SEVEN_EVENTS} --multiplex", ["pairs=1"]),
                ("region-unread", "", ["begin=a", simctl("set fail=1"), "end=a"]),
                ("region-crowded", "", ["thread", "begin=a", meet, "end=a"])):
            with self.subTest(code):
                self.assert_says(code, self.machine().msrstat("run", "-C", "2", *options.split(), "--", MARKS, *script))

    def test_without_shared_memory_the_totals_are_still_counted(self):
        harness.need("root", "unshare")
        private = ["unshare", "--ipc", "sh", "-c", 'echo 0 >/proc/sys/kernel/shmmni && exec "$@"', "-"]
        harness.require(harness.run([*private, "true"]).returncode == 0, "needs IPC namespaces")
        machine = self.machine()
        result = machine.run([*private, *machine.command(["run", "-C", "2", "-e", "rc0"], ["inject cpu:2 0xc0 987"])],
                             status=0)
        self.assert_says("regions-unavailable", result)
        self.assertIn("987", result.stderr)


class Steps(NotesCase):
    def started(self, description, events):
        machine = self.machine(description)
        machine.msrstat("start", "-C", "2", "-e", events, status=0)
        machine.msrstat("read", "-o", "before.json", status=0)
        return machine

    def test_top_down_shares_between_snapshots(self):
        machine = self.started("icelake", "slots,topdown-retiring")
        self.assert_says("shares-coarse", machine.msrstat("stop", "--since", "before.json", status=0))

    def test_a_snapshot_in_which_a_counter_could_not_be_read(self):
        machine = self.started("genoa", "rc0")
        snapshot = json.loads((machine.folder / "before.json").read_text())
        snapshot.pop("totals", None)
        snapshot["readings"][0]["value"] = None
        (machine.folder / "before.json").write_text(json.dumps(snapshot))
        self.assert_says("bad-snapshot", machine.msrstat("stop", "--since", "before.json"))

    def test_a_poller_that_dies_at_its_first_access(self):
        rehearsal, start = self.machine(), ["start", "-C", "2", "-e", ENERGY]
        rehearsal.msrstat(*start, status=0)
        log = rehearsal.log()
        rehearsal.msrstat("stop", "-q", status=0)
        machine = self.machine(f"genoa:kill={1 + sum(access.pid == log[0].pid for access in log)}")
        self.assert_says("wrap-limit", machine.msrstat(*start, status=0))
        machine.msrstat("stop", "-q", status=0)
        machine.assert_as_found()


class OtherCommands(NotesCase):
    def test_each_cause_gives_its_code(self):
        for code, description, command in (("cpus-restricted", "genoa:cpuset=0-3", "list cpus"),
                                           ("read-failed", "genoa:broken=0xc0010200", "status -C 0 --free"),
                                           ("check-skipped", "haswell-ep:pci=hidden", "selftest -C 0"),
                                           ("check-failed", "genoa:writes=dropped", "selftest -C 0")):
            with self.subTest(code):
                self.assert_says(code, self.machine(description).msrstat(*command.split()))
