"""Other tools' results as people keep them: several runs in a file, quoted, logged, or cut at either end."""

import itertools

from tests.e2e import harness

KEPT = harness.ROOT / "tests/e2e/data/kept"


def report(source, *options, status=0):
    """`source` is the name of a sample, or a file's text."""
    options = options if "--format" in options else ("--format", "csv", *options)
    if "\n" in source:
        return harness.msrstat("report", *options, "-", input=source, status=status)
    return harness.msrstat("report", *options, KEPT / source, status=status)


def perf_text(command, cycles, seconds=1):
    return (f" Performance counter stats for '{command}':\n\n     {cycles:,}      cycles\n\n"
            f"       {seconds}.000000000 seconds time elapsed\n\n")


def likwid_text(cycles, cpu="Intel Skylake", clock="3.40"):
    return (f"CPU name:\t{cpu} CPU\nCPU type:\t{cpu} processor\nCPU clock:\t{clock} GHz\nRegion dot, Group 1: CLOCK\n"
            "| Region Info | HWThread 1 |\n| RDTSC Runtime [s] | 2.000000 |\n| call count | 1 |\n\n"
            f"| Event | Counter | HWThread 1 |\n| CPU_CLK_UNHALTED_CORE | FIXC1 | {cycles} |\n")


def by_region(counts, name="cycles"):
    return {row["region"]: int(row["value"]) for row in counts.rows(name) if not row["time"]}


