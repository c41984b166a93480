"""Between start and stop: the process that polls, and a state directory or output that fails."""

import json
import os
import pathlib
import resource
import shutil
import signal

from tests.e2e import harness

ENERGY = "power/energy-pkg/"
STORED = harness.ROOT / "tests/e2e/data/stored"


def pollers(machine):
    """Those that have this machine's state directory open."""
    found = []
    for process in pathlib.Path("/proc").glob("[0-9]*"):
        try:
            if (process / "comm").read_text() == "msr-poller\n" and any(
                    os.readlink(link) == str(machine.state_directory) for link in (process / "fd").iterdir()):
                found.append(int(process.name))
        except OSError:
            continue
    return found


def no_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)


class StartedCase(harness.TestCase):
    def start(self, events, description="genoa"):
        self.box = self.machine(harness.with_option(description, "clock=manual"))
        self.box.msrstat("start", "-C", "2", "-e", events, status=0)
        self.box.simctl("await")

    def counts(self, *command, status=0):
        return self.box.msrstat(*command, "--format", "csv", status=status).csv()

    def kill_poller(self):
        (pid,) = pollers(self.box)
        os.kill(pid, signal.SIGKILL)
        harness.wait_until(lambda: not harness.is_running(pid), "the poller has died")


class Polling(StartedCase):
    def test_counters_that_wrapped_many_times_are_right_since_the_start_and_since_a_snapshot(self):
        self.start(f"instructions,{ENERGY}")
        self.box.simctl("flow cpu:2 0xc0 4000000000", "flow cpu:0 joules=0xc001029b 400", "advance 707s")
        self.box.msrstat("read", "-o", "before.json", status=0)
        self.box.simctl("advance 1000s")
        for command, seconds in ((["read", "--since", "before.json"], 1000), (["stop"], 1707)):
            counts = self.counts(*command)
            self.assertEqual(counts.value("instructions"), 4 * 10**9 * seconds)
            self.assertAlmostEqual(counts.value(ENERGY), 400 * seconds, delta=0.01)
            self.assertEqual(float(counts.row(ENERGY)["seconds"]), seconds)
        self.box.assert_as_found()

    def test_a_counter_that_would_saturate_is_zeroed_in_time(self):
        self.start("amd_umc_0/event=0xa,rdwrmask=1/")
        self.box.msrstat("read", "-o", "before.json", status=0)
        for _ in range(6):
            self.box.simctl(f"inject umc:0.0 0xa/1 {2**46}", "advance 1000s")
        self.assertEqual(self.counts("stop", "--since", "before.json").value(), 6 * 2**46)
        self.box.assert_as_found()

    def test_top_down_shares_add_up_over_polls(self):
        self.start("slots,topdown-retiring", "icelake")
        for retiring in (51000, 102000):
            self.box.msrstat("read", "-o", "before.json", status=0)
            self.box.simctl("inject cpu:2 0/4 255000", f"inject cpu:2 0/0x80 {retiring}", "advance 1000s")
        self.assertEqual([row["value"] for row in self.counts("read", "--since", "before.json")], ["255000", "102000"])
        self.assertEqual([row["value"] for row in self.counts("stop")], ["510000", "153000"])

    def test_a_control_that_was_anothers_for_a_while_is_noticed(self):
        self.start("instructions:PMC0")
        ours = self.box.peek("cpu:2", 0xC0010200)
        self.box.simctl("poke cpu:2 0xc0010200 0x5300c2", "advance 500s", f"poke cpu:2 0xc0010200 {ours:#x}")
        self.assertIn("someone else changed", self.box.msrstat("stop", status=1).stdout)

    def test_with_the_poller_killed_a_counter_that_may_have_wrapped_gives_no_number(self):
        self.start(f"instructions,{ENERGY}")
        self.box.simctl("inject cpu:2 0xc0 5", "advance 1000s")
        self.kill_poller()
        self.box.simctl("inject cpu:2 0xc0 2", "advance 300s")
        self.assertEqual([(row["value"], row["status"]) for row in self.counts("read", status=1)],
                         [("7", "ok"), ("", "overflowed")])
        self.box.msrstat("read", "-o", "before.json", status=0)
        self.box.simctl("flow cpu:0 joules=0xc001029b 100", "advance 2s")
        self.assertAlmostEqual(self.counts("stop", "--since", "before.json").value(ENERGY), 200, delta=0.01)

    def test_a_poller_killed_at_any_access_around_a_zeroing_leaves_no_wrong_number(self):
        outcomes = set()
        for access in range(1, 8):
            self.start("amd_umc_0/event=0xa,rdwrmask=1/")
            self.box.simctl(f"inject umc:0.0 0xa/1 {3 * 2**46}", f"set kill={access}", "advance 400s", "set kill=0",
                            "inject umc:0.0 0xa/1 5")
            outcomes.add(self.counts("stop", status=None).value())
        self.assertEqual(outcomes, {None, 3 * 2**46 + 5})

    def test_it_goes_with_stop_and_with_a_restore_that_ends_the_set_up(self):
        self.start("instructions")
        self.box.msrstat("restore", status=0)
        self.assertEqual(len(pollers(self.box)), 1)
        self.box.msrstat("stop", status=0)
        harness.wait_until(lambda: not pollers(self.box), "the poller has gone")
        self.assertEqual({path.name for path in self.box.state_directory.iterdir()}, {"lock", "zones"})
        self.start("instructions")
        next(self.box.state_directory.glob("journal-*")).write_text("torn")
        self.box.msrstat("restore", "--discard", status=0)
        harness.wait_until(lambda: not pollers(self.box), "the poller has gone")

    def test_a_set_up_of_the_first_release_is_read_and_stopped(self):
        self.box = self.machine("genoa:clock=manual")
        self.box.state_directory.mkdir(mode=0o700)
        journal = json.loads((STORED / "journal-of-setup-1.json").read_text())
        setup = int(json.loads((STORED / "setup-1.json").read_text())["beginning"]["setup"], 16)
        shutil.copyfile(STORED / "setup-1.json", self.box.state_directory / "setup")
        shutil.copyfile(STORED / "journal-of-setup-1.json", self.box.state_directory / f"journal-{setup}")
        (self.box.state_directory / "lock").touch()
        for path in self.box.state_directory.iterdir():
            path.chmod(0o600)
        for entry in journal["entries"]:
            if not entry.get("counter") and entry["value"] != entry["old"]:
                self.box.poke("cpu:2", int(entry["register"].split()[3], 16), int(entry["value"], 16))
        self.box.simctl("inject cpu:2 0xc0 1000", "advance 2s")
        self.assertEqual(self.counts("stop").value("instructions"), 1000)
        self.box.assert_as_found()


