"""What the first release stored opens whole. test_steps.py has its snapshot, and test_restore.py its journal."""

import json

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
