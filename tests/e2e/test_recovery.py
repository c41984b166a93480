"""With -I, a fault spoils the intervals that it touches, and no later ones."""

import json
import signal

from tests.e2e import harness

CONTROL, COUNTER = 0xC001020A, 0xC001020B  # the first that a Zen gives out
FOREIGN = 0x530076
TWELVE_EVENTS = ",".join(f"r{umask:x}c4" for umask in range(1, 13))
SECOND = "advance 1s"


def timeline(counts, name, **columns):
    """Each interval's value, or its status if it has none."""
    return [float(row["value"]) if row["value"] else row["status"]
            for row in counts.rows(name, **columns) if row["time"]]


class Recovery(harness.TestCase):
    def count(self, machine, *arguments, workload):
        return machine.count("-I", "1000", *arguments, workload=workload, status=125)

    def two_events(self, machine, *faults):
        """A good second, a second for each of `faults`, and two more."""
        steps = [step for fault in faults for step in (*fault, SECOND)]
        return self.count(machine, "-C", "2", "-e", "rc0,rc4",
                          workload=["flow cpu:2 0xc0 1000", "flow cpu:2 0xc4 30", SECOND, *steps, SECOND, SECOND])

    def test_a_counter_that_was_left_free_or_set_back_loses_one_interval_and_its_neighbour_none(self):
        for fault in (f"poke cpu:2 {CONTROL:#x} 0", f"poke cpu:2 {COUNTER:#x} 0"):
            with self.subTest(fault):
                machine = self.machine("genoa:clock=manual")
                counts = self.two_events(machine, [fault], [], [fault])
                self.assertEqual(timeline(counts, "rc0"), [1000, "disturbed", 1000, "disturbed", 1000, 1000])
                self.assertEqual(timeline(counts, "rc4"), [30] * 6)
                self.assertEqual([row["status"] for row in counts if not row["time"]], ["disturbed", "ok"])
                neighbours = [write for write in machine.writes() if write.address in (CONTROL - 2, COUNTER - 2)]
                self.assertEqual(len(neighbours), 4)  # set up, and put back
                machine.assert_as_found()

    def test_an_event_moves_away_from_a_counter_that_someone_took(self):
        machine = self.machine("genoa:clock=manual")
        counts = self.two_events(machine, [f"poke cpu:2 {CONTROL:#x} {FOREIGN:#x}", f"poke cpu:2 {COUNTER:#x} 777"])
        self.assertEqual(timeline(counts, "rc0"), [1000, "disturbed", 1000, 1000])
        self.assertEqual((machine.peek("cpu:2", CONTROL), machine.peek("cpu:2", COUNTER)), (FOREIGN, 777))
        machine.simctl(f"poke cpu:2 {CONTROL:#x} 0", f"poke cpu:2 {COUNTER:#x} 0")
        machine.assert_as_found()

    def test_with_no_free_counter_it_waits_even_under_force(self):
        machine = self.machine("genoa:clock=manual")
        take = [f"poke cpu:2 {control:#x} {FOREIGN:#x}" for control in range(0xC0010200, CONTROL + 1, 2)]
        counts = self.count(machine, "-C", "2", "--force", "-e", "rc0", workload=[
            "flow cpu:2 0xc0 1000", SECOND, *take, SECOND, SECOND, "poke cpu:2 0xc0010202 0", SECOND, SECOND])
        self.assertEqual(timeline(counts, "rc0"), [1000, "disturbed", "disturbed", "disturbed", 1000])
        self.assertEqual([machine.peek("cpu:2", control) for control in range(0xC0010200, CONTROL + 1, 2)],
                         [FOREIGN, 0, FOREIGN, FOREIGN, FOREIGN, FOREIGN])

    def test_hotplug_suspend_and_a_failed_read(self):
        for faults, lost in (([["offline 2"], ["online 2"]], 2), ([["offline 2", "online 2"]], 1),
                             ([["suspend 60s"]], 1), ([["nap 60s"]], 1), ([["set fail=1"]], 1)):
            for model in ("milan", "genoa", "sapphirerapids"):
                with self.subTest(model=model, faults=faults):
                    machine = self.machine(f"{model}:clock=manual")
                    counts = self.two_events(machine, *faults)
                    self.assertEqual(timeline(counts, "rc0"), [1000, *["disturbed"] * lost, 1000, 1000])
                    # Zen 4 comes back with its global control cleared, which is not msrstat's doing.
                    self.assertEqual([key for key in machine.differences() if key[2] != "0xc0000301"], [])

    def test_shared_units_and_top_down_shares_come_back_after_a_suspend(self):
        for model, event, where in (("sandybridge-ep", "uncore_imc_1/event=4,umask=3/", ["imc:0.1 4/3"]),
                                    ("ivybridge-ep", "uncore_cbox_1/event=0x34,umask=3/", ["cbox:0.1 0x34/3"]),
                                    ("genoa", "amd_umc_1/event=0xa,rdwrmask=1/", ["umc:0.1 0xa/1"]),
                                    ("icelake-sp", "topdown-retiring", ["cpu:0 0/4", "cpu:0 0/0x80"])):
            with self.subTest(model):
                machine = self.machine(f"{model}:clock=manual")
                counts = self.count(machine, "-C", "0", "-e", event, workload=[
                    *(f"flow {each} 2550" for each in where), SECOND, "suspend 9s", SECOND, SECOND, SECOND])
                self.assertEqual(timeline(counts, event), [2550, "disturbed", 2550, 2550])
                machine.assert_as_found()

    def test_saturation_and_an_unseen_wrap(self):
        for event, flow, fault, rate in (
                ("amd_umc_0/event=0xa,rdwrmask=1/", "umc:0.0 0xa/1", [f"inject umc:0.0 0xa/1 {2**49}", SECOND], 50),
                ("power/energy-pkg/", "cpu:0 joules=0xc001029b", ["jump 999s", SECOND], 50)):
            with self.subTest(event):
                machine = self.machine("genoa:clock=manual")
                values = timeline(self.count(machine, "-C", "0", "-e", event, workload=[
                    f"flow {flow} {rate}", SECOND, *fault, SECOND, SECOND]), event)
                self.assertEqual((values[:2], values[-2:]), ([rate, "overflowed"], [rate, rate]))
                machine.assert_as_found()

    def test_a_second_register_is_not_taken_from_a_counter_that_relies_on_it(self):
        event = "cpu/event=0xb7,umask=1,offcore_rsp=0x10001/"
        for theirs in ([], ["poke cpu:2 0x186 0x4301b7"]):
            with self.subTest(theirs):
                machine = self.machine("skylake:clock=manual")
                flows = [f"flow cpu:2 {code}/1,extra=0x10001 70" for code in ("0xb7", "0xbb")]
                counts = self.count(machine, "-C", "2", "-e", event, workload=[
                    *flows, SECOND, "poke cpu:2 0x1a6 0x10002", *theirs, SECOND, SECOND])
                self.assertEqual(timeline(counts, event), [70, "disturbed", 70])
                rewrites = [write for write in machine.writes() if (write.address, write.value) == (0x1A6, 0x10001)]
                self.assertEqual(len(rewrites), 1 if theirs else 2)
                self.assertEqual({key[2] for key in machine.differences()}, {"0x1a6", "0x186"} if theirs else {"0x1a6"})

    def test_a_fault_during_the_delay_costs_nothing(self):
        counts = self.machine("genoa:clock=manual").count("-C", "2", "--delay", "1000", "-e", "rc0", workload=[
            "flow cpu:2 0xc0 1000", f"poke cpu:2 {CONTROL:#x} 0", SECOND, SECOND])
        self.assertEqual(counts.value(), 1000)

    def test_a_recipe_is_repaired_in_place_only(self):
        machine = self.machine("genoa:clock=manual")
        (machine.folder / "recipe").write_text("wrmsr -p 2 0xc0010201 0\nwrmsr -p 2 0xc0010200 0x4300c0\nsleep 1\n"
                                               "wrmsr -p 2 0xc0010200 0\nrdmsr -p 2 0xc0010201\n")
        counts = self.count(machine, "--recipe", "recipe", workload=[
            "flow cpu:2 0xc0 9", SECOND, f"poke cpu:2 0xc0010200 {FOREIGN:#x}", SECOND, SECOND,
            "poke cpu:2 0xc0010200 0", SECOND, SECOND])
        self.assertEqual(timeline(counts, None, pmu="cpu"), [9, "disturbed", "disturbed", "disturbed", 9])
        machine.assert_as_found()
        self.count(machine, "--recipe", "recipe", workload=[f"poke cpu:2 0xc0010200 {FOREIGN:#x}", SECOND])
        self.assertEqual(machine.peek("cpu:2", 0xC0010200), FOREIGN)

    def test_under_multiplexing_a_cpu_that_comes_back_is_counted_again(self):
        machine = self.machine("milan:clock=manual")
        counts = self.count(machine, "-C", "2,3", "-A", "--multiplex", "-e", TWELVE_EVENTS, workload=[
            "flow cpu:2-3 0xc4/12 1000", SECOND, "offline 3", SECOND, SECOND, "online 3", SECOND, SECOND])
        self.assertEqual(timeline(counts, "rcc4", scope="cpu2"), [1000] * 5)
        self.assertEqual(timeline(counts, "rcc4", scope="cpu3"), [1000, "disturbed", "disturbed", "disturbed", 1000])
        machine.assert_as_found()

    def test_the_journal_stops_growing_and_a_kill_leaves_nothing_behind(self):
        machine = self.machine("genoa:clock=manual,global=0")
        run = machine.start("run", "-C", "2", "-I", "1000", "-e", "rc0", "-o", "out.csv", workload=["pause"])
        machine.simctl("await")

        def entries_after_more_faults():
            for _ in range(5):
                machine.simctl(f"poke cpu:2 {CONTROL:#x} {FOREIGN:#x}", SECOND, f"poke cpu:2 {CONTROL:#x} 0",
                               f"poke cpu:2 {CONTROL - 2:#x} {FOREIGN:#x}", SECOND, f"poke cpu:2 {CONTROL - 2:#x} 0",
                               "suspend 1s", SECOND)
            journal, = machine.state_directory.glob("journal*")
            return len(json.loads(journal.read_text())["entries"])

        self.assertEqual(entries_after_more_faults(), entries_after_more_faults())
        self.assertEqual(machine.peek("cpu:2", CONTROL) & 0x4000FF, 0x4000C0)
        run.kill()
        run.finish(-signal.SIGKILL)
        machine.assert_as_found()

    def test_a_kill_at_any_access_of_a_move_leaves_nothing_behind(self):
        for access in range(1, 100):
            with self.machine("genoa:clock=manual,global=0") as machine:
                run = machine.start("run", "-C", "2", "-I", "1000", "-e", "rc0", "-o", "out.csv", workload=["pause"])
                machine.simctl("await", f"poke cpu:2 {CONTROL:#x} {FOREIGN:#x}", SECOND, f"poke cpu:2 {CONTROL:#x} 0",
                               f"poke cpu:2 {CONTROL - 2:#x} {FOREIGN:#x}", "clear-log", f"set kill={access}", SECOND)
                survived = len(machine.log()) < access - 1
                machine.simctl("set kill=0")
                run.kill()
                run.finish(-signal.SIGKILL)
                self.assertEqual(machine.peek("cpu:2", CONTROL - 2), FOREIGN, access)
                # The gates of the two counters that were taken stay open for whoever took them.
                self.assertEqual({key[2] for key in machine.differences(counters=False)} - {"0xc0000301"},
                                 {f"{CONTROL - 2:#x}"}, access)
            if survived:
                break
        self.assertIn(access, range(20, 99))
