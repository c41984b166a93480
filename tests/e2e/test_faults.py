"""Faults under which other tools print a wrong number or leave a register set, where no other file tests them."""

import itertools
import signal

from tests.e2e import harness
from tests.e2e.test_sharing import Held

HWCR, IRPERF_ENABLE = 0xC0010015, 1 << 30
TWELVE_EVENTS = ",".join(f"r{umask:x}c4" for umask in range(1, 13))  # two sets, on six counters


class Endings(harness.TestCase):
    def test_the_end_of_a_very_short_workload_is_never_missed(self):
        counts = self.machine().count("-C", "2", "-e", "instructions", "-r", "100", "--", "true")
        self.assertEqual(counts.value(repeat=100), 0)

    def test_after_any_signal_that_ends_a_process_the_registers_are_back_and_the_workload_is_gone(self):
        harmless = {signal.SIGCHLD, signal.SIGCONT, signal.SIGURG, signal.SIGWINCH, signal.SIGPIPE, signal.SIGXFSZ,
                    signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}
        machine = self.machine("genoa:global=0")
        for number in sorted({*range(1, 32), signal.SIGRTMIN} - harmless):
            with self.subTest(number):
                run = machine.spawn(["sh", "-c", 'ulimit -c 0; exec "$@"', "sh", *machine.command(
                    ["run", "-C", "2", "-e", "instructions", "--", "sh", "-c", "echo $$; exec sleep 600"], None)])
                workload = int(run.stdout.readline())
                run.send_signal(number)
                self.assertNotEqual(run.finish().returncode, 0)
                harness.wait_until(lambda: not harness.is_running(workload), "the workload has ended")
                self.assertEqual(machine.differences(), {})

    def test_runs_that_share_an_enable_may_end_in_any_order_and_in_any_way(self):
        for order in itertools.permutations(("ends", "killed", "stopped")):
            with self.subTest(order):
                machine = self.machine("genoa:global=0")
                machine.poke("cpu:2", HWCR, machine.peek("cpu:2", HWCR) & ~IRPERF_ENABLE)
                machine.remember()
                events = ["-C", "2", "-e", "msr/irperf/,instructions"]
                killed = Held(machine, "killed.csv", *events)
                machine.msrstat("start", *events, status=0)
                ends = Held(machine, "ends.csv", *events)
                for done, way in enumerate(order, 1):
                    machine.simctl("inject cpu:2 msr=0xc00000e9 1", "inject cpu:2 0xc0 10")
                    if way == "killed":
                        killed.process.kill()
                        killed.process.finish(-signal.SIGKILL)
                        continue
                    counts = ends.release() if way == "ends" else machine.msrstat("stop", "--format", "csv").csv()
                    self.assertEqual([row["value"] for row in counts], [str(done), str(10 * done)])
                machine.assert_as_found()


class Neighbours(harness.TestCase):
    def test_the_watchdogs_control_its_enable_and_pebs_keep_their_values(self):
        machine = self.machine("sandybridge-ep:watchdog=on,global=0")
        machine.simctl("poke cpu:2 0x189 0x4301cd", "poke cpu:2 0x3f1 8")
        machine.remember()
        machine.count("-C", "2", "-g", "ipc", "-e", "rc4", workload=[])
        self.assertEqual((machine.peek("cpu:2", 0x38D), machine.peek("cpu:2", 0x3F1)), (0xB0, 8))
        self.assertTrue(machine.peek("cpu:2", 0x38F) >> 33 & 1)
        machine.assert_as_found()


class Wraps(harness.TestCase):
    def test_48_bits_that_wrap_once_or_twice_are_exact(self):
        for description, event, where in (("milan", "rc4", "cpu:0 0xc4"), ("sandybridge-ep", "rc4", "cpu:0 0xc4"),
                                          ("sandybridge-ep", "uncore_imc_0/event=4,umask=3/", "imc:0.0 4/3")):
            for seconds in (4000, 7000):
                counts = self.machine(f"{description}:clock=manual").count(
                    "-C", "0", "-e", event, workload=[f"flow {where} {10**11}", f"advance {seconds}s"])
                self.assertEqual(counts.value(), seconds * 10**11, (description, event))

    def test_48_bits_that_went_round_unseen_give_no_remainder(self):
        counts = self.machine("milan:clock=manual").count("-C", "0", "-e", "rc4", status=125,
                                                          workload=[f"inject cpu:0 0xc4 {2**48 + 1000}", "jump 1000s"])
        self.assertEqual((counts.value(), counts.status()), (None, "overflowed"))

    def test_zen_4s_energy_crosses_zero_at_32_bits(self):
        machine = self.machine()
        machine.poke("cpu:0", 0xC001029B, 2**32 - 2**16)
        counts = machine.count("-C", "0", "-e", "power/energy-pkg/", workload=["inject cpu:0 joules=0xc001029b 10"])
        self.assertEqual(counts.value(), 10)

    def test_wraps_and_saturation_are_seen_to_within_a_sets_turn(self):
        channel = [f"amd_umc_0/event=0xa,rdwrmask={mask}/" for mask in (0, 1, 2)]
        counts = self.machine("genoa:clock=manual").count(
            "-C", "0", "--multiplex", "--rotate", "10h", "-e", ",".join([TWELVE_EVENTS, *channel, "power/energy-pkg/"]),
            workload=[f"flow umc:0.0 0xa/1 {10**10}", "flow cpu:0 joules=0xc001029b 200", "advance 72000s"])
        self.assertEqual(counts.value(channel[1]), 72000 * 10**10)
        self.assertAlmostEqual(counts.value("power/energy-pkg/"), 72000 * 200, delta=0.01)


