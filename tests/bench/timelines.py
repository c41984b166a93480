"""What an interval costs to write and to read back, as the difference between a long run and a short one."""

import os
import statistics

from tests.e2e import harness

MODEL = {"MSRSTAT_SIM": "turin-dense:sockets=2,cores=96,clock=eager"}
RUN = [harness.MSRSTAT_SIM, "run", "-a", "-g", "ipc,branch", "-A", "-I", "1000"]
COUNTS = 1536
TURNS = 7
LENGTHS = {"jsonl": 500, "csv": 200, "json": 50}  # intervals; the short runs have a tenth


def cost(argv, folder, **options):
    """Milliseconds of processor time, and peak kilobytes."""
    before = os.times()
    harness.run(["time", "-f", "%M", "-o", folder / "peak", *argv], status=0, **options)
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return 1000 * seconds, int((folder / "peak").read_text())


def an_interval(argv_for, length, folder, **options):
    """Milliseconds for one interval, and the peak kilobytes of the short run and of the long."""
    (short_ms, short_kb), (long_ms, long_kb) = (cost(argv_for(n), folder, **options) for n in (length // 10, length))
    return (long_ms - short_ms) / (length - length // 10), short_kb, long_kb


def perf_interval(folder):
    events = ",".join(["page-faults"] * (COUNTS // os.cpu_count()))
    return an_interval(lambda n: ["perf", "stat", "-a", "-A", "-x,", "-I", "100", "--interval-count", n, "-e", events,
                                  "-o", folder / "perf.csv"], 30, folder)[0]


def turn(form, folder):
    length = LENGTHS[form]
    perf = perf_interval(folder)
    writing = an_interval(lambda n: [*RUN, "--duration", n, "-o", folder / f"{n}.{form}"], length, folder, env=MODEL)[0]
    reading, short_kb, long_kb = an_interval(
        lambda n: [harness.MSRSTAT, "report", "-o", folder / "report.txt", folder / f"{n}.{form}"], length, folder)
    short, long = ((folder / f"{n}.{form}").stat().st_size for n in (length // 10, length))
    return (long - short) // (length - length // 10), writing, writing / perf, reading / writing, short_kb, long_kb


def timeline_rows(folder):
    harness.need("root", "perf", "time")
    yield ["format", "bytes an interval", "ms to write", "against `perf stat`", "`report` against writing",
           "`report`'s kB", "at ten times the length"]
    for form in LENGTHS:
        size, ms, to_perf, to_writing, short_kb, long_kb = map(statistics.median,
                                                               zip(*(turn(form, folder) for _ in range(TURNS))))
        yield [f"`{form}`", size, f"{ms:.1f}", f"{to_perf:.2f}", f"{to_writing:.2f}", short_kb, long_kb]
