"""What --multiplex costs each rank, alone and beside many."""

import pathlib
import statistics
import tempfile
import unittest.mock

from tests.e2e import harness
from tests.e2e.test_sharing import Held

ROTATIONS = 10


def processor_ns(runs):
    return sum(int(pathlib.Path(f"/proc/{run.process.pid}/schedstat").read_text().split()[0]) for run in runs)


@unittest.mock.patch.object(tempfile, "tempdir", "/dev/shm")  # journals are in memory on a real machine too
def rotation_microseconds(ranks):
    """Processor time of one rank's rotation. The model's clock is stepped, so their number is exact."""
    with harness.Machine("genoa:sockets=2,cores=96,clock=manual") as machine:
        runs = [Held(machine, f"{rank}.json", "-C", rank, "-g", "cache,tlb,branch", "--multiplex", "--rotate", "100ms",
                     env={"OMPI_COMM_WORLD_RANK": str(rank)}) for rank in range(ranks)]
        machine.simctl("advance 100ms")
        costs = []
        for _ in range(5):
            before = processor_ns(runs)
            machine.simctl(f"advance {100 * ROTATIONS}ms")
            costs.append((processor_ns(runs) - before) / (1000 * ranks * ROTATIONS))
        for run in runs:
            run.process.finish(0)
        return statistics.median(costs)
