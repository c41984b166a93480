"""The shipped binary and other clients on a real machine's dump, mounted with FUSE."""

from tests.e2e import dumps, harness
from tests.peers import mounted


class MountedDump(harness.TestCase):
    def test_they_see_the_dumps_registers_and_count_on_it(self):
        harness.need("rdmsr")
        with mounted.Machine(dumps.path("ryzen-5800x")) as machine:
            self.assertEqual(machine.run(["rdmsr", "-p", "15", "0xc0010066"], status=0).stdout, "80000000459a0c84\n")
            counts = machine.count("-C", "0", "-g", "mem,ipc", workload=[
                "inject df:0 0x47/0x38 1000000", "inject cpu:0 0xc0 3000", "inject cpu:0 0x76 2000"])
            self.assertEqual((counts.value("mem_volume"), counts.value("ipc")), (0.064, 1.5))
            machine.assert_as_found()