class Failures(StartedCase):
    def test_stop_keeps_counting_until_its_report_is_written(self):
        self.start("instructions")
        self.box.simctl("inject cpu:2 0xc0 5")
        self.box.msrstat("stop", "-o", "/dev/full", status=2)
        with open("/dev/full", "w", encoding="ascii") as full:
            self.assertIn("still running", self.box.msrstat("stop", stdout=full, status=2).stderr)
        self.assertEqual(self.counts("stop").value(), 5)
        self.box.assert_as_found()

    def test_with_the_state_directory_read_only_stop_gives_the_counts_and_the_cause(self):
        harness.need("root", "unshare")
        harness.require(harness.run(["unshare", "--mount", "true"]).returncode == 0, "needs mount namespaces")
        self.start("instructions")
        self.box.simctl("inject cpu:2 0xc0 5")
        result = self.box.run(["unshare", "--mount", "sh", "-c", 'mount -o bind,ro state.run state.run && exec "$@"',
                               "-", harness.MSRSTAT_SIM, "stop", "--format", "csv"], status=2)
        self.assertEqual(result.csv().value(), 5)
        self.assertIn("Read-only", result.stderr)

    def test_doctor_sees_that_no_journal_could_be_stored(self):
        machine = self.machine()
        self.assertIn("journals can be kept", machine.msrstat("doctor").stdout)
        self.assertNotIn("journals can be kept", machine.msrstat("doctor", preexec_fn=no_room).stdout)
