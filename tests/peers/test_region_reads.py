"""Threads that read their own counters: the shipped binary on the mounted model, with real affinity."""

import os
import platform
import shutil
import sys

from tests.e2e import harness
from tests.peers import mounted

MARKS = harness.workload_program("marks")
EVENTS = ["-e", "instructions,branches"]
RDPMC = "/sys/bus/event_source/devices/cpu/rdpmc"


class RegionReads(harness.TestCase):
    def setUp(self):
        harness.require({0, 1} <= os.sched_getaffinity(0), "needs CPUs 0 and 1")
        self.box = mounted.Machine("milan:cores=2,threads=1")
        self.addCleanup(self.box.close)

    def calls_of_one_pair(self, *options, **keywords):
        """The difference between 11 pairs and 1, but for what emulating RDPMC costs."""
        harness.need("strace")
        self.box.folder.chmod(0o755)
        program = shutil.copy(MARKS, self.box.folder)

        def calls(pairs):
            counts = self.box.count("-C", "0", *EVENTS, *options, "--", "strace", "-e", "trace=!rt_sigreturn", "-e",
                                    "signal=none", program, "emulate-rdpmc", f"pairs={pairs}", **keywords)
            self.assertEqual(counts.value("calls", region="pair"), pairs)
            return len(counts.result.stderr.splitlines())

        return (calls(11) - calls(1)) / 10

    def test_a_privileged_thread_reads_its_device_across_a_wrap(self):
        inject = f"sh={harness.SIMCTL} inject cpu:1 0xc0"
        counts = self.box.count("-C", "1", *EVENTS, "--", MARKS, f"{inject} {2**47}", "begin=a", f"{inject} 5", "end=a",
                                f"{inject} {2**47 - 10}", "begin=a", f"{inject} 20", "end=a", status=None)
        self.assertEqual(counts.value("instructions", region="a"), 25)
        self.assertEqual(self.calls_of_one_pair(), 4)

    def test_a_thread_that_reads_for_itself_can_ask_for_its_counts(self):
        program = (f"import msrstat, os\nwith msrstat.region('a'): os.system('{harness.SIMCTL} inject cpu:1 0xc0 5')\n"
                   "print(msrstat.get('a').events)")
        counts = self.box.count("-C", "1", *EVENTS, "--", "env", f"PYTHONPATH={harness.BUILD}/marks", sys.executable,
                                "-B", "-c", program)
        self.assertEqual(counts.result.stdout, "[5.0, 0.0]\n")

    def test_it_does_not_take_one_of_the_programs_files_for_its_device(self):
        counts = self.box.count("-C", "1", *EVENTS, "--", MARKS, "begin=a", f"sh={harness.SIMCTL} inject cpu:1 0xc0 5",
                                "close-all", "open-files", "end=a")
        self.assertEqual(counts.value("instructions", region="a"), 5)

    def test_where_only_msr_safe_is_loaded_roots_threads_ask_the_launcher(self):
        with mounted.Machine("milan:cores=2,threads=1,driver=none,msr-safe=on") as box:
            counts = box.count("-C", "1", *EVENTS, "--", MARKS, "begin=a", f"sh={harness.SIMCTL} inject cpu:1 0xc0 5",
                               "end=a")
        self.assertEqual(counts.value("instructions", region="a"), 5)

    def test_slots_that_each_interval_zeroes_are_not_left_to_the_thread(self):
        with mounted.Machine("icelake:cores=2,threads=1") as box:
            # Slots that come during a zeroing are lost. Two more intervals without them show that, and they come again.
            work = f"""sh=intervals() {{ grep -s ,slots, counts.csv | wc -l; }}
                until grep -qs slots,2550, counts.csv; do
                    {harness.SIMCTL} inject cpu:1 0/4 2550
                    due=$(($(intervals) + 2))
                    until [ $(intervals) -ge $due ]; do sleep 0.01; done
                done"""
            counts = box.count("-C", "1", "-I", "10", "-e", "slots,topdown-retiring", "--", MARKS, "begin=a", work, "end=a")
        self.assertEqual(counts.value("slots", region="a"), 2550)
        self.assertEqual(counts.value("slots", region="a"), counts.value("slots", region="", time=""))
        self.assertIn("slots-zeroed", counts.codes("slots", region="a"))

    def test_an_unprivileged_thread_asks_the_launcher(self):
        self.assertLessEqual(self.calls_of_one_pair("--as-caller", env={"SUDO_UID": "65534", "SUDO_GID": "65534"}), 4)

    def test_with_rdpmc_a_pair_makes_no_system_call_and_the_switch_is_restored(self):
        if platform.machine() != "x86_64":
            self.skipTest("needs x86")
        # The host's kernel refuses the instruction, which lets the workload supply its values.
        counts = self.box.count("-C", "0", *EVENTS, "--rdpmc", "--", MARKS, "emulate-rdpmc", f"sh=cat {RDPMC}", "pairs=3")
        self.assertEqual(counts.result.stdout, "2\n")
        self.assertEqual([counts.value(event, region="pair") for event in ("instructions", "branches")], [6000, 6000])
        self.assertEqual(self.calls_of_one_pair("--rdpmc"), 0)
        self.box.assert_as_found()

    def test_a_thread_that_changes_cpu_invalidates_only_that_region(self):
        counts = self.box.count("-C", "0-1", *EVENTS, "--", MARKS, "cpu=0", "begin=stays", "end=stays", "begin=moves",
                                "cpu=1", "end=moves", status=125)
        self.assertEqual(counts.status("instructions", region="stays"), "ok")
        row = counts.row("instructions", region="moves")
        self.assertEqual(row["value"], "")
        self.assertIn("region-migrated", row["notes"])
