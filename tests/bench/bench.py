"""Prints the tables of docs/performance.md. Arguments name the parts to run; none means all."""

import json
import os
import pathlib
import re
import shutil
import sys
import tempfile
import unittest

from tests.bench.live_view import share_of_one_cpu
from tests.bench.ranks import rotation_microseconds
from tests.bench.timelines import timeline_rows
from tests.bench.timing import Contender, Race
from tests.e2e import harness
from tests.guest import guest
from tests.peers import footprint, mounted

LIKWID_MODEL = "milan:cores=2,threads=1"  # the newest AMD that Debian's LIKWID knows
LIKWID_EVENTS = "RETIRED_INSTRUCTIONS:PMC0,CPU_CLOCKS_UNHALTED:PMC1"
PERF = ["perf", "stat", "-e", "task-clock", "/bin/true"]
SHIPPED = [harness.MSRSTAT, *footprint.SMALL_RUN]
SIMULATED = [harness.MSRSTAT_SIM, *footprint.SMALL_RUN]
EVENTS = ["-e", "instructions,cycles"]


def table(*rows):
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("|", " | ".join(f"{cell:,}" if isinstance(cell, int) else cell for cell in row), "|")
    print(flush=True)


def in_memory(description):
    """Runs commands on a simulated machine that has no state file, as users run msrstat-sim."""
    return lambda argv, **options: harness.run(argv, env={"MSRSTAT_SIM": description}, **options)


def turin(cpus):
    return f"turin-dense:sockets=2,cores={cpus // 4}"


# ---- Two events on two CPUs


def likwid_contender(machine):
    # LIKWID 5.2 can miss the end of a short workload and sleep for 30 s. Such runs are cut short, and left out.
    command = machine.likwid_command("-f", "-C", "0,1", "-g", LIKWID_EVENTS, "/bin/true")
    return Contender(machine.run, ["timeout", "--signal=KILL", "1.5", *command], 1, may_fail=True)


def window_accesses(machine):
    """Between the first read of a counter with all of them running and the last, both left out."""
    machine.simctl("clear-log")
    machine.run([*SHIPPED[:-1], harness.SIMCTL, "mark"], status=0)
    log = machine.log()
    mark = [access.op for access in log].index("M")
    set_up = max(index for index in range(mark) if log[index].op == "W")
    counters = range(0xC0010201, 0xC001020C, 2)
    reads = [index for index in range(set_up, len(log)) if log[index].op == "R" and log[index].address in counters]
    return sum(access.op != "M" for access in log[reads[0] + 1:reads[-1]])


def accesses_while_running(machine):
    machine.simctl("clear-log")
    machine.run([*SHIPPED[:-1], harness.SIMCTL, "mark", "sleep 1s", "mark"], status=0)
    return len(machine.between_marks())


def wake_ups_while_running(machine):
    """By the kernel's count of msrstat's context switches."""
    look = "grep ctxt_switches /proc/$PPID/status"
    result = machine.run([*SHIPPED[:-1], "sh", "-c", f"sleep 0.2; {look}; sleep 1; {look}"], status=0)
    switches = [int(number) for number in re.findall(r"\d+", result.stdout)]
    return sum(switches[2:]) - sum(switches[:2])


def ratio_row(what, race, name, other):
    low, middle, high = race.ratios(name, other)
    text = (lambda ratio: f"1/{1 / ratio:.0f}") if middle < 0.1 else (lambda ratio: f"{ratio:.3g}")
    return [what, f"{text(middle)} ({text(low)} to {text(high)})"]


