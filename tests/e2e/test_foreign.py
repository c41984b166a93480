"""`report` reads what perf stat and LIKWID print."""

import collections
import csv
import decimal
import json
import shlex

from tests.e2e import harness

STATES = {"not-counted": "not-counted", "unavailable": "not-supported"}
BANNER = " Performance counter stats for './app':\n\n"
ELAPSED = "\n       2.000000000 seconds time elapsed\n"

AS_SAVED = {
    "clean": lambda text: text,
    "CRLF and a byte order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines and blanks": lambda text: "\n\n" + "".join(f"  {line} \n\n" for line in text.splitlines()),
    "no last line feed": str.rstrip,
    "text above and below": lambda text: ("$ ./measure.sh\n1,024 blocks, 3 threads\n42 cycles done\n" + text +
                                          "\n7 runs left, as of 12:30\nThanks, all!\n"),
}


def table(name):
    with open(harness.SAMPLES / name, newline="") as rows:
        return list(csv.DictReader(rows, delimiter="\t"))


def report(text, *options, status=0):
    return harness.msrstat("report", "--format", "csv", "-A", *options, "-", input=text, status=status)


def values(text):
    """By event and scope, as expected.tsv has them. A timeline's totals are msrstat's own, and left out."""
    rows = [row for row in report(text).csv() if row["repeat"] == "1"]
    timed = any(row["time"] for row in rows)
    return {(row["name"], row["scope"].replace("total", "all") + ("@" + row["time"] if timed else "")):
            STATES.get(row["status"]) or decimal.Decimal(row["value"]) for row in rows if row["time"] or not timed}


class Samples(harness.TestCase):
    def test_every_expected_value_is_read_however_the_file_was_saved(self):
        expected = collections.defaultdict(dict)
        for row in table("expected.tsv"):
            if row["count"] != "-":
                count = row["count"] if row["count"] in STATES.values() else decimal.Decimal(row["count"])
                expected[row["file"]][row["event"], row["scope"]] = count
        self.assertEqual(len(expected), 19)
        for name, wanted in expected.items():
            for how, save in AS_SAVED.items():
                with self.subTest(name=name, how=how):
                    self.assertEqual(values(save((harness.SAMPLES / name).read_text())), wanted)

    def test_the_events_of_a_likwid_group_and_a_pcm_command_program_the_expected_fields(self):
        words = shlex.split((harness.SAMPLES / "pcm-raw-line.txt").read_text())
        rows = [row for row in table("expected-setup.tsv") if not row["file"].startswith("script")]
        spellings = [word for option, word in zip(words, words[1:]) if option == "-e"]
        spellings += [row["event"] for row in rows if row["file"].startswith("likwid")]
        lines = harness.msrstat("explain", "--model", "skylake-sp", "--format", "csv", *spellings, status=0).csv()
        pmus = {"core": "cpu/", "imc0": "uncore_imc_0/", "imc1": "uncore_imc_1/", "imc*": "uncore_imc/",
                "cha*": "uncore_cha/"}
        others = {"fixed0": "fixed counter 0", "fixed1": "fixed counter 1", "fixed2": "fixed counter 2",
                  "imc*-fixed": "fixed counter 0"}
        for row in rows:
            with self.subTest(row["event"]):
                found = lines.row(row["event"])
                if row["unit"] in pmus:
                    self.assertEqual(found["perf"], pmus[row["unit"]] + row["fields"].removesuffix(",usr=1,os=1") + "/")
                elif row["unit"] in others:
                    self.assertEqual(found["counters"], others[row["unit"]])
                else:
                    self.assertEqual(found["wrmsr"], "rdmsr -p 0 0x611")

    def test_a_multiplexed_count_keeps_its_percentage_and_is_not_scaled_again(self):
        for name, event, value, coverage in [("perf-multiplexed.txt", "cycles", "12438347105", "49.9"),
                                             ("perf-semicolon-multiplexed.csv", "cycles:u", "12398120554", "66.0")]:
            for form in "csv", "json":
                stored = harness.msrstat("report", "--format", form, harness.SAMPLES / name, status=0).stdout
                row = report(stored).csv().row(event)
                self.assertEqual((row["value"], row["status"]), (value, "scaled"))
                self.assertIn(f"coverage={coverage}%", row["notes"])

    def test_metrics_are_worked_out_over_another_tools_counts(self):
        counts = report((harness.SAMPLES / "perf-german.txt").read_text(), "--metric", "rate=cycles/time").csv()
        self.assertAlmostEqual(counts.value("rate"), 12438347105 / 4.018200341, places=2)
        counts = report((harness.SAMPLES / "perf-default.txt").read_text(), "--model", "genoa", "--metric",
                        "ipc=ex_ret_instr/ls_not_halted_cyc").csv()
        self.assertAlmostEqual(counts.value("ipc"), 23011942118 / 12438347105)

    def test_a_value_in_mebibytes_is_not_taken_for_a_count(self):
        text = (harness.SAMPLES / "perf-persocket-units.csv").read_text()
        counts = report(text, "--model", "skylake-sp", "--metric", "bytes=64*UNC_M_CAS_COUNT.RD").csv()
        self.assertAlmostEqual(sum(float(row["value"]) for row in counts.rows("bytes")) / 2**20,
                               sum(float(row["value"]) for row in counts.rows("uncore_imc/cas_count_read/")), places=3)
        self.assertTrue(counts.rows("bytes"))


