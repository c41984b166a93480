"""Code regions, as the launcher counts them. tests/peers/test_region_reads.py covers threads that read for themselves."""

import os
import shutil

from tests.e2e import harness

MARKS = harness.workload_program("marks")
HEADER_FOLDER = harness.ROOT / "cli" / "marker"
CHANNEL = "DRAM_READS_LOCAL_CHANNEL_0"


def retire(count, cpu="2"):
    return f"sh={harness.SIMCTL} inject cpu:{cpu} 0xc0 {count}"


def simctl(command):
    return f"sh={harness.SIMCTL} {command}"


class Regions(harness.TestCase):
    def count(self, *script, options=("-C", "2", "-e", "instructions"), status=0):
        self.box = self.machine("genoa:clock=manual")
        return self.box.count(*options, "--", MARKS, *script, status=status)

    def assert_invalid(self, counts, region, note):
        row = counts.row("instructions", region=region)
        self.assertEqual(row["value"], "")
        self.assertIn(note, row["notes"].split())

    def test_nested_regions_get_their_calls_time_counts_and_metrics(self):
        inner = ["begin=inner", retire(100), simctl("inject cpu:2 0x76 50 advance 1s"), "end=inner"]
        counts = self.count(retire(1), "begin=outer", retire(10), *inner, *inner, simctl("advance 3s"), "end=outer",
                            retire(1000), options=["-C", "2", "-e", "instructions", "--metric", "i=instructions/cycles"])
        self.assertEqual([counts.value("instructions", region=name) for name in ("", "outer", "outer/inner")],
                         [1211, 210, 200])
        self.assertEqual([counts.value("calls", region=name) for name in ("outer", "outer/inner")], [1, 2])
        self.assertEqual(float(counts.row("instructions", region="outer")["seconds"]), 5)
        self.assertEqual(counts.value("i", region="outer/inner"), 2)
        self.box.assert_as_found()

    def test_regions_may_overlap_recurse_and_be_reset(self):
        counts = self.count("begin=a", retire(5000), "end=a", "reset=a", "begin=a", retire(1), "begin=a", retire(2),
                            "end=a", "begin=b", retire(10), "end=a", retire(100), "end=b")
        self.assertEqual([counts.value("instructions", region=name) for name in ("a", "a/b")], [13, 110])
        self.assertEqual(counts.value("calls", region="a"), 1)

    def test_a_shared_unit_counts_once_while_two_threads_are_inside(self):
        # One thread makes the traffic, once both are inside; the other stays until it has.
        meet = ("sh=if mkdir first 2>/dev/null; then until test -d made; do sleep 0.01; done; "
                f"else {harness.SIMCTL} inject df:0 0x1f/0x7fe 64 inject cpu:2-3 0xc0 7; mkdir made; fi")
        counts = self.count("thread", "begin=work", meet, "end=work",
                            options=["-C", "2-3", "--pin-threads", "-A", "-e", f"instructions,{CHANNEL}"])
        self.assertEqual(counts.value(CHANNEL, region="work"), 64)
        self.assertEqual([counts.value("instructions", region="work", scope=cpu) for cpu in ("cpu2", "cpu3")], [7, 7])

    def test_marks_work_with_every_descriptor_closed_and_in_forked_children(self):
        counts = self.count("close-all", "fork", "begin=a", retire(4), "end=a")
        self.assertEqual((counts.value("instructions", region="a"), counts.value("calls", region="a")), (8, 2))

    def test_the_program_may_close_the_marks_descriptors_and_reuse_their_numbers(self):
        counts = self.count("begin=a", retire(4), "close-all", "open-files", "end=a")
        self.assertEqual(counts.value("instructions", region="a"), 4)

    def test_on_the_model_a_thread_is_where_it_has_put_itself_as_openmps_do(self):
        harness.require({0, 1} <= os.sched_getaffinity(0), "needs CPUs 0 and 1")
        counts = self.count("cpu=1", "begin=a", retire(4, "1"), "end=a", options=["-C", "0-1", "-e", "instructions"])
        self.assertEqual((counts.value("instructions", region="a"), counts.codes("instructions", region="a")),
                         (4, {"simulated"}))

    def test_rdpmc_works_where_the_kernels_switch_has_only_two_states(self):
        for found in 0, 1:
            machine = self.machine(f"genoa:rdpmc-switch=boolean,rdpmc={found}")
            changed = machine.count("-C", "2", "--rdpmc", workload=["dump"]).result.stdout
            self.assertEqual("setting rdpmc 0x0 0x1" in changed, found == 0)
            machine.assert_as_found()

    def test_repeats_keep_regions_apart(self):
        counts = self.count("begin=a", retire(4), "end=a", options=["-C", "2", "-e", "instructions", "-r", "2"])
        self.assertEqual([counts.value("instructions", region="a", repeat=n) for n in (1, 2, "mean")], [4, 4, 4])

    def test_a_region_that_began_within_the_delay_says_that_it_keeps_that_part(self):
        region, wait = ["begin=a", retire(4), "end=a"], simctl("advance 2s")
        for script, total in (([*region, wait], 0), ([wait, *region], 4)):
            counts = self.count(*script, options=["-C", "2", "-e", "instructions", "--delay", "1s"])
            self.assertEqual([counts.value("instructions", region=name) for name in ("", "a")], [total, 4])
            self.assertEqual("region-before-delay" in counts.row("instructions", region="a")["notes"], total == 0)

    def test_a_short_region_late_in_a_run_has_its_own_top_down_shares(self):
        def work(slots, retiring):
            return simctl(f"inject cpu:2 0/4 {slots} inject cpu:2 0/0x80 {retiring} inject cpu:2 0/0x83 {slots - retiring}")

        machine = self.machine("icelake-sp")
        counts = machine.count("-C", "2", "-e", "slots,topdown-retiring,topdown-be-bound", "--", MARKS,
                               work(255_000_000, 51_000_000), "begin=a", work(2550, 2040), "end=a")
        self.assertEqual([row["value"] for row in counts.rows(region="a")], ["1", "2550", "2040", "510"])
        self.assertEqual(counts.value("topdown-retiring", region=""), 51_002_040)
        machine.assert_as_found()

    def test_energy_over_calls_of_a_few_milliseconds_is_said_to_be_coarse(self):
        short = ["begin=short", simctl("advance 15ms"), "end=short"]
        counts = self.count(simctl("flow cpu:2 joules=0xc001029b 100"), *short, *short,
                            options=["-C", "2", "--metric", "watts={power/energy-pkg/}/time"])
        self.assertEqual(["energy-coarse" in counts.row("watts", region=name)["notes"] for name in ("", "short")],
                         [False, True])

    def test_a_region_left_open_has_no_number(self):
        counts = self.count("begin=good", retire(3), "end=good", "begin=bad", retire(4), status=125)
        self.assert_invalid(counts, "bad", "region-left-open")
        self.assertEqual(counts.value("instructions", region="good"), 3)

    def test_a_disturbed_counter_spoils_its_regions_too(self):
        counts = self.count("begin=a", retire(3), simctl("poke cpu:2 0xc0000301 0"), "end=a", status=125)
        self.assertEqual(counts.status("instructions", region="a"), "disturbed")

    def test_marks_that_are_ignored_are_reported(self):
        deep = [f"begin={n}" for n in range(40)] + [f"end={n}" for n in reversed(range(40))]
        many = [f"{mark}={n}" for n in range(600) for mark in ("begin", "end")]
        for script, message in [(["end=never"], "had not begun"), (deep, "32 deep"), (many, "first 512"),
                                (["begin=" + "n" * 112, "end=" + "n" * 112], "111 bytes")]:
            with self.subTest(message):
                result = self.machine().msrstat("run", "-C", "2", "-e", "instructions", "--", MARKS, *script, status=0)
                self.assertIn(message, result.stderr)
                self.assertEqual("had not begun" in result.stderr, message == "had not begun")

    def test_a_name_stays_text(self):
        name = "=1+1\x1b[2J"
        result = self.machine().msrstat("run", "-C", "2", "--", MARKS, f"begin={name}", f"end={name}", status=0)
        self.assertIn("=1+1", result.stderr)
        self.assertNotIn("\x1b", result.stderr)
        self.assertFalse([row for row in self.count(f"begin={name}", f"end={name}") if row["region"].startswith("=")])

    def test_nonsense_in_the_shared_memory_harms_neither_the_totals_nor_the_registers(self):
        for seed in range(3):
            counts = self.count(retire(42), f"scribble={seed}", status=125)
            self.assertEqual(counts.value("instructions", region=""), 42)
            self.assertEqual({row["value"] for row in counts.rows("instructions") if row["region"]} - {"", "0"}, set())
            self.box.assert_as_found()

    def test_a_workload_without_privileges_has_regions_too(self):
        harness.need("root")
        machine = self.machine()
        machine.folder.chmod(0o755)
        counts = machine.count("-C", "2", "--as-caller", "--", shutil.copy(MARKS, machine.folder), "pairs=5",
                               env={"SUDO_UID": "65534", "SUDO_GID": "65534"})
        self.assertEqual(counts.value("calls", region="pair"), 5)


