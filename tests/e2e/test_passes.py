"""More than one stretch of counting: passes, multiplexing, repeats and intervals."""

import os
import pty
import signal

from tests.e2e import harness

EIGHTEEN_EVENTS = [f"r{umask:x}c4" for umask in range(1, 19)]  # three sets, on six counters


def numbered_workload(machine, *executions):
    """A command whose Nth execution gives simctl the Nth list of commands."""
    for number, commands in enumerate(executions):
        (machine.folder / f"commands{number}").write_text(" ".join(commands))
    return ["--", "sh", "-c", f'n=$(ls | grep -c ^ran); touch ran$n; exec {harness.SIMCTL} $(cat commands$n)']


class Passes(harness.TestCase):
    def test_the_nehalem_ratio_is_exact_although_three_passes_differ_in_length(self):
        machine = self.machine("nehalem:clock=manual")
        others = ",".join(f"r{umask:x}24" for umask in range(1, 11))
        executions = [[f"inject cpu:0 0x3c {3_600_000 * length}", f"inject cpu:0 0xc0 {1_000_000 * length}",
                       f"inject cpu:0 0xcb/0x10 {5000 * length}", f"advance {length}s"] for length in (1, 2, 7)]
        counts = machine.count("-C", "0", "--passes", "-e", others, "--metric",
                               "impact=180 * MEM_LOAD_RETIRED.LLC_MISS / CPU_CLK_UNHALTED.THREAD",
                               *numbered_workload(machine, *executions))
        self.assertEqual(len(list(machine.folder.glob("ran*"))), 3)
        self.assertEqual(counts.value("impact"), 0.25)
        machine.assert_as_found()

    def test_the_drift_between_passes_is_reported(self):
        machine = self.machine("skylake-sp:clock=manual")
        workload = numbered_workload(machine, *([f"inject cpu:0 0x3c {cycles}", "inject cpu:0 0xc0 500", "advance 1s"]
                                                for cycles in (1000, 800)))
        result = machine.msrstat("run", "-C", "0", "--passes", "-e", ",".join(EIGHTEEN_EVENTS[:8]), *workload, status=0)
        self.assertIn("warning: the 2 passes differ by 0.0% in time, 20.0% in cycles, 0.0% in instructions",
                      harness.unwrapped(result.stderr))

    def test_passes_that_a_signal_prevented_are_not_counted(self):
        machine = self.machine()
        run = machine.start("run", "-C", "2", "--passes", "-e", ",".join(EIGHTEEN_EVENTS), "-o", "counts.csv",
                            workload=["pause"])
        machine.simctl("await")
        run.terminate()
        run.finish(128 + signal.SIGTERM)
        counts = harness.parse_csv((machine.folder / "counts.csv").read_text())
        self.assertEqual((len(counts.rows(status="ok")), len(counts.rows(status="not-counted"))), (6, 12))
        machine.assert_as_found()

    def test_progress_shows_on_a_terminal_and_nowhere_else(self):
        machine = self.machine()
        arguments = ["run", "-C", "2", "--passes", "-r", "2", "-e", ",".join(EIGHTEEN_EVENTS), "-o", "counts.csv"]
        self.assertEqual(machine.msrstat(*arguments, workload=[], status=0).stderr, "")
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        machine.msrstat(*arguments, workload=[], status=0, stderr=terminal)
        self.assertIn(b"repeat 1 of 2, pass 1 of 3", os.read(screen, 4096))


