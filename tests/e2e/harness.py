"""Runs msrstat on a simulated machine (docs/simulator.md).

    class Counting(harness.TestCase):
        def test_instructions_come_out_as_injected(self):
            machine = self.machine("genoa:sockets=2")
            counts = machine.count("-C", "3", "-e", "instructions", workload=["inject cpu:3 0xc0 1000"])
            self.assertEqual(counts.value("instructions"), 1000)
            machine.assert_as_found()
"""

import collections
import csv
import io
import json
import os
import pathlib
import shutil
import signal
import subprocess
import tempfile
import time
import unittest

from tests.e2e import fired_notes

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("MSRSTAT_BUILD", ROOT / "build")).resolve()
MSRSTAT = str(BUILD / "msrstat")
MSRSTAT_SIM = str(BUILD / "msrstat-sim")
SIMCTL = str(BUILD / "simctl")
SANITIZED = BUILD.name == "sanitized"
SAMPLES = ROOT / "tests/e2e/data/samples"
TIMEOUT = 120  # seconds; only a hang reaches it

Access = collections.namedtuple("Access", "pid op where address value errno")


def workload_program(name):
    """The program built from tests/e2e/workloads/NAME.c."""
    return str(BUILD / "workloads" / name)


def with_option(description, option):
    """A machine's description with one more option, such as "clock=manual"."""
    return description + ("," if ":" in description else ":") + option


def unwrapped(text):
    """On one line, so that a phrase is found wherever msrstat broke it."""
    return " ".join(text.split())


def require(condition, reason):
    """Skips the test where something is missing; under CI nothing may be."""
    if condition:
        return
    if os.environ.get("CI"):
        raise AssertionError(f"CI must not skip this test: {reason}")
    raise unittest.SkipTest(reason)


def need(*things):
    """Each thing is "root", "fuse" (in a private mount namespace) or a program on the PATH."""
    for thing in things:
        if thing == "root":
            require(os.geteuid() == 0, "needs root")
        elif thing == "fuse":
            need("root", "unshare", "nsenter")
            require((BUILD / "simfuse").exists(), "needs libfuse3-dev")
            require(run(["unshare", "--mount", "sh", "-c", ": <>/dev/fuse"]).returncode == 0,
                    "needs /dev/fuse and mount namespaces")
        else:
            require(shutil.which(thing), f"needs {thing}")


def wait_until(condition, what):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(0.002)


def is_running(pid):
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Counts(list):
    """The rows of a CSV, as dictionaries. `result` is the run that gave them, if any."""

    result = None

    def rows(self, name=None, **columns):
        wanted = columns if name is None else dict(columns, name=name)
        return [row for row in self if all(row[column] == str(value) for column, value in wanted.items())]

    def row(self, name=None, **columns):
        rows = self.rows(name, **columns)
        if len(rows) != 1:
            listing = "\n".join(",".join(row.values()) for row in self)
            raise AssertionError(f"{len(rows)} rows match {name!r} {columns}, among:\n{listing}")
        return rows[0]

    def value(self, name=None, **columns):
        """An int or a float; None where the row has no number."""
        text = self.row(name, **columns)["value"]
        return None if not text else int(text) if text.isdigit() else float(text)

    def status(self, name=None, **columns):
        return self.row(name, **columns)["status"]

    def codes(self, name=None, **columns):
        return set(self.row(name, **columns)["notes"].split())


def parse_csv(text):
    """Without the times of day, in which any two runs differ."""
    counts = Counts({column: cell for column, cell in row.items() if column not in ("started", "ended")}
                    for row in csv.DictReader(io.StringIO(text, newline="")))
    fired_notes.watch_rows(counts)
    return counts


class Result(subprocess.CompletedProcess):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        fired_notes.watch_output(self.stdout)
        fired_notes.watch_output(self.stderr)

    def __str__(self):
        return f"{self.args} exited with {self.returncode}\n--- stdout\n{self.stdout}--- stderr\n{self.stderr}"

    def expect(self, status):
        """None accepts any status."""
        if status is not None and self.returncode != status:
            raise AssertionError(f"expected status {status}, but {self}")
        return self

    def csv(self):
        return parse_csv(self.stdout)

    def json(self):
        return json.loads(self.stdout)


def environment(*changes):
    base = {name: value for name, value in os.environ.items() if not name.startswith("MSRSTAT_SIM")}
    for change in changes:
        base.update(change or {})
    return base


TEXT = {"encoding": "utf-8", "errors": "surrogateescape"}


def run(argv, status=None, env=None, **options):
    """Runs any program to its end. `env` adds variables; other options are subprocess.run's."""
    argv = [word if isinstance(word, bytes) else str(word) for word in argv]
    defaults = dict(TEXT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, timeout=TIMEOUT)
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    done = subprocess.run(argv, env=environment(env), check=False, **dict(defaults, **options))
    return Result(argv, done.returncode, done.stdout, done.stderr).expect(status)