class Header(harness.TestCase):
    MAIN = """#include "msrstat.h"
#include <errno.h>
void finish(void);
int main(void)
{
    double seconds = -1, events[1];
    int calls = -1, event_count = 1;
    errno = EDOM;
    LIKWID_MARKER_INIT;
    LIKWID_MARKER_THREADINIT;
    LIKWID_MARKER_REGISTER("both");
    LIKWID_MARKER_START("both");
    finish();
    LIKWID_MARKER_GET("both", &event_count, events, &seconds, &calls);
    LIKWID_MARKER_CLOSE;
    return errno == EDOM && seconds >= 0 ? calls : 99;
}
"""
    OTHER = '#include "msrstat.h"\nvoid finish(void);\nvoid finish(void) { msrstat_end("both"); }\n'

    def test_it_builds_strictly_as_c_and_cxx_with_nothing_to_link_and_does_nothing_outside_msrstat(self):
        harness.need("c++")
        machine = self.machine()
        (machine.folder / "main.c").write_text(self.MAIN)
        (machine.folder / "other.c").write_text(self.OTHER)
        for compiler, calls in [("cc -std=c99 -Wconversion", 1), ("cc -std=gnu11 -O2 -static", 1),
                                ("c++ -x c++ -std=c++11 -Wold-style-cast", 1), ("cc -DMSRSTAT_DISABLE", 0)]:
            with self.subTest(compiler):
                machine.run([*compiler.split(), "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror",
                             f"-I{HEADER_FOLDER}", "main.c", "other.c"], status=0)
                machine.run(["./a.out"], status=0)
                machine.run(["./a.out"], env={"MSRSTAT_REGIONS_1": str(2**31 - 1 - os.getpid())}, status=0)
                counts = machine.count("-C", "2", "--", "./a.out", status=calls)
                self.assertEqual([row["value"] for row in counts.rows("calls", region="both")], ["1"] * calls)
