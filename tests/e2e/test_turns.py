"""Runs take turns only with their neighbours, and not for long."""

import contextlib
import ctypes
import fcntl
import os
import signal
import struct

from tests.e2e import harness
from tests.e2e.test_sharing import Held

SETS = ("-g", "cache,tlb,branch", "--multiplex", "--rotate", "100ms")
IN_CLOSE_NOWRITE = 0x10


@contextlib.contextmanager
def files_read_in(folder):
    """Yields a list, which afterwards has a name for each time that a file was read."""
    libc = ctypes.CDLL(None)
    descriptor = libc.inotify_init1(os.O_NONBLOCK)
    libc.inotify_add_watch(descriptor, bytes(folder), IN_CLOSE_NOWRITE)
    names = []
    with open(descriptor, "rb") as watcher:
        yield names
        events = watcher.read() or b""
    while events:
        end = 16 + struct.unpack_from("I", events, 12)[0]
        names.append(events[16:end].rstrip(b"\0").decode())
        events = events[end:]


@contextlib.contextmanager
def turn_held_on_core(machine, core):
    """As by a run that was stopped with SIGSTOP in its turn."""
    with open(machine.state_directory / "zones", "r+b") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX, 1, core)
        yield


def blocked_signals(pid, thread):
    with open(f"/proc/{pid}/task/{thread}/status", encoding="ascii") as status:
        return next(int(line.split()[1], 16) for line in status if line.startswith("SigBlk"))


class Rotating(harness.TestCase):
    def journals_read_while_rotating(self, cpus):
        machine = self.machine("genoa:clock=manual")
        ranks = [Held(machine, f"{rank}.csv", "-C", cpu, *SETS, env={"PMI_RANK": str(rank)})
                 for rank, cpu in enumerate(cpus)]
        machine.simctl("advance 150ms")
        with files_read_in(machine.state_directory) as names:
            machine.simctl("advance 500ms")
        for rank in ranks:
            self.assertEqual({row["status"] for row in rank.release().rows(pmu="cpu")} - {"ok"}, {"scaled"})
        machine.assert_as_found()
        return len([name for name in names if name.startswith("journal-")])

    def test_a_rotation_reads_only_the_journals_of_runs_on_the_same_core(self):
        self.assertEqual(self.journals_read_while_rotating(range(6)), 0)
        self.assertIn(self.journals_read_while_rotating([0, 1, 2, 3, 4, 16]), range(2, 11))

    def test_a_run_that_was_alone_notices_a_newcomer_on_its_core(self):
        machine = self.machine("haswell:threads=1,global=0,clock=manual")
        first = Held(machine, "first.csv", "-C", "0", "-e", "r124,r224,r324,r424,r524,r624,r724,r824,r924",
                     "--multiplex", "--rotate", "100ms")
        machine.simctl("advance 350ms")
        second = Held(machine, "second.csv", "-C", "0", "-e", "INST_RETIRED.ANY")
        with files_read_in(machine.state_directory) as names:
            machine.simctl("advance 100ms", "inject cpu:0 0xc0 7")
        self.assertTrue(any(name.startswith("journal-") for name in names))
        first.release()
        self.assertEqual(second.release().value(), 7)
        machine.assert_as_found()

    def test_a_set_that_had_only_a_moment_gives_no_estimate(self):
        machine = self.machine("genoa:clock=manual")
        events = ",".join(f"cpu/event={0xc0 + number:#x}/" for number in range(12))
        for time, statuses in (("101ms", {"scaled", "not-counted"}), ("150ms", {"scaled"})):
            counts = machine.count("-C", "0", "-e", events, "--multiplex", "--rotate", "100ms",
                                   workload=["await", f"advance {time}"])
            self.assertEqual({row["status"] for row in counts} - {"ok"}, statuses)
            self.assertTrue(all("low-coverage" in row["notes"] for row in counts.rows(status="not-counted")))

    def test_ranks_that_end_together_find_no_doubtful_journal(self):
        machine = self.machine("genoa:cores=24")
        ranks = [machine.start("run", "-C", rank, "-e", "power/energy-pkg/,msr/aperf/", "--", "true",
                               env={"PMI_RANK": str(rank)}) for rank in range(24)]
        self.assertEqual([rank for rank in ranks if "journal-doubtful" in rank.finish().stderr], [])


class Stopped(harness.TestCase):
    def setUp(self):
        self.genoa = self.machine()
        self.genoa.count("-C", "0", workload=["exit 0"])

    def test_a_run_stopped_in_its_turn_does_not_hold_up_another_core(self):
        with turn_held_on_core(self.genoa, 0):
            counts = self.genoa.count("-C", "1", "-e", "instructions", workload=["inject cpu:1 0xc0 7"])
        self.assertEqual(counts.value(), 7)

    def test_a_run_that_waits_for_it_can_be_interrupted(self):
        with turn_held_on_core(self.genoa, 0):
            waiting = self.genoa.start("run", "-C", "0", "--", "true")
            harness.wait_until(waiting.children, "it has a guardian")
            waiting.send_signal(signal.SIGINT)
            self.assertRegex(harness.unwrapped(waiting.finish().stderr), r"has held \S+ for \d s")
        self.genoa.assert_as_found()

    def test_ctrl_z_never_stops_a_run_in_its_turn(self):
        machine = self.machine("genoa:cores=32")
        # Ctrl-Z does nothing to an orphaned process group, so a shell with job control stands in between.
        shell = machine.spawn(["bash", "-c", 'set -m; "$@" & exec sleep 1000', "-", harness.MSRSTAT_SIM, "run", "-a",
                               "-g", "cache,tlb,branch", "--multiplex", "--rotate", "1ms", "--duration", "100s",
                               "-o", "/dev/null"])
        machine.simctl("await")
        pid = shell.children()[0]
        self.addCleanup(os.kill, pid, signal.SIGKILL)

        def is_stopped():
            with open(f"/proc/{pid}/stat", encoding="ascii") as stat:
                return stat.read().rpartition(")")[2].split()[0] == "T"

        def is_in_its_turn():
            return blocked_signals(pid, pid) >> (signal.SIGTSTP - 1) & 1

        with open(machine.state_directory / "zones", "r+b") as lock:
            for _ in range(5):
                harness.wait_until(is_in_its_turn, "it rotates")
                os.kill(pid, signal.SIGTSTP)
                harness.wait_until(is_stopped, "it has stopped")
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB, 8192)
                fcntl.lockf(lock, fcntl.LOCK_UN, 8192)
                os.kill(pid, signal.SIGCONT)