class Multiplexing(harness.TestCase):
    def rotate(self, seconds, *options):
        machine = self.machine("genoa:clock=manual")
        flows = [f"flow cpu:2 0xc4/{umask} 1000" for umask in range(1, 19)]
        counts = machine.count("-C", "2", "--multiplex", "--rotate", "2s", "-e", ",".join(EIGHTEEN_EVENTS), *options,
                               workload=[*flows, f"advance {seconds}s"])
        machine.assert_as_found()
        return counts

    def test_a_set_that_never_ran_is_not_counted_and_the_others_are_scaled_from_half(self):
        counts = self.rotate(4)
        self.assertEqual([row["value"] for row in counts.rows(status="not-counted")], [""] * 6)
        self.assertEqual([row["value"] for row in counts.rows(status="scaled")], ["4000"] * 12)
        self.assertTrue(all("coverage=50.0%" in row["notes"] for row in counts.rows(status="scaled")))

    def test_a_steady_rate_scales_to_the_truth_over_several_rounds(self):
        self.assertEqual([row["value"] for row in self.rotate(13)], ["13000"] * 18)

    def test_each_interval_is_scaled_by_its_own_coverage(self):
        self.assertEqual([row["value"] for row in self.rotate(12, "-I", "6s").rows("r1c4")], ["6000", "6000", "12000"])

    def test_events_that_fit_are_not_scaled(self):
        counts = self.machine().count("-C", "2", "--multiplex", "-e", "rc4", workload=["inject cpu:2 0xc4 5"])
        self.assertEqual((counts.value(), counts.status()), (5, "ok"))

    def test_the_other_cpus_go_on_rotating_when_one_goes_offline(self):
        machine = self.machine("milan:clock=manual")
        counts = machine.count("-C", "2,3", "-A", "--multiplex", "--rotate", "1s", "-e", ",".join(EIGHTEEN_EVENTS),
                               workload=["advance 1500ms", "offline 2", "advance 1500ms", "flow cpu:3 0xc4/1 1000",
                                         "advance 3s", "online 2"], status=125)
        self.assertEqual({(row["value"], row["status"]) for row in counts.rows(scope="cpu2")}, {("", "disturbed")})
        self.assertEqual({row["status"] for row in counts.rows(scope="cpu3")}, {"scaled"})
        self.assertEqual(counts.value("r1c4", scope="cpu3"), 3000)
        machine.assert_as_found()

    def test_a_counter_that_a_stranger_takes_between_slices_is_left_to_it(self):
        machine = self.machine("genoa:clock=manual")
        machine.count("-C", "2", "--multiplex", "--rotate", "1s", "-e", ",".join(EIGHTEEN_EVENTS), status=125,
                      workload=["advance 500ms", "poke cpu:2 0xc001020a 0x530076", "advance 6s"])
        self.assertEqual({key[1:] for key in machine.differences()}, {("cpu:2", "0xc001020a")})


class Repeats(harness.TestCase):
    def test_repeats_give_each_value_and_their_mean(self):
        machine = self.machine()
        workload = numbered_workload(machine, *([f"inject cpu:2 0xc0 {count}"] for count in (100, 200, 600)))
        counts = machine.count("-C", "2", "-r", "3", "-e", "instructions", *workload)
        self.assertEqual([counts.value(repeat=repeat) for repeat in (1, 2, 3, "mean")], [100, 200, 600, 300])

    def test_a_repeat_that_a_signal_cut_short_stays_out_of_the_mean(self):
        machine = self.machine()
        workload = numbered_workload(machine, ["inject cpu:2 0xc0 100"], ["inject cpu:2 0xc0 300"], ["pause"])
        run = machine.start("run", "-C", "2", "-r", "9", "-e", "instructions", "-o", "counts.csv", *workload)
        harness.wait_until((machine.folder / "ran2").exists, "the third repeat has begun")
        run.terminate()
        run.finish(128 + signal.SIGTERM)
        row = harness.parse_csv((machine.folder / "counts.csv").read_text()).row(repeat="mean")
        self.assertEqual(float(row["value"]), 200)
        self.assertIn("repeats-missing", row["notes"])

    def test_the_first_failure_is_the_exit_status(self):
        machine = self.machine()
        counts = machine.count("-C", "2", "-r", "3", "-e", "instructions",
                               *numbered_workload(machine, [], ["exit 3"], []), status=3)
        self.assertIn("exit-status-varies", counts.row(repeat="mean")["notes"])