class SeveralRuns(harness.TestCase):
    def saved(self, text, name="runs.txt"):
        path = self.folder() / name
        path.write_text(text)
        return str(path)

    def test_runs_of_two_commands_stay_apart_and_are_labelled(self):
        self.assertEqual(by_region(report("perf-two-commands.txt", "-A").csv()),
                         {"run 1: ./sort quick": 2410552190, "run 2: ./sort heap": 5922016733})
        self.assertRegex(harness.msrstat("report", KEPT / "perf-two-commands.txt", status=0).stdout,
                         r"(?s)\n run 1: ./sort quick, 0.803114209 seconds:.*2,410,552,190.*run 2: .*runs-apart")

    def test_text_between_runs_of_one_command_keeps_them_apart(self):
        self.assertEqual(by_region(report("perf-before-after.txt").csv()),
                         {"run 1: ./solver (Before:)": 8000000000, "run 2: ./solver (After:)": 4000000000})

    def test_compare_takes_two_runs_of_one_file_and_asks_which(self):
        path = KEPT / "perf-before-after.txt"
        rows = harness.msrstat("compare", "--format", "csv", f"{path}#1", f"{path}#2", status=1).csv()
        self.assertEqual([(row["a_value"], row["b_value"], float(row["ratio"]))
                          for row in rows if row["a"] == "cycles"],
                         [("8000000000", "4000000000", 0.5)])
        self.assertRegex(harness.unwrapped(harness.msrstat("compare", path, f"{path}#1", status=2).stderr),
                         r"holds 2 runs \(run 1: ./solver.*#2")

    def test_a_run_without_a_time_does_not_take_that_of_the_next(self):
        counts = report("perf-two-runs-no-banner.txt", "--metric", "rate=cycles/time").csv()
        self.assertEqual([(row["value"], float(row["seconds"])) for row in counts.rows("cycles")],
                         [("9000000000", 0), ("3000000000", 1)])
        self.assertEqual([row["status"] for row in counts.rows("rate")], ["unavailable", "ok"])

    def test_a_pick_has_nothing_of_the_other_runs(self):
        path = self.saved(perf_text("CPU(s) 2", 10).replace("cycles", "branches") + perf_text("./b", 20, 2))
        result = harness.msrstat("report", "--format", "json", path + "#2", status=0)
        self.assertNotIn("branches", result.stdout)
        self.assertEqual(result.json()["origins"][0]["command"], "./b")
        self.assertEqual(report(result.stdout, "--metric", "r=cycles/time").csv().value("r"), 10)

    def test_a_range_is_taken_as_repeats_and_a_missing_run_is_refused(self):
        path = self.saved("".join(perf_text(f"./app {n}", n) for n in (10, 20, 60)))
        for pick, mean in ("1-2", 15), ("2-3", 40), ("all", 30):
            self.assertEqual(report(f"{path}#{pick}").csv().value("cycles", repeat="mean"), mean)
        for pick in "0", "4", "2-4":
            self.assertIn("holds 3 runs, and has no run", harness.unwrapped(report(f"{path}#{pick}", status=2).stderr))

    def test_repeats_of_one_command_say_so_and_can_be_picked(self):
        path = self.saved(perf_text("./app", 10) + perf_text("./app", 20))
        self.assertIn("several-runs", report(path).csv().codes("cycles", repeat="mean"))
        self.assertEqual(report(path + "#2").csv().value("cycles"), 20)

    def test_a_file_may_have_the_mark_in_its_name_and_a_pick_is_never_overwritten(self):
        self.assertEqual(report(self.saved(perf_text("./app", 10), "try#2")).csv().value("cycles"), 10)
        path = self.saved(perf_text("./app", 10))
        self.assertIn("one of the files to be read",
                      harness.unwrapped(report(path + "#1", "-o", path, status=2).stderr))

    def test_rows_that_all_come_again_are_another_run_but_a_shared_leader_is_not(self):
        def rows(*events):
            return "".join(f"{n},,{event},9,100.00,,\n" for n, event in enumerate(events, 1))

        self.assertEqual(by_region(report(rows(*["cycles", "branches"] * 3)).csv()),
                         {"run 1": 1, "run 2": 3, "run 3": 5})
        self.assertEqual([row["name"] for row in report(rows("cycles", "branches", "cycles", "faults")).csv()],
                         ["cycles", "branches", "cycles #2", "faults"])

    def test_timelines_stay_apart(self):
        counts = report("".join(f"{t}.000000000,{n},,cycles,9,100.00,,\n" for n in (1, 50) for t in (1, 2))).csv()
        self.assertEqual(by_region(counts), {"run 1": 2, "run 2": 100})
        self.assertEqual(counts.value("cycles", region="run 2", time="1.000000000"), 50)

    def test_a_page_draws_a_curve_for_each_run(self):
        text = "".join(f"{t}.000000000,{n},,cycles,9,100.00,,\n" for n in (1, 50) for t in (1, 2))
        self.assertRegex(report(text, "--format", "html").stdout, r"(?s)</span> run 1</small>.*</span> run 2</small>")

    def test_a_run_that_was_pasted_without_its_banner_is_not_lost(self):
        text = perf_text("./a", 5) + "perf stat -e ld_dep_stall ./b\n      700      ld_dep_stall\n"
        self.assertEqual(by_region(report(text).csv(), "ld_dep_stall"), {"run 2: perf stat -e ld_dep_stall ./b": 700})

    def test_likwids_runs_stay_apart_each_with_its_own_machine(self):
        path = self.saved("N=1\n" + likwid_text(10) + "N=2\n" + likwid_text(20, "Intel Icelake", "2.00"))
        counts = report(path, "--metric", "hz=tsc_hz").csv()
        self.assertEqual(by_region(counts, "CPU_CLK_UNHALTED_CORE:FIXC1"),
                         {"run 1: N=1, region dot": 10, "run 2: N=2, region dot": 20})
        self.assertEqual({row["status"] for row in counts.rows("hz")}, {"unavailable"})
        for pick, hz in (1, 3.4e9), (2, 2e9):
            self.assertEqual(report(f"{path}#{pick}", "--metric", "hz=tsc_hz").csv().value("hz", region="dot"), hz)

    def test_the_interleaved_lines_of_two_ranks_are_two_runs(self):
        for prefix in "{}: ", "[1,{}]<stderr>:":
            ranks = [[prefix.format(rank) + line + "\n" for line in perf_text("./app", cycles).splitlines()]
                     for rank, cycles in ((1, 70), (0, 5))]
            path = self.saved("".join(itertools.chain(*zip(*ranks))))
            self.assertEqual(by_region(report(path).csv()), {"run 1: ./app (rank 0)": 5, "run 2: ./app (rank 1)": 70})
            self.assertEqual(report(path + "#2").csv().value("cycles"), 70)