def small(folder):
    harness.need("perf", "likwid-perfctr")
    with mounted.Machine(LIKWID_MODEL, exact=False) as ours, mounted.Machine(LIKWID_MODEL, exact=False) as theirs:
        contenders = {
            "`/bin/true` alone": Contender(harness.run, ["/bin/true"], 20),
            "skeleton": Contender(ours.run, [harness.BUILD / "skeleton"], 20),
            "msrstat": Contender(ours.run, SHIPPED, 20),
            "`perf stat`": Contender(harness.run, PERF, 10),
            "`msrstat-sim`": Contender(in_memory(LIKWID_MODEL), SIMULATED, 20),
            "LIKWID": likwid_contender(theirs),
        }
        race = Race(contenders, 21, folder)
        harness.require(len(race.runs("LIKWID")) > 1, "LIKWID stalled or failed in nearly every run")
        table(["command", "median, ms", "fastest, ms", "runs"],
              *([name, f"{race.ms(name):.1f}", f"{1000 * min(race.runs(name)):.1f}", len(race.runs(name))]
                for name in contenders))
        table(["", "measured (quartiles)"],
              ratio_row("wall time, msrstat / `perf stat`", race, "msrstat", "`perf stat`"),
              ratio_row("wall time, msrstat / LIKWID", race, "msrstat", "LIKWID"),
              ratio_row("wall time, skeleton / `perf stat`", race, "skeleton", "`perf stat`"),
              ratio_row("wall time, skeleton / LIKWID", race, "skeleton", "LIKWID"),
              ratio_row("wall time, `msrstat-sim` / `perf stat`", race, "`msrstat-sim`", "`perf stat`"),
              ["register accesses between the first read and the last", window_accesses(ours)],
              ["accesses while a 1 s workload runs", accesses_while_running(ours)],
              ["wake-ups while it runs", wake_ups_while_running(ours)],
              ["system calls", sum(footprint.own_system_calls(ours, SHIPPED).values())],
              ["peak memory, kB", footprint.peak_kilobytes(ours, SHIPPED)])


def model_row(model):
    with mounted.Machine(model) as machine:
        kilobytes = footprint.peak_kilobytes(machine, SHIPPED)
        counts = machine.counts()
        calls = sum(footprint.own_system_calls(machine, SHIPPED).values())
        return [f"`{model}`", counts["reads"] + counts["writes"], calls, kilobytes]


def models(_):
    table(["model", "register accesses", "system calls", "peak memory, kB"],
          *map(model_row, ("opteron-6172", "interlagos", "genoa", "nehalem", "sandybridge-ep", "skylake-sp",
                           "sapphirerapids", "alderlake")))


# ---- Large machines


def scaling(folder):
    sizes = (64, 192, 384, 768)
    everything = ["run", "-a", *EVENTS, "--", "/bin/true"]
    race = Race({**{("all", cpus): Contender(in_memory(turin(cpus)), [harness.MSRSTAT_SIM, *everything], 3)
                    for cpus in sizes},
                 **{("two", cpus): Contender(in_memory(turin(cpus)), SIMULATED, 20) for cpus in sizes}}, 7, folder)

    def row(cpus):
        with mounted.Machine(turin(cpus)) as machine:
            kilobytes = footprint.peak_kilobytes(machine, [harness.MSRSTAT, *everything])
            calls = sum(footprint.own_system_calls(machine, SHIPPED).values())
        ms = race.ms(("all", cpus))
        return [cpus, f"{ms:.0f}", f"{1000 * ms / cpus:.0f}", kilobytes, f"{race.ms(('two', cpus)):.1f}", calls]

    table(["CPUs", "all CPUs: ms", "µs a CPU", "peak memory, kB", "two CPUs: ms", "system calls"], *map(row, sizes))


def reading(_):
    ways = {"remote": "one thread, remote reads", "io_uring": "io_uring", "threads": "a thread on each CPU"}

    def figures(cpus, samples, loads):
        steps = {(way, load): f"read_cpus {way} 4 {samples} {load}" for load in loads for way in ways}
        results = guest.boot({"load": "load_drivers", **steps}, smp=str(cpus), parallel=True,
                             programs=[harness.BUILD / "read_cpus"])
        return {step: results[step].expect(0).stdout.split() for step in steps}

    one, many = figures(2, 100, ["idle", "busy"]), figures(17, 10, ["idle"])
    table(["way", "interrupts: 1 idle CPU", "1 busy CPU", "each of 16 idle CPUs",
           "µs a sample: 1 idle CPU", "1 busy CPU"],
          *([title, one[way, "idle"][0], one[way, "busy"][0], many[way, "idle"][0], int(one[way, "idle"][1]),
             int(one[way, "busy"][1])] for way, title in ways.items()))


# ---- Regions


def pair_row(title, machine, marks, command, pairs):
    """Both figures are differences between a run of many pairs and a run of one."""
    race = Race({count: Contender(machine.run, [*command, marks, f"pairs={count}"], 1) for count in (1, pairs + 1)}, 5,
                machine.folder)

    def calls(count):
        traced = machine.run([*command, "strace", marks, f"pairs={count}"], status=0)
        return len(re.findall(r"^\w+\(", traced.stderr, re.MULTILINE))

    return [title, f"{(calls(101) - calls(1)) / 100:.1f}", round(1e6 * (race.ms(pairs + 1) - race.ms(1)) / pairs)]


