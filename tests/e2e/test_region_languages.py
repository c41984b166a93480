"""Regions from Fortran, Python and programs written for LIKWID; what a program can ask about them; values per call."""

import math
import os
import shutil
import sys

from tests.e2e import harness

SOURCES = harness.ROOT / "cli" / "marker"
LIBRARY = harness.BUILD / "marks"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
EVENTS = ["-C", "2", "-e", "instructions,cycles"]
CHANNEL = "DRAM_READS_LOCAL_CHANNEL_0"
WORK = f"{harness.SIMCTL} inject cpu:2 0xc0 5000000000 inject cpu:2 0x76 70 inject df:0 0x1f/0x7fe 64"


class Case(harness.TestCase):
    def setUp(self):
        self.box = self.machine("genoa:clock=manual")

    def assert_region(self, counts, region, calls, works):
        self.assertEqual([counts.value(name, region=region) for name in ("calls", "instructions", "cycles")],
                         [calls, works * 5_000_000_000, works * 70])

    def printed(self, counts):
        return [float(word) for word in counts.result.stdout.split()]


class Python(Case):
    PRELUDE = f"import msrstat, os, sys\ndef work(command={WORK!r}): assert os.system(command) == 0\n"

    def command(self, program):
        return ["env", f"PYTHONPATH={LIBRARY}", sys.executable, "-B", "-c", self.PRELUDE + program]

    def count(self, program, options=EVENTS, status=0):
        return self.box.count(*options, "--", *self.command(program), status=status)

    def test_blocks_and_functions_nest_and_end_on_an_exception(self):
        counts = self.count("""
@msrstat.region
def bare(value):
    work()
    return value

@msrstat.region("größe")
def named():
    work()
    raise KeyError

work()
with msrstat.region("outer"):
    assert (bare(1), bare(value=2), bare.__name__) == (1, 2, "bare")
try:
    named()
    sys.exit(1)
except KeyError:
    work()
""")
        self.assert_region(counts, "outer", 1, 2)
        self.assert_region(counts, "outer/bare", 2, 2)
        self.assert_region(counts, "größe", 1, 1)

    def test_outside_msrstat_nothing_is_counted_and_misuse_is_still_refused(self):
        for program, message in [("with msrstat.region('a'): pass\nsys.exit(str(msrstat.get('a')))", "calls=0"),
                                 ("msrstat.region(3)", "must be a str"), ("msrstat.begin('a\\0b')", "null character"),
                                 ("@msrstat.region\ndef f(): yield", "before its body runs"),
                                 ("@msrstat.region('a')\nasync def f(): pass", "before its body runs")]:
            self.assertIn(message, self.box.run(self.command(program), status=1).stderr)

    def test_get_adds_up_a_name_wherever_it_is_nested_and_forgets_what_was_reset(self):
        counts = self.count("""
step = msrstat.region("step")(work)
step()
msrstat.reset("step")
step()
with msrstat.region("outer"):
    step()
work()
assert msrstat.get("never") == (0, 0, [])
calls, seconds, events = msrstat.get("step")
assert seconds > 0
print(calls, *events)
""", options=["-C", "2", "-e", f"cycles,{CHANNEL},instructions"])
        self.assertEqual(self.printed(counts), [2, 140, 128, 10_000_000_000])
        self.assertEqual({row["region"] for row in counts}, {"", "step", "outer", "outer/step"})

    def test_get_gives_no_number_for_an_open_region_or_a_disturbed_counter(self):
        for inside, status in [("print(*msrstat.get('a').events)", 0),
                               (f"work('{harness.SIMCTL} poke cpu:2 0xc0000301 0')", 125)]:
            self.setUp()
            counts = self.count(f"with msrstat.region('a'):\n work()\n {inside}\nprint(*msrstat.get('a').events)",
                                options=["-C", "2", "-e", "instructions"], status=status)
            self.assertTrue(math.isnan(self.printed(counts)[0]), counts.result.stdout)

    def test_get_gives_energy_in_joules(self):
        counts = self.count(f"""
with msrstat.region("a"):
    work("{harness.SIMCTL} flow cpu:2 joules=0xc001029b 100 advance 2s")
print(*msrstat.get("a").events)
""", options=["-C", "2", "-e", "power/energy-pkg/"])
        self.assertAlmostEqual(self.printed(counts)[0], 200, places=2)