class PerfLayouts(harness.TestCase):
    def check(self, text, expected):
        with self.subTest(text):
            self.assertEqual(values(text), {key if isinstance(key, tuple) else (key, "all"): decimal.Decimal(str(value))
                                            for key, value in expected.items()})

    def test_a_decimal_comma_among_commas_is_read(self):
        row = report("5120044871,,cycles,1600213554,100,00,3,GHz\n").csv().row("cycles")
        self.assertEqual((row["value"], row["status"]), ("5120044871", "ok"))
        row = report("S0,20,412,77,Joules,power/energy-pkg/,1,56%,3002114870,49,50,,\n").csv()[0]
        self.assertEqual((row["scope"], row["value"], row["notes"]), ("socket0", "412.77", "coverage=49.5%"))

    def test_digits_are_grouped_in_any_way(self):
        for number in ("1,234,567", "1.234.567", "1 234 567", "1\u202f234\u202f567", "1\u00a0234\u00a0567",
                       "1’234’567", "1'234'567", "12,34,567", "123,4567", "1\udca0234\udca0567"):
            self.check(f"{BANNER}S0   20   {number}      cycles\n", {("cycles", "socket0"): 1234567})

    def test_old_versions_are_read(self):
        self.check(BANNER + "  4012.370412  task-clock-msecs  #  0.999 CPUs\n  1204  cycles  (scaled from 66.10%)\n",
                   {"task-clock-msecs": 4012.370412, "cycles": 1204})
        self.check(BANNER + "  4012,370412  task-clock (msec)  #  0,999 CPUs\n  1.204 cycles  # 0,0 GHz  [66,10%]\n",
                   {"task-clock": 4012.370412, "cycles": 1204})
        self.check("4012.370412,task-clock\n1204,cycles\n7,cpu/event=0xd1,umask=0x20/\n",
                   {"task-clock": 4012.370412, "cycles": 1204, "cpu/event=0xd1,umask=0x20/": 7})
        self.check("1204;;cycles\n12.50;Joules;power/energy-pkg/\n", {"cycles": 1204, "power/energy-pkg/": 12.5})

    def test_new_versions_are_read(self):
        self.check("S0-D0-L3-ID0,16,5,,cycles,100,100.00,,\nS0-D0-L3-ID8,16,7,,cycles,100,100.00,,\n",
                   {("cycles", "l3-0"): 5, ("cycles", "l3-1"): 7})
        self.check("S0-D0-CLS0,2,5,,cycles,100,100.00,,\nS0-D0-CLS8,2,7,,cycles,100,100.00,,\n",
                   {("cycles", "socket0"): 12})
        self.check(BANNER + "  1,204  TOPDOWN.SLOTS  #  31.2 %  tma_retiring\n   #  9.1 %  tma_bad_speculation\n"
                   "  77  unc_m_cas_count.rd [uncore_imc_1]\n", {"TOPDOWN.SLOTS": 1204, "unc_m_cas_count.rd [uncore_imc_1]": 77})

    def test_a_percentage_on_the_next_line_belongs_to_the_count(self):
        counts = report(BANNER + " 900  instructions  # 1.85 insn per cycle\n    # 0.30 stalled  (83.30%)\n 5  cycles\n" +
                        ELAPSED).csv()
        self.assertEqual([row["notes"] for row in counts], ["coverage=83.3%", ""])

    def test_the_percentage_of_a_group_of_metrics_is_not_that_of_the_row_above(self):
        group = ("        TopdownL1 (cpu_core)     #  30.1 %  tma_backend_bound\n"
                 "                                 #  11.0 %  tma_retiring   (33.00%)\n")
        counts = report(f"{BANNER}  500  branches\n{group}  7  branch-misses   (80.00%)\n{group}{ELAPSED}").csv()
        self.assertEqual([(row["status"], row["notes"]) for row in counts], [("ok", ""), ("scaled", "coverage=80.0%")])

    def test_tables_of_numbers_in_a_log_are_not_damaged_rows(self):
        for other in "NUMA node0 CPU(s):   0,2,4,6,8,10,12\n", "size,1024,3.25\n", "sort;64;12.50;ok\n":
            for counts in BANNER + "  5  cycles\n" + ELAPSED, "5,,cycles,9,100.00,,\n":
                with self.subTest(other=other, counts=counts):
                    self.assertEqual(values(other + counts), {("cycles", "all"): 5})

    def test_a_row_that_is_stuck_to_the_workloads_line_is_not_lost(self):
        for row in "     {}.000000000        100      cycles\n", "     {}.000000000,100,,cycles,9,100.00,,\n":
            for progress in "....", "done: 10%", "42":
                with self.subTest(row=row, progress=progress):
                    counts = report(row.format(1) + progress + row.format(2) + row.format(3)).csv()
                    self.assertEqual(counts.value("cycles", time=""), 300)

    def test_an_interval_that_lacks_a_row_does_not_lower_a_rate(self):
        rows = [f"{t}.000000000,500,,{event},9,100.00,,\n" for t in range(1, 6) for event in ("cycles", "faults")]
        counts = report("".join(rows[:2] + rows[3:4] + rows[5:]), "--metric", "r=cycles/time").csv()
        self.assertEqual(counts.value("r", time=""), 500)
        self.assertIn("cut-off", counts.codes("r", time=""))

    def test_threads_are_summed_and_a_sleeping_one_spoils_nothing(self):
        self.check("idle-7,<not counted>,,cycles,0,100.00,,\nWeb Content-8,5,,cycles,9,100.00,,\n"
                   "kworker/0:1-9,7,,cycles,9,100.00,,\n", {"cycles": 12})

    def test_threads_in_text_may_have_blanks_and_digits_in_their_names(self):
        self.check(BANNER + "  python3-20   1,000   cycles\n Web Content-8   200   cycles\n  7z-9   4   cycles\n" + ELAPSED,
                   {"cycles": 1204})

    def test_a_timelines_total_is_the_sum_of_what_perf_printed(self):
        text = ("1.000000000,100,,cycles,5,50.00,,\n2.000000000,<not counted>,,cycles,0,100.00,,\n"
                "3.000000000,300,,cycles,5,50.00,,\n")
        self.assertEqual(report(text).csv().value("cycles", time=""), 400)

    def test_an_event_that_is_listed_twice_is_not_added_up(self):
        self.check(BANNER + " 5  cycles\n 7  cycles\n", {"cycles": 5, "cycles #2": 7})

    def test_appended_runs_of_one_command_are_repeats(self):
        counts = report(BANNER + " 10  cycles\n" + ELAPSED + BANNER + " 20  cycles\n" + ELAPSED).csv()
        self.assertEqual(counts.value("cycles", repeat="mean"), 15)

    def test_rows_pasted_without_their_banner_are_read(self):
        self.check("I get:\n 1,204 cycles\n 77 ls_dispatch.ld_dispatch (50.00%)\n", {"cycles": 1204, "ls_dispatch.ld_dispatch": 77})

    def test_a_file_that_is_cut_off_says_so(self):
        for text in "5,,cycles,9,100.00,,\n7,,instructions,9", BANNER + " 5  cycles\n 1,2":
            counts = report(text).csv()
            self.assertEqual([(row["name"], row["notes"]) for row in counts], [("cycles", "cut-off")])

    def test_what_is_ambiguous_or_damaged_is_refused_with_its_line_and_cause(self):
        for text, message in [
                (BANNER + " 12.345 Joules power/energy-pkg/\n" + ELAPSED, ":5: the numbers are ambiguous"),
                (BANNER + " 1,204  faults\n 7.508 GB/s unc_m_cas_count.rd\n", ":4: the numbers are ambiguous"),
                (BANNER + "+  1,000      cycles\n   5      faults\n" + ELAPSED, ":3: this row of perf's"),
                (BANNER + "   5      faults\n **1,000**      cycles\n" + ELAPSED, ":4: this row of perf's"),
                ("1.24E+10,,my_event,9,100.00,,\n5,,cycles,9,100.00,,\n", ":1: this row of perf's"),
                ("5,,cycles,9,100.00,,\n1.24E+10,,instructions,9,100.00,,\n", ":2: this row of perf's"),
                ("1.24E+10,,instructions,9,100.00,,\n5,,cycles,9,100.00,,\n", ":1: this row of perf's"),
                ('5;;cycles;9;100.00;;\n"1,204";;faults;9;100.00;;\n', ":2: this row of perf's"),
                ("5;;cycles;2,674,913;66.00;;\n7;;faults;9;100.00;;\n", ":1: this row of perf's"),
                ("5;;cycles;9;6.6E+01;;\n", ":1: this row of perf's"),
                ('5,,cycles,"4,012,370",100.00,,\n', ":1: this row of perf's"),
                (json.dumps({"counter-value": "5", "event": "cycles"}, indent=1), ":2: this row of perf's"),
                (BANNER + " 99,999,999,999,999,999,999  cycles\n" + ELAPSED, "outside the range of a 64-bit counter"),
                (BANNER + ELAPSED, "--metric-only"),
                ("".join(f"1,,e{number},9,100.00,,\n" for number in range(16385)), "more than 16384 events"),
                ("1,apples\n2,pears\n", "no format of results")]:
            with self.subTest(message):
                self.assertIn(message, report(text, status=2).stderr)


