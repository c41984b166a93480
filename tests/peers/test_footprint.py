"""The shipped binary's budget of system calls and memory, for two events on two CPUs around /bin/true."""

import os

from tests.e2e import harness
from tests.peers import footprint, mounted

COMMAND = [harness.MSRSTAT, *footprint.SMALL_RUN]


class Footprint(harness.TestCase):
    def setUp(self):
        harness.require({0, 1} <= os.sched_getaffinity(0), "needs CPUs 0 and 1")

    def cost(self, description):
        """System calls and kilobytes. The first run since boot also makes the state directory."""
        with mounted.Machine(description) as machine:
            kilobytes = footprint.peak_kilobytes(machine, COMMAND)
            return footprint.own_system_calls(machine, COMMAND), kilobytes

    def test_a_small_run_takes_at_most_220_system_calls_and_4_megabytes(self):
        for model in "opteron-6172", "genoa", "nehalem", "sandybridge-ep", "skylake-sp", "sapphirerapids", "alderlake":
            with self.subTest(model):
                calls, kilobytes = self.cost(model)
                self.assertGreaterEqual(calls["pwrite64"], 8)  # four controls set and put back
                self.assertLessEqual(sum(calls.values()), 220, calls)
                self.assertLessEqual(kilobytes, 4000)

    def test_it_opens_and_reads_as_much_on_768_cpus_as_on_32(self):
        large, kilobytes = self.cost("turin-dense:sockets=2,cores=192")
        small, _ = self.cost("turin-dense")
        for call in ("openat", "pread64", "pwrite64", "newfstatat", "getdents64", "clone"):
            self.assertEqual(large[call], small[call], call)
        self.assertLessEqual(kilobytes, 4000)
