"""Signals, hotplug and strangers at awkward moments."""

import fcntl
import os
import signal
import subprocess

from tests.e2e import harness

TWELVE_EVENTS = ",".join(f"r{umask:x}c4" for umask in range(1, 13))  # two sets, on six counters


class Signals(harness.TestCase):
    def test_a_signal_during_set_up_keeps_the_workload_from_starting(self):
        def leave_a_signal_pending():
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            os.kill(os.getpid(), signal.SIGINT)

        machine = self.machine()
        counts = machine.count("-C", "2", "-e", "instructions", "--", "touch", "ran", status=128 + signal.SIGINT,
                               preexec_fn=leave_a_signal_pending)
        self.assertEqual(counts, [])
        self.assertFalse((machine.folder / "ran").exists())
        machine.assert_as_found()

    def test_a_signal_between_two_passes_keeps_the_first_and_does_not_start_the_second(self):
        machine = self.machine()
        run = machine.start("run", "-C", "2", "--passes", "-e", TWELVE_EVENTS, "-o", "counts.csv", "--",
                            "sh", "-c", "echo; read _; true", stdin=subprocess.PIPE)
        run.stdout.readline()
        with open(machine.state_directory / "zones", "r+b") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)  # msrstat waits for its turn to put the registers back
            machine.simctl("clear-log")
            print(file=run.stdin, flush=True)
            harness.wait_until(machine.log, "the first pass has been read")
            run.terminate()
        self.assertEqual(run.finish(128 + signal.SIGTERM).stdout, "")
        counts = harness.parse_csv((machine.folder / "counts.csv").read_text())
        self.assertEqual([row["status"] for row in counts], ["ok"] * 6 + ["not-counted"] * 6)
        self.assertNotIn("interrupted", counts[0]["notes"])
        machine.assert_as_found()

    def test_counts_that_ran_on_through_a_pause_say_so(self):
        machine = self.machine()
        for script, paused in (("true", False), ("kill -STOP $PPID; sleep 0.02; kill -CONT $PPID", True)):
            counts = machine.count("-C", "2", "-e", "instructions", "--", "sh", "-c", script)
            self.assertEqual("paused" in counts.codes(), paused)

    def test_a_pause_that_outlasts_the_workload_is_reported_too(self):
        machine = self.machine()
        run = machine.start("run", "-C", "2", "-e", "instructions", "--", "sh", "-c", "kill -STOP $PPID; echo $$")
        workload = int(run.stdout.readline())
        harness.wait_until(lambda: not harness.is_running(workload), "the workload has ended")
        run.send_signal(signal.SIGCONT)
        self.assertIn("[paused]", run.finish(0).stderr)

    def test_without_a_command_a_pause_and_an_early_end_are_reported_too(self):
        for options, signals, status, codes in ((["--duration", "1"], [signal.SIGSTOP, signal.SIGCONT], 0, {"paused"}),
                                                (["--duration", "1"], [signal.SIGTERM], 143, {"interrupted"}),
                                                (["-I", "5000"], [signal.SIGTERM], 0, set())):
            machine = self.machine("genoa:clock=manual")
            run = machine.start("run", "-C", "2", "-e", "instructions", "--format", "csv", "-o", "-", *options)
            machine.simctl("await")
            for number in signals:
                run.send_signal(number)
            machine.simctl("jump 1s")
            self.assertEqual(set(run.finish(status).csv()[-1]["notes"].split()) - {"simulated"}, codes)