class LikwidLayouts(harness.TestCase):
    REGIONS = """\
Region solve, Group 1: CPI
+-------------------+----------+----------+
|    Region Info    |  Core 2  |  Core 3  |
+-------------------+----------+----------+
| RDTSC Runtime [s] | 1.500000 | 1.250000 |
|     call count    |       10 |       12 |
+-------------------+----------+----------+

+-------------------+---------+--------------+--------+
|       Event       | Counter |    Core 2    | Core 3 |
+-------------------+---------+--------------+--------+
| INSTR_RETIRED_ANY |  FIXC0  | 4.147212e+09 |      - |
+-------------------+---------+--------------+--------+
"""
    REGIONS_CSV = """\
TABLE,Region solve,Group 1 Raw,CPI,1,
Region Info,HWThread 2,HWThread 3,
RDTSC Runtime [s],1.500000,1.250000,
call count,10,12,
Event,Counter,HWThread 2,HWThread 3
INSTR_RETIRED_ANY,FIXC0,4.147212e+09,nan
"""

    def test_regions_have_their_own_times_and_calls(self):
        for text in self.REGIONS, self.REGIONS_CSV:
            counts = report(text).csv()
            row = counts.row("INSTR_RETIRED_ANY:FIXC0", scope="cpu2")
            self.assertEqual((row["region"], row["value"], float(row["seconds"]), row["notes"]),
                             ("solve", "4147212000", 1.5, "rounded"))
            self.assertEqual(counts.status("INSTR_RETIRED_ANY:FIXC0", scope="cpu3"), "not-counted")
            self.assertEqual(counts.value("calls", scope="cpu3"), 12)

    def test_groups_stay_apart(self):
        text = "".join(f"Group {n}: G\n| Event | Counter | HWThread 0 |\n| CYCLES | PMC0 | {n}00 |\n" for n in (1, 2))
        self.assertEqual([(row["pass"], row["value"]) for row in report(text).csv()], [("1", "100"), ("2", "200")])

    def test_the_columns_of_likwid_mpirun_are_ranks(self):
        counts = report("| Event | Counter | n1:0:0 | n2:1:0 |\n| CYCLES | PMC0 | 5 | 7 |\n").csv()
        self.assertEqual(counts.value("CYCLES:PMC0", host="n2", rank=1), 7)

    def test_a_counter_that_went_backwards_is_no_number(self):
        counts = report("| Event | Counter | Core 0 |\n| CAS_COUNT_RD | MBOX0C0 | 1.844674e+19 |\n").csv()
        self.assertEqual(counts.status("CAS_COUNT_RD:MBOX0C0"), "overflowed")

    def test_a_damaged_row_is_refused(self):
        for row, message in [("| 5 |", "cells of its heading"), ("| 1,204 | 5 |", "not a number"),
                             ("| 1.204 | 5 |", "ambiguous")]:
            text = f"| Event | Counter | Core 0 | Core 1 |\n| CYCLES | PMC0 {row}\n"
            self.assertRegex(report(text, status=2).stderr, f":2: .*{message}")
