"""Linux 6.12 does not know Clearwater Forest, but drives any CPU of version 6 at the counters' new addresses."""

from tests.e2e import harness
from tests.guest import on_model
from tests.guest.pmu.test_beside_linux import around_perf, simctl


class Version6(harness.TestCase):
    def test_msrstat_and_perf_count_side_by_side_at_the_new_addresses(self):
        both, perfs = around_perf("-C 1 -e instructions,cycles", "-e branches,cycles",
                                  simctl("inject cpu:1 0xc0 3000", "inject cpu:1 0x3c 2000", "inject cpu:1 0xc4 600"))
        with on_model.Machine("clearwaterforest:cores=2") as machine:
            steps = machine.boot({"both": both, "perf's": perfs})
            kernels = {access.address for access in machine.accesses() if access.by == "kernel" and access.op == "W"}
            self.assertEqual(machine.refusals(), set())
        self.assertLessEqual({0x1900, 0x1901, 0x1984}, kernels)
        self.assertEqual({row["name"]: row["value"] for row in steps["both"].expect(0).csv()},
                         {"instructions": "3000", "cycles": "2000"})
        rows = [line.split(";") for line in steps["perf's"].stdout.splitlines() if ";" in line]
        self.assertEqual({row[2]: row[0] for row in rows}, {"branches": "600", "cycles": "2000"})
