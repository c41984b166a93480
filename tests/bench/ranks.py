"""What --multiplex costs each rank, alone and beside many."""

import pathlib
import statistics
import tempfile
import unittest.mock

from tests.e2e import harness
from tests.e2e.test_sharing import Held

ROTATIONS = 10
EVENTS = ",".join(f"r{umask:x}c0" for umask in range(18))  # three sets, of the core alone, so all ranks do the same


def processor_ns(runs):
    return sum(int(pathlib.Path(f"/proc/{run.process.pid}/schedstat").read_text().split()[0]) for run in runs)


def variables(machine, rank, apart):
    """Journals go beside the state file, so under a name of its own a rank shares the model but meets nobody."""
    state = machine.folder / (f"state{rank}" if apart else "state")
    if apart:
        state.hardlink_to(machine.folder / "state")
    return {"OMPI_COMM_WORLD_RANK": str(rank), "MSRSTAT_SIM_STATE": str(state)}


@unittest.mock.patch.object(tempfile, "tempdir", "/dev/shm")  # journals are in memory on a real machine too
def rotation_microseconds(ranks, apart=False):
    """Processor time of one rank's rotation. The model's clock is stepped, so their number is exact."""
    with harness.Machine("genoa:sockets=2,cores=96,clock=manual") as machine:
        machine.simctl("dump")
        runs = [Held(machine, f"{rank}.json", "-C", rank, "-e", EVENTS, "--multiplex", "--rotate", "100ms",
                     env=variables(machine, rank, apart)) for rank in range(ranks)]
        assert len(list(machine.folder.glob("state*.run"))) == (ranks if apart else 1)
        machine.simctl("advance 300ms")
        costs = []
        for _ in range(5):
            before = processor_ns(runs)
            machine.simctl(f"advance {100 * ROTATIONS}ms")
            costs.append((processor_ns(runs) - before) / (1000 * ranks * ROTATIONS))
        for run in runs:
            run.process.finish(0)
        return statistics.median(costs)