def regions(_):
    with mounted.Machine(LIKWID_MODEL, exact=False) as machine:
        machine.folder.chmod(0o755)
        machine.env.update(SUDO_UID="65534", SUDO_GID="65534")
        marks = shutil.copy(harness.workload_program("marks"), machine.folder)
        run = [harness.MSRSTAT, "run", "-C", "0"]
        too_many = ["--multiplex", "--rotate", "1h", "-e", ",".join(f"r{code:x}" for code in range(0xC0, 0xC7))]
        table(["a begin and an end", "system calls in the workload", "ns"],
              pair_row("outside msrstat", machine, marks, [], 10**7),
              pair_row("calls and time only: RDPMC's path, less the instruction", machine, marks,
                       [*run, *too_many, "--"], 10**6),
              pair_row("the thread reads its CPU's device", machine, marks, [*run, *EVENTS, "--"], 2000),
              pair_row("msrstat reads for it", machine, marks, [*run, *EVENTS, "--as-caller", "--"], 2000))


# ---- Jobs


def ranks(_):
    costs = {count: (rotation_microseconds(count), rotation_microseconds(count, apart=True)) for count in (1, 19, 192)}
    table(["ranks", "µs a rotation", "against one rank", "against as many that never meet"],
          *([count, round(cost), f"{cost / costs[1][0]:.2f}", f"{cost / apart:.2f}"]
            for count, (cost, apart) in costs.items()))


def merging(folder):
    """Real results of eight ranks that count 4 CPUs each, copied to 125 hosts."""
    files = []
    for local in range(8):
        path = folder / "rank.json"
        in_memory("genoa")([harness.MSRSTAT_SIM, "run", "-C", f"{4 * local}-{4 * local + 3}", "-g", "ipc,branch",
                            "-o", path, "--", "/bin/true"], status=0)
        result = json.loads(path.read_text())
        for host in range(125):
            result["origins"][0].update(host=f"node{host}", rank=8 * host + local)
            files.append(folder / f"{host}-{local}.json")
            files[-1].write_text(json.dumps(result))
    commands = {count: [harness.MSRSTAT, "report", *(path.name for path in files[:count])] for count in (250, 1000)}
    with harness.Machine("genoa") as machine:
        def run(argv, **options):
            return machine.run(argv, cwd=folder, **options)

        race = Race({count: Contender(run, argv, 1) for count, argv in commands.items()}, 5, folder)
    table(["results", "MB of JSON", "seconds"],
          *([count, f"{sum(path.stat().st_size for path in files[:count]) / 1e6:.1f}", f"{race.ms(count) / 1000:.2f}"]
            for count in commands))


def timelines(folder):
    table(*timeline_rows(folder))
    shares = sorted(share_of_one_cpu(turin(384)) for _ in range(5))
    table(["`top` on 384 CPUs", "share of one CPU: median", "least", "most"],
          ["at 1 Hz", *(f"{share:.2%}" for share in (shares[2], shares[0], shares[-1]))])


PARTS = {part.__name__: part for part in (small, models, scaling, timelines, reading, regions, ranks, merging)}


def describe_host():
    cpu = re.search(r"model name\s*: (.*)", pathlib.Path("/proc/cpuinfo").read_text())
    print(f"{cpu[1] if cpu else os.uname().machine}, {os.cpu_count()} CPUs, Linux {os.uname().release}; "
          f"load average {os.getloadavg()[0]:.1f}. Registers are simulated.\n")


def main(names):
    if not set(names) <= set(PARTS):
        sys.exit(f"bench: the parts are {' '.join(PARTS)}")
    describe_host()
    skipped = 0
    for name in names or PARTS:
        print(f"{name}:\n", flush=True)
        try:
            harness.need("hyperfine")
            harness.require({0, 1} <= os.sched_getaffinity(0), "needs CPUs 0 and 1")
            with tempfile.TemporaryDirectory(prefix="msrstat-bench.") as folder:
                PARTS[name](pathlib.Path(folder))
        except unittest.SkipTest as reason:
            print(f"Not measured: {reason}.\n")
            skipped += 1
    return 1 if skipped else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