class Margins(harness.TestCase):
    MARGINS = ["> {line}", "> > {line}", " 7: {line}", "Dec {day:2} 23:59:{n:02} node7 perf[{n}]: {line}", "# {line}",
               "2024-05-01T10:00:{n:02}.{n}234Z {line}", "[{n:5}.120000] {line}", "bench_1  | {line}",
               "10:00:{n:02} INFO {line}", "\x1b[1;32m{line}\x1b[0m"]

    def test_a_quoted_mail_is_read(self):
        counts = report("perf-quoted.txt").csv()
        self.assertEqual((counts.value("cycles"), counts.value("branch-misses")), (1730224918, 4118306))

    def test_every_layout_gives_the_same_under_every_margin(self):
        names = ["perf-default.txt", "perf-comma.csv", "perf-interval.txt", "perf-json-percpu-interval.jsonl",
                 "likwid-2socket.csv", "likwid-genoa-table.txt"]
        for path in [harness.SAMPLES / name for name in names] + [KEPT / "turbostat.txt", KEPT / "likwid-timeline.txt",
                                                                  KEPT / "pcm.csv"]:
            text = path.read_text()
            clean = report(text, "-A").stdout
            for margin in self.MARGINS:
                with self.subTest(name=path.name, margin=margin):
                    self.assertEqual(report("".join(margin.format(line=line, n=n % 60, day=9 + n // 4) + "\n"
                                                    for n, line in enumerate(text.splitlines())), "-A").stdout, clean)
            self.assertEqual(report(f"```console\n{text}```\n", "-A").stdout, clean)

    def test_no_break_spaces_from_a_web_page_are_blanks(self):
        text = (KEPT / "perf-two-commands.txt").read_text()
        self.assertEqual(report(text.replace(" ", "\u00a0")).stdout, report(text).stdout)

    def test_the_names_in_msrstats_own_csv_are_left_alone(self):
        stored = report("likwid-short-region.csv").stdout.replace("dot", "a\u00a0```b")
        self.assertEqual({row["region"] for row in report(stored).csv()}, {"a\u00a0```b"})

    def test_a_table_of_mpstat_is_other_text(self):
        text = perf_text("./app", 5) + "  CPU  TIMER/s   NET_TX/s  RCU/s\n    0   250.00       0.00   2.50\n"
        self.assertEqual([row["name"] for row in report(text).csv()], ["cycles"])

    def test_a_profile_below_the_counts_is_other_text(self):
        self.assertEqual([(row["value"], row["notes"]) for row in report("perf-beside-profile.txt").csv()],
                         [("6204118550", "cut-off"), ("7915002361", "cut-off")])

    def test_another_tools_file_is_named(self):
        for text, tool in [("# Samples: 4K of event 'cycles'\n  31.20%  app  [.] main\n", "perf report"),
                           ("Skt,PCIRdCur,RFO,CRd\n0,1,2,3\n", "pcm-pcie"),
                           ('{"context": {}, "benchmarks": []}\n', "Google Benchmark"),
                           (harness.msrstat("report", KEPT / "perf-quoted.txt").stdout, "own rounded text")]:
            self.assertIn(tool, harness.unwrapped(report(text, status=2).stderr))


class Times(harness.TestCase):
    def test_a_partial_last_interval_is_left_out_of_the_totals(self):
        counts = report("perf-last-interval-partial.csv", "--metric", "r=instructions/time").csv()
        self.assertEqual(counts.value("r", time=""), 4.5e9)
        self.assertEqual(counts.value("cycles", time=""), 3e9)
        self.assertIn("cut-off", counts.codes("r", time=""))

    def test_the_tail_of_a_timeline_does_not_begin_at_zero(self):
        rows = [f"{t}.000000000,500,,{event},9,100.00,,\n" for t in (100, 101, 102) for event in ("cycles", "faults")]
        for first in 0, 1:
            counts = report("".join(rows[first:]), "--metric", "r=faults/time", "--metric", "q=faults/cycles").csv()
            self.assertEqual({float(row["value"]) for row in counts.rows("r")}, {500})
            self.assertEqual(counts.value("q", time=""), 1)

    def test_a_regions_time_is_the_finer_of_likwids_two(self):
        self.assertEqual({row["seconds"] for row in report("likwid-short-region.csv").csv()}, {"0.000004400"})
        coarser = likwid_text(5).replace("2.000000", "0.001523")
        coarser += "\n| Metric | HWThread 1 |\n| Runtime (RDTSC) [s] | 0.0015 |\n"
        self.assertEqual({row["seconds"] for row in report(coarser).csv()}, {"0.001523000"})


class Groups(harness.TestCase):
    def test_user_mode_counts_serve_a_group(self):
        counts = report("perf-unprivileged.txt", "--model", "skylake", "-g", "ipc").csv()
        self.assertEqual(counts.value("ipc"), 1.5)
        self.assertIn("user-only", counts.codes("ipc"))

    def test_mebibytes_serve_a_group(self):
        counts = report("perf-memory-mib.csv", "--model", "icelake-sp", "-g", "mem").csv()
        self.assertEqual([round(counts.value(f"mem_{way}bandwidth", time=""), 2) for way in ("", "read_", "write_")],
                         [13.11, 10.49, 2.62])

    def test_likwids_tables_serve_a_group_and_name_the_cpu(self):
        for options in ["--model", "skylake"], []:
            self.assertEqual(report("likwid-short-region.csv", *options, "-g", "ipc").csv().value("ipc"), 2)
        self.assertEqual(report("likwid-short-region.csv", "--metric", "hz=tsc_hz").csv().value("hz"), 3.4e9)

    def test_likwids_boxes_serve_a_group(self):
        text = ("CPU type:\tIntel Skylake SP processor\n| Event | Counter | HWThread 0 | HWThread 1 |\n" +
                "".join(f"| CAS_COUNT_{way} | MBOX{box}C{n} | {10**9} | 0 |\n" for box in (0, 1) for n,
                        way in enumerate(("RD", "WR"))) +
                "\n| Metric | HWThread 0 | HWThread 1 |\n| Runtime (RDTSC) [s] | 2.0000 | 2.0000 |\n")
        self.assertEqual(report(text, "-g", "mem").csv().value("mem_bandwidth"), 4 * 64 / 2)

    def test_last_level_cache_events_are_not_taken_for_load_latency(self):
        self.assertEqual([(row["value"], "needs-pebs" in row["notes"])
                          for row in report("perf-llc.txt", "--model", "skylake").csv()],
                         [("41207733", False), ("9850114", False)])

    def test_a_gpus_table_is_passed_over(self):
        result = report("likwid-cpu-and-gpu.txt", "--format", "json")
        self.assertIn("gpu-left-out", [note["code"] for note in result.json()["notes"]])
        self.assertEqual([row["value"] for row in report(result.stdout).csv()], ["912044810", "130771256"])

    def test_other_cpus_of_one_core_type_are_a_cause(self):
        row = harness.msrstat("compare", "--format", "csv", "--model", "alderlake", KEPT / "perf-hybrid-four.txt",
                              KEPT / "perf-hybrid-one.txt", status=1).csv()[0]
        self.assertEqual((row["verdict"], row["causes"]), ("differ", "other-cpus"))
