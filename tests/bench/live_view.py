"""What `msrstat top` costs: its processor time over ten seconds, once it has started."""

import os
import pathlib
import pty
import threading
import time

from tests.e2e import harness

SECONDS = 10


def processor_seconds(pid):
    return sum(int(path.read_text().split()[0]) for path in pathlib.Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def drain(descriptor):
    try:
        while os.read(descriptor, 65536):
            pass
    except OSError:  # its other end is closed
        os.close(descriptor)


def share_of_one_cpu(model):
    ours, theirs = pty.openpty()
    top = harness.Background([harness.MSRSTAT_SIM, "top"], env={"MSRSTAT_SIM": model}, stdin=theirs, stdout=theirs)
    os.close(theirs)
    threading.Thread(target=drain, args=[ours]).start()
    time.sleep(3.5)
    before = processor_seconds(top.pid)
    time.sleep(SECONDS)
    used = processor_seconds(top.pid) - before
    os.write(ours, b"q")
    top.finish(0)
    return used / SECONDS