class Readers(harness.TestCase):
    TIMELINE = ["run", "-C", "0-31", "-A", "-e", "instructions", "-I", "1", "--format", "csv", "-o", "-"]

    def test_one_that_stops_reading_holds_up_neither_the_restoring_nor_the_end_of_the_counts(self):
        machine = self.machine("genoa:clock=manual")
        run = machine.start(*self.TIMELINE, workload=["flow cpu:all 0xc0 1000", "advance 1s"])
        harness.wait_until(lambda: machine.writes() and not machine.differences(), "the registers are back")
        machine.simctl("jump 5s")
        *intervals, total = [int(row["value"]) for row in run.finish(0).csv().rows(scope="cpu3")]
        self.assertEqual((sum(intervals), total), (1000, 1000))
        self.assertGreater(intervals[-1], 1)  # a pipe does not hold them all

    def test_one_that_goes_away_leaves_the_workload_running_and_the_totals_go_to_standard_error(self):
        machine = self.machine()
        run = machine.start(*self.TIMELINE, "--", "sh", "-c", f"read _; sleep 0.1; {harness.SIMCTL} inject cpu:2 0xc0 77",
                            stdin=subprocess.PIPE)
        run.stdout.readline()
        run.stdout.close()
        print(file=run.stdin, flush=True)
        self.assertRegex(run.stderr.read(), r"(?s)\b77\b.*Broken pipe")
        self.assertEqual(run.wait(harness.TIMEOUT), 125)
        machine.assert_as_found()

    def test_one_that_goes_away_ends_a_run_that_has_no_workload(self):
        run = self.machine().start(*self.TIMELINE)
        run.stdout.readline()
        run.stdout.close()
        self.assertIn("Broken pipe", run.stderr.read())
        self.assertEqual(run.wait(harness.TIMEOUT), 125)


class Hotplug(harness.TestCase):
    def test_a_shared_unit_is_put_back_through_another_cpu_when_its_own_goes_offline(self):
        for description, event in (("genoa:sockets=2", "DRAM_READS_LOCAL_CHANNEL_0"),
                                   ("skylake-sp:sockets=2", "uncore_cha/event=0x34,umask=3/")):
            for ending, status in (("true", 125), ("kill -9 $PPID; sleep 600", -signal.SIGKILL)):
                with self.subTest(description, ending=ending):
                    machine = self.machine(description)
                    counts = machine.count("-C", "S1:0", "--pin", "0", "-e", event, "--", "sh", "-c",
                                           f"{harness.SIMCTL} offline {16 if 'genoa' in description else 8}; {ending}",
                                           status=status)
                    self.assertLessEqual({row["status"] for row in counts}, {"disturbed"})
                    self.assertEqual(list(machine.state_directory.glob("journal-*")), [])
                    machine.assert_as_found()

    def test_a_counter_that_the_kernel_stopped_gets_its_old_value_back(self):
        """A CPU that returns has its watchdog set up again, which clears the other fixed counters' controls."""
        for model in "nehalem", "skylake-sp":
            with self.subTest(model):
                machine = self.machine(f"{model}:watchdog=on")
                machine.count("-C", "2", "-e", "instructions,branches", status=125,
                              workload=["inject cpu:2 0xc0 5", "offline 2", "online 2"])
                machine.assert_as_found()

    def test_a_set_is_not_scaled_over_a_time_when_its_cpu_was_offline(self):
        machine = self.machine("milan:clock=manual")
        counts = machine.count("-C", "2,3", "-A", "--multiplex", "--rotate", "1s", "-e", TWELVE_EVENTS, status=125,
                               workload=["advance 1100ms", "offline 2", "advance 800ms", "online 2", "advance 2100ms"])
        self.assertEqual({row["status"] for row in counts.rows(scope="cpu2")}, {"disturbed"})
        self.assertEqual({row["status"] for row in counts.rows(scope="cpu3")}, {"scaled"})
        machine.assert_as_found()


class Strangers(harness.TestCase):
    def test_a_counter_that_was_zeroed_is_no_wrap_however_late_it_is_read(self):
        for gap in ("1s", "301s", "599s"):  # it is polled after 300 s, and may wrap after 600 s
            counts = self.machine("milan:clock=manual").count("-C", "2", "-e", "instructions", status=125, workload=[
                "inject cpu:2 0xc0 5000", "advance 300s", "poke cpu:2 0xc001020b 0", f"jump {gap}"])
            self.assertEqual((counts.value(), counts.status()), (None, "disturbed"), gap)