def msrstat(*arguments, **options):
    """The shipped binary, for commands that need no counters."""
    return run([MSRSTAT, *arguments], **options)


class Background(subprocess.Popen):
    """A program in a process group of its own."""

    def __init__(self, argv, env=None, **options):
        defaults = dict(TEXT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        super().__init__([str(word) for word in argv], env=environment(env), start_new_session=True,
                         **dict(defaults, **options))

    def children(self):
        return [int(pid) for pid in pathlib.Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()]

    def finish(self, status=None):
        stdout, stderr = self.communicate(timeout=TIMEOUT)
        return Result(self.args, self.returncode, stdout, stderr).expect(status)

    def close(self):
        if self.poll() is None:
            os.killpg(self.pid, signal.SIGKILL)
        self.__exit__(None, None, None)


class Machine:
    """A simulated machine in a temporary folder, which is also where its commands run."""

    def __init__(self, description, exact=True):
        if exact:
            description = with_option(description, "counts=exact")
        self.folder = pathlib.Path(tempfile.mkdtemp(prefix="msrstat-test."))
        self.state_directory = self.folder / "state.run"
        self.env = {"MSRSTAT_SIM": description, "MSRSTAT_SIM_STATE": str(self.folder / "state")}
        self.found = {}
        self.started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        for process in self.started:
            process.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def run(self, argv, env=None, **options):
        return run(argv, env=dict(self.env, **(env or {})), **dict({"cwd": self.folder}, **options))

    def spawn(self, argv, env=None, **options):
        options.setdefault("cwd", self.folder)
        self.started.append(Background(argv, env=dict(self.env, **(env or {})), **options))
        return self.started[-1]

    @staticmethod
    def command(arguments, workload):
        return [MSRSTAT_SIM, *arguments, *([] if workload is None else ["--", SIMCTL, *workload])]

    def msrstat(self, *arguments, workload=None, **options):
        """Runs msrstat-sim. `workload` is a list of simctl's commands; `status` the exit status to insist on."""
        return self.run(self.command(arguments, workload), **options)

    def start(self, *arguments, workload=None, **options):
        """The same in the background. simctl("await") returns once it counts."""
        return self.spawn(self.command(arguments, workload), **options)

    def count(self, *arguments, workload=None, status=0, **options):
        """`msrstat run`, and its CSV. Without `workload`, the arguments say what to run."""
        output = self.folder / "counts.csv"
        output.unlink(missing_ok=True)
        result = self.msrstat("run", "-o", output, *arguments, workload=workload, status=status, **options)
        counts = parse_csv(output.read_text(**TEXT) if output.exists() else "")
        counts.result = result
        return counts

    def simctl(self, *commands):
        return self.run([SIMCTL, *commands], status=0).stdout

    def table(self, command):
        return [line.split() for line in self.simctl(command).splitlines()]

    def peek(self, where, address):
        return int(self.simctl(f"peek {where} {address:#x}"), 16)

    def poke(self, where, address, value):
        self.simctl(f"poke {where} {address:#x} {value:#x}")

    def log(self):
        return [Access(int(pid), op, where, int(address, 16), int(value, 16), int(errno))
                for pid, op, where, address, value, errno in self.table("log")]

    def between_marks(self):
        """The accesses between the log's two marks."""
        log = self.log()
        first, last = [index for index, access in enumerate(log) if access.op == "M"]
        return log[first + 1:last]

    def writes(self):
        return [access for access in self.log() if access.op == "W"]

    def counts(self):
        return {name: int(number) for name, number in self.table("counts")}

    def registers(self):
        """Those that are not as after boot, less counters that are running."""
        return {(kind, where, address): value
                for kind, where, address, value in self.table("dump") if kind != "running"}

    def remember(self):
        """Takes the present state as the one that must be left; call it after poking registers."""
        self.found = self.registers()

    def differences(self, counters=True):
        now = self.registers()
        return {key: (self.found.get(key, "as after boot"), now.get(key, "as after boot"))
                for key in sorted({*now, *self.found})
                if now.get(key) != self.found.get(key) and (counters or key[0] != "counter")}

    def assert_as_found(self, counters=True):
        differences, violations = self.differences(counters), self.simctl("violations")
        if differences or violations:
            lines = [f"{' '.join(key)}: found {old}, left {new}" for key, (old, new) in differences.items()]
            raise AssertionError("the machine is not as it was found:\n" + "\n".join(lines) + "\n" + violations)


class TestCase(unittest.TestCase):
    maxDiff = None

    def machine(self, description="genoa", exact=True):
        machine = Machine(description, exact)
        self.addCleanup(machine.close)
        return machine

    def folder(self):
        folder = tempfile.TemporaryDirectory(prefix="msrstat-test.")
        self.addCleanup(folder.cleanup)
        return pathlib.Path(folder.name)