class Refusals(harness.TestCase):
    def test_a_counter_that_always_fails_is_named_and_what_was_started_is_stopped(self):
        machine = self.machine("genoa:broken=0xc001025d")
        refusal = machine.count("-C", "2", "-e", "instructions,DRAM_READS_LOCAL_CHANNEL_0,DRAM_READS_LOCAL_CHANNEL_1",
                                workload=[], status=125)
        self.assertEqual((refusal, "0xc001025d" in refusal.result.stderr), ([], True))
        machine.assert_as_found()

    def test_a_write_that_fails_on_the_second_cpu_stops_the_first(self):
        machine = self.machine("milan")
        machine.count("-C", "2,3", "-e", "instructions", workload=[])
        accesses = [(access.op, access.where) for access in machine.log()]
        self.assertLess(accesses.index(("W", "cpu:2")), accesses.index(("W", "cpu:3")))
        machine.simctl(f"set fail={accesses.index(('W', 'cpu:3')) + 1}")
        refusal = machine.count("-C", "2,3", "-e", "instructions", workload=[], status=125)
        self.assertEqual((refusal, "CPU 3" in refusal.result.stderr), ([], True))
        machine.assert_as_found()

    def test_memory_controllers_that_are_all_absent_are_said_to_be(self):
        refusal = self.machine("genoa:missing=0-11").count("-C", "0", "-e", "umc_cas_cmd.rd", workload=[], status=125)
        self.assertEqual(refusal, [])
        self.assertRegex(refusal.result.stderr, "memory controller|UMC")

    def test_an_unknown_amd_counts_raw_events(self):
        counts = self.machine("amd-unknown").count("-C", "0", "-e", "rc0", workload=["inject cpu:0 0xc0 5"])
        self.assertEqual(counts.value(), 5)
        self.assertIn("unknown-model", counts.row()["notes"])

    def test_a_set_that_never_ran_comes_with_the_offer_of_passes(self):
        result = self.machine("genoa:clock=manual").msrstat("run", "-C", "2", "--multiplex", "-e", TWELVE_EVENTS,
                                                            workload=["advance 50ms"], status=0)
        self.assertIn("use --passes", harness.unwrapped(result.stderr))


class Combinations(harness.TestCase):
    def test_a_recipe_counts_regions_intervals_and_repeats(self):
        machine = self.machine("genoa:clock=manual")
        (machine.folder / "recipe").write_text("wrmsr -p 2 0xc0010201 0\nwrmsr -p 2 0xc0010200 0x4300c0\nsleep 1\n"
                                               "wrmsr -p 2 0xc0010200 0\nrdmsr -p 2 0xc0010201\n")
        second = f"sh={harness.SIMCTL} inject cpu:2 0xc0 %d advance 1s"
        counts = machine.count("--recipe", "recipe", "-r", "2", "-I", "1000", "--", harness.workload_program("marks"),
                               second % 1, "begin=a", second % 20, "end=a")
        for repeat in (1, 2):
            self.assertEqual([row["value"] for row in counts.rows(repeat=repeat, pmu="cpu")], ["1", "20", "21", "20"])
        machine.assert_as_found()

    def test_ranks_that_made_passes_merge_to_one_pass_of_each(self):
        machine = self.machine()
        for rank, length in enumerate((1, 10)):
            script = (f"mkdir ran{rank} && n={length} || n={3 * length}; "
                      f"{harness.SIMCTL} inject cpu:all 0xc0 $((100 * n)) inject cpu:all 0xc4/12 $((25 * n))")
            machine.msrstat("run", "-C", rank, "--passes", "-e", TWELVE_EVENTS, "--metric", "share=rcc4/instructions",
                            "-o", f"{rank}.json", "--", "sh", "-c", script, env={"SLURM_PROCID": str(rank)}, status=0)
        merged = machine.msrstat("report", "--format", "csv", "0.json", "1.json", status=0).csv()
        self.assertEqual(merged.value("share", rank="total"), 0.25)
        self.assertEqual(merged.value("rcc4", rank="total"), sum(merged.value("rcc4", rank=rank) for rank in (0, 1)))

    def test_borrowed_counters_come_back_after_a_kill_in_a_later_turn(self):
        machine = self.machine("milan:clock=manual")
        for control in range(0xC0010200, 0xC001020C, 2):
            machine.simctl(f"poke cpu:2 {control:#x} 0x530076", f"poke cpu:2 {control + 1:#x} 777")
        machine.remember()
        machine.count("-C", "2", "--force", "--multiplex", "--rotate", "1s", "-e", TWELVE_EVENTS, "--", "sh", "-c",
                      f"{harness.SIMCTL} 'flow cpu:2 0xc4/7 5' 'advance 3500ms'; kill -9 $PPID; sleep 600",
                      status=-signal.SIGKILL)
        self.assertEqual([machine.peek("cpu:2", 0xC0010201 + 2 * counter) for counter in range(6)], [777] * 6)
        machine.assert_as_found()
