"""What each release stored opens whole. test_steps.py has the first one's snapshot, and test_restore.py its journal."""

import json
import shutil

from tests.e2e import harness

STORED = harness.ROOT / "tests" / "e2e" / "data" / "stored"


def holds(whole, part):
    """A later release may add members, and no more."""
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(key in whole and holds(whole[key], part[key]) for key in part)
    if isinstance(part, list):
        return isinstance(whole, list) and len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


class FirstRelease(harness.TestCase):
    def test_a_result_gives_the_counts_that_were_injected(self):
        rows = harness.msrstat("report", "--format", "csv", STORED / "result-1.json", status=0).csv()
        self.assertEqual([rows.value(name, time="", region="") for name in ("instructions", "ipc", "branches")],
                         [3500, 1.75, None])
        self.assertEqual(rows.status("branches", time="", region=""), "disturbed")
        self.assertEqual([row["value"] for row in rows.rows("DRAM_READS_LOCAL_CHANNEL_4", region="")], ["140", "0", "140"])
        self.assertEqual(rows.value("ipc", region="solve"), 3)

    def test_frames_give_the_rows_of_the_result_that_they_were_made_from(self):
        frames, result = (harness.msrstat("report", "--format", "csv", "-A", STORED / name, status=0).csv()
                          for name in ("frames-1.jsonl", "result-1.json"))
        self.assertEqual(frames, result)

    def test_a_result_loses_nothing_when_it_is_stored_again(self):
        stored = json.loads((STORED / "result-1.json").read_text())
        again = harness.msrstat("report", "--format", "json", STORED / "result-1.json", status=0).json()
        for interval in stored["intervals"]:
            del interval["values"]  # written before the run's later warnings were known
        for value in stored["values"]:
            if not value["region"]:
                value["notes"].remove("region-unpinned")  # it concerns only a region's values
        self.assertEqual([key for key in stored if key not in ("version", "msrstat", "start")
                          and not holds(again.get(key), stored[key])], [])

    def test_a_machine_file_keeps_its_missing_channel_and_busy_counter(self):
        """Two Sapphire Rapids sockets without channel 3, whose watchdog holds fixed counter 1."""
        plan = harness.msrstat("plan", "--machine", STORED / "machine-1.json", "-C", "0,2", "--format", "csv", "-e",
                               "UNC_M_CAS_COUNT.RD,cycles", status=0).csv()
        self.assertEqual(len(plan.rows(op="count", device="memory")), 14)
        self.assertEqual([row["device"] for row in plan.rows(op="write", address="0x18d", value="0x43003c")],
                         ["cpu0", "cpu2"])


class SecondRelease(harness.TestCase):
    """The files that 2.0.0 wrote on the model, with the counts that were injected there."""

    FILES = STORED / "2.0.0"

    def test_a_result_and_its_frames_give_the_counts_and_their_numa_node(self):
        for name in "result.json", "frames.jsonl":
            rows = harness.msrstat("report", "--format", "csv", self.FILES / name, status=0).csv()
            self.assertEqual([rows.value(name, time="") for name in ("instructions", "ipc", "thermal/temp-pkg/")],
                             [3500, 1.75, 45.125])
            rows = harness.msrstat("report", "--format", "csv", "--per-numa", self.FILES / name, status=0).csv()
            self.assertEqual(rows.value("instructions", time="", scope="numa0"), 3500)

    def test_a_result_loses_nothing_when_it_is_stored_again(self):
        stored = json.loads((self.FILES / "result.json").read_text())
        again = harness.msrstat("report", "--format", "json", self.FILES / "result.json", status=0).json()
        self.assertEqual([key for key in stored if key not in ("version", "msrstat", "start")
                          and not holds(again.get(key), stored[key])], [])

    def test_a_machine_file_keeps_its_three_core_types(self):
        cpus = harness.msrstat("list", "cpus", "--machine", self.FILES / "machine.json", "--format", "csv", status=0)
        self.assertEqual({row["type"] for row in cpus.csv()}, {"big", "small", "lowpower"})

    def state(self):
        """A machine as `start -C 2 -e instructions` left it, and that command's files."""
        machine = self.machine("genoa:clock=manual")
        machine.state_directory.mkdir(mode=0o700)
        setup = int(json.loads((self.FILES / "setup.json").read_text())["beginning"]["setup"], 16)
        for stored, name in ("setup.json", "setup"), ("journal.json", f"journal-{setup}"), ("polled.json", "polled"):
            shutil.copyfile(self.FILES / stored, machine.state_directory / name)
            (machine.state_directory / name).chmod(0o600)
        (machine.state_directory / "lock").touch(0o600)
        machine.simctl("poke cpu:2 0xc001020b 0x400000000000", "poke cpu:2 0xc001020a 0x4300c0",
                       "inject cpu:2 0xc0 1000", "advance 2s")
        return machine

    def test_a_set_up_its_journal_and_its_snapshots_are_read_and_stopped(self):
        machine = self.state()
        since = machine.msrstat("read", "--since", self.FILES / "snapshot.json", "--format", "csv", status=0)
        self.assertEqual(since.csv().value("instructions"), 600)  # it was taken at 400
        self.assertEqual(machine.msrstat("stop", "--format", "csv", status=0).csv().value("instructions"), 1000)
        machine.assert_as_found()

    def test_a_report_of_selftest_is_still_a_machine(self):
        machine = self.machine(str(self.FILES / "selftest.json"))
        counts = machine.count("-C", "2", "-e", "instructions", workload=["inject cpu:2 0xc0 7"])
        self.assertEqual(counts.value("instructions"), 7)
        self.assertIn("Ryzen 7 5800X", machine.msrstat("doctor", status=0).stdout)