class Timelines(harness.TestCase):
    @staticmethod
    def timeline(counts):
        return [(float(row["time"]), int(row["value"])) for row in counts if row["time"]]

    def test_millisecond_intervals_fall_on_absolute_deadlines(self):
        machine = self.machine("genoa:clock=eager")
        machine.simctl("flow cpu:2 0xc0 1000000")
        counts = machine.count("-C", "2", "-e", "instructions", "-I", "1", "--duration", "0.5")
        self.assertEqual(self.timeline(counts), [(tick / 1000, 1000) for tick in range(1, 501)])
        self.assertEqual(counts.value(time=""), 500_000)

    def test_a_late_sample_is_one_long_interval_and_shifts_no_later_one(self):
        counts = self.machine("genoa:clock=manual").count("-C", "2", "-e", "instructions", "-I", "1000", workload=[
            "flow cpu:2 0xc0 100", "advance 1s", "jump 2500ms", "advance 1750ms"])
        self.assertEqual(self.timeline(counts), [(1, 100), (3.5, 250), (4, 50), (5, 100), (5.25, 25)])

    def test_memory_is_flat_however_many_intervals_there_are(self):
        in_use = "grep RssAnon /proc/$PPID/status"
        script = f"{harness.SIMCTL} 'advance 100ms'; {in_use}; {harness.SIMCTL} 'advance 1s'; {in_use}"
        result = self.machine("genoa:clock=manual").msrstat(
            "run", "-C", "0-11", "-e", "cycles,instructions", "-I", "1", "-o", "timeline.json", "--", "sh", "-c", script,
            env={"ASAN_OPTIONS": "quarantine_size_mb=0:thread_local_quarantine_size_kb=0"}, status=0)
        early_kb, late_kb = (int(line.split()[1]) for line in result.stdout.splitlines())
        self.assertLess(late_kb - early_kb, 1024)  # keeping these 24,000 counts would take more than 2 MB

    def test_rows_are_flushed_as_taken_and_the_workloads_streams_are_its_own(self):
        machine = self.machine("genoa:clock=manual")
        script = f"echo noise >&2; {harness.SIMCTL} 'flow cpu:2 0xc0 100' 'advance 2s'; cat counts.csv"
        counts = machine.count("-C", "2", "-e", "instructions", "-I", "1000", "--", "sh", "-c", script)
        self.assertEqual(self.timeline(harness.parse_csv(counts.result.stdout)), [(1, 100), (2, 100)])
        self.assertEqual([row["value"] for row in counts], ["100", "100", "200"])
        self.assertEqual(counts.result.stderr, "noise\n")

    def test_a_timeline_that_cannot_be_written_goes_to_standard_error(self):
        machine = self.machine()
        result = machine.msrstat("run", "-C", "2", "-e", "instructions", "-I", "1", "-o", "/dev/full",
                                 workload=["sleep 50ms", "inject cpu:2 0xc0 77"], status=125)
        self.assertRegex(result.stderr, r"(?s)\b77 +instructions.*/dev/full")
        machine.assert_as_found()

    def test_delay_leaves_the_start_out_and_duration_ends_the_workload(self):
        machine = self.machine("genoa:clock=manual")
        counts = machine.count("-C", "2", "-e", "instructions", "--delay", "2s", "--duration", "3", workload=[
            "inject cpu:2 0xc0 999999", "flow cpu:2 0xc0 100", "advance 5s", "pause"])
        self.assertEqual((counts.value(), float(counts.row()["seconds"])), (300, 3))
        machine.assert_as_found()

    def test_a_workload_that_ends_within_the_delay_is_not_counted(self):
        counts = self.machine().count("-C", "2", "-e", "instructions", "--delay", "1h", workload=["inject cpu:2 0xc0 5"])
        self.assertEqual((counts.value(), counts.status()), (None, "not-counted"))