class Fortran(Case):
    PROGRAM = """
program marked
    use MODULE
    implicit none
    character(20) :: padded = "inner"
    character(4096) :: work
    double precision :: events(3), seconds
    integer :: i, calls, event_count = 3

    call get_command_argument(1, work)
    FIRST
    call BEGIN("outer")
    do i = 1, 3
        call BEGIN(padded)
        call execute_command_line(work)
        call END("inner")
        if (i == 1) call RESET("inner")
    end do
    call END("outer")
    call BEGIN(repeat("n", 200))
    call END(repeat("n", 200))
    call GET(padded, event_count, events, seconds, calls)
    print *, calls, events(:event_count)
end program
"""

    def check(self, **words):
        harness.need("gfortran")
        program = self.PROGRAM
        for word, replacement in words.items():
            program = program.replace(word, replacement)
        (self.box.folder / "marked.f90").write_text(program)
        self.box.run(["gfortran", "-std=f2008", "-fcheck=all", *STRICT, SOURCES / "languages/msrstat.f90",
                      SOURCES / "likwid/likwid.f90", "marked.f90", f"-L{LIBRARY}", "-lmsrstat"], status=0)
        self.assertEqual(self.box.run(["./a.out", "true"], status=0).stdout.split(), ["0"])
        counts = self.box.count(*EVENTS, "--", "./a.out", WORK)
        self.assert_region(counts, "outer", 1, 3)
        self.assert_region(counts, "outer/inner", 2, 2)
        self.assertEqual(self.printed(counts), [2, 10_000_000_000, 140])
        self.assertEqual({row["region"] for row in counts}, {"", "outer", "outer/inner"})

    def test_our_module(self):
        self.check(MODULE="msrstat", FIRST="", BEGIN="msrstat_begin", END="msrstat_end", RESET="msrstat_reset",
                   GET="msrstat_get")

    def test_the_module_that_stands_in_for_likwids(self):
        others = ["Init()", "ThreadInit()", "RegisterRegion('outer')", "NextGroup()", "WriteFile('unused')"]
        self.check(MODULE="likwid", FIRST="\n".join(f"call likwid_marker{call}" for call in others),
                   BEGIN="likwid_markerStartRegion", END="likwid_markerStopRegion", RESET="likwid_markerResetRegion",
                   GET="likwid_markerGetRegion")


class Likwid(Case):
    PROGRAM = """
#include <likwid.h>
#include <likwid-marker.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    double events[2] = { -1, -1 }, seconds = -1;
    int room = 1, calls = -1, failed = argc != 2 || likwid_getProcessorId() < 0 || likwid_pinThread(-1);

    likwid_markerInit();
    likwid_markerThreadInit();
    failed |= likwid_markerRegisterRegion("a");
    for (int i = 0; i < 3; i++) {
        failed |= likwid_markerStartRegion("a");
        failed |= system(argv[1]);
        failed |= likwid_markerStopRegion("a");
        failed |= i == 0 && likwid_markerResetRegion("a");
        likwid_markerNextGroup();
    }
    likwid_markerGetRegion("a", &room, events, NULL, NULL);
    printf("%d %f %f ", room, events[0], events[1]);
    room = 2;
    LIKWID_MARKER_GET("a", &room, events, &seconds, &calls);
    printf("%d %f %f %d", room, events[0], events[1], calls);
    LIKWID_MARKER_WRITE_FILE("unused");
    likwid_markerClose();
    return failed;
}
"""

    def build(self, program, *compiler):
        include = self.box.folder / "include"
        shutil.copytree(SOURCES / "likwid", include / "msrstat", dirs_exist_ok=True)
        shutil.copy(SOURCES / "msrstat.h", include)
        self.box.run([*compiler, *STRICT, f"-I{include}/msrstat", "-"], input=program, status=0)

    def test_its_headers_and_functions_build_and_get_keeps_to_the_room_it_is_given(self):
        harness.need("c++")
        for compiler in "cc -xc -std=c99 -O2", "c++ -xc++ -DLIKWID_PERFMON":
            self.build(self.PROGRAM, *compiler.split())
            counts = self.box.count(*EVENTS, "--", "./a.out", WORK)
            self.assert_region(counts, "a", 2, 2)
            self.assertEqual(self.printed(counts), [1, 1e10, -1, 2, 1e10, 140, 2])

    def test_a_thread_can_pin_itself(self):
        self.build("#include <likwid-marker.h>\nint main(void) { return !likwid_pinProcess(CPU) || "
                   "likwid_getProcessorId() != CPU; }\n", "cc", "-xc", f"-DCPU={max(os.sched_getaffinity(0))}")
        self.box.run(["./a.out"], status=0)


class PerCall(Case):
    def report(self, *script, options=()):
        return self.box.msrstat("run", *EVENTS, *options, "--", harness.workload_program("marks"), *script,
                                status=0).stderr

    def test_time_and_counts_are_divided_by_the_calls_and_ratios_are_not(self):
        call = ["begin=step", f"sh={WORK} advance 2s", "end=step"]
        empty = ["begin=step", "end=step"]
        for scope in [], ["-A"]:
            text = self.report(*call, *empty * 3, "begin=once", "end=once",
                               options=[*scope, "--metric", "ratio=instructions/cycles"]).split("Per call:")[1]
            line = next(line for line in text.splitlines() if line.startswith(" step"))
            self.assertEqual([float(word.replace(",", "")) for word in line.split()[1 + len(scope):]],
                             [4, 0.5, 1_250_000_000, 17.5])
            self.assertNotIn(" once ", text)

    def test_single_calls_get_no_second_table(self):
        self.assertNotIn("Per call", self.report("begin=a", "end=a"))
