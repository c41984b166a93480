"""`compare` on rates, metrics and repeats, its regression gate, and `run --warmup`."""

import json
import signal

from tests.e2e import harness
from tests.e2e.test_compare import Comparing, likwid, perf_csv


def perf(seconds, target="./app", **counts):
    lines = "".join(f" {value}  {event}\n" for event, value in counts.items())
    return f" Performance counter stats for '{target}':\n\n{lines}\n {seconds:.9f} seconds time elapsed\n\n"


def repeats(*instructions):
    return "".join(perf(1.5, instructions=value, cycles=1000) for value in instructions)


def columns(row, names):
    return tuple(row[name] for name in names.split())


def codes(result):
    return [note["code"] for note in result.json()["notes"]]


class Rates(Comparing):
    def window(self, seconds, rate, *command):
        machine = self.machine("genoa:clock=manual")
        machine.msrstat("run", "-o", "ours.json", "-C", "0", "-e", "instructions", "--duration", seconds, status=0,
                        workload=[f"flow cpu:0 0xc0 {rate}", f"advance {seconds}s", "pause"])
        return (machine.folder / "ours.json").read_text()

    def test_the_same_work_in_another_time_is_no_difference(self):
        for target in "./app", "CPU(s) 2":
            a, b = perf(2, target, instructions=6000), perf(1, target, instructions=6000)
            self.assertEqual(columns(self.row(a, b, status=0), "basis ratio a_rate b_rate rate_ratio"),
                             ("count", "1", "3000", "6000", "2"))
        self.assertRegex(self.compare(a, b, status=0, form="text").stdout, r"3\.00 k/s .* 6\.00 k/s +1\.0000 +2\.0000")

    def test_two_windows_of_a_steady_load_agree_by_rate(self):
        short = self.window("2", 100)
        self.assertEqual(columns(self.row(short, self.window("5", 100), status=0), "basis a_value b_value rate_ratio"),
                         ("rate", "200", "500", "1"))
        self.assertEqual(self.row(short, self.window("4", 50), status=1)["rate_ratio"], "0.5")

    def test_a_run_with_no_command_is_a_window_however_long(self):
        a, b = (json.loads(self.measured("genoa", "-C", "0", "-e", "instructions", "--duration", "10ms", workload=None))
                for _ in "ab")
        for result, tenths in (a, 3), (b, 7):
            result["counts"][0].update(value=100 * tenths, counted_ns=tenths * 10**8, span_ns=tenths * 10**8)
        self.assertEqual(self.row(json.dumps(a), json.dumps(b), status=0)["basis"], "rate")
        self.compare(json.dumps(a), json.dumps(b), "--fail-if", "time>+1%", status=2)

    def test_whole_seconds_mark_a_window_where_perf_does_not_name_its_command(self):
        a, b = perf(1.001, "system wide", cycles=1001), perf(10.002, "system wide", cycles=10002)
        self.assertIn("by-rate", codes(self.compare(a, b, status=0, form="json")))
        self.compare(a, b, "--basis", "count", status=1)

    def test_a_slower_program_is_not_taken_for_a_longer_window(self):
        a, b = perf(1.3, "CPU(s) 2", cycles=1300), perf(2.6, "CPU(s) 2", cycles=2600)
        self.assertIn("by-count", codes(self.compare(a, b, status=1, form="json")))
        self.compare(a, b, "--basis", "rate", status=0)
        self.compare(perf(1, cycles=1000), perf(2, cycles=2000), status=1)

    def test_a_file_without_a_duration_has_no_rates(self):
        result = self.compare(perf_csv((5, "cycles")), perf(1, cycles=5), "--basis", "rate", status=2, form="json")
        self.assertIn("no-duration", codes(result))


class Metrics(Comparing):
    def test_a_group_is_worked_out_on_each_sides_spelling(self):
        a = perf(1, ex_ret_instr=3000, cycles=2000)
        rows = self.compare(a, perf(1, instructions=3000, r76=4000), "--model", "milan", "-g", "ipc", status=1).csv()
        self.assertEqual(columns(rows.row(a="ipc"), "kind a_value b_value ratio verdict"),
                         ("metric", "1.5", "0.75", "0.5", "differ"))

    def test_one_sides_cpu_serves_for_the_others_group(self):
        ours = self.measured("milan", "-C", "0", "-e", "instructions:u,cycles:u",
                             workload=["inject cpu:0 0xc0 3000", "inject cpu:0 0x76 2000"])
        theirs = likwid(["RETIRED_INSTRUCTIONS", "PMC0", 3000], ["CPU_CLOCKS_UNHALTED", "PMC1", 2000])
        rows = self.compare(ours, theirs, "-g", "ipc", status=0).csv().rows(kind="metric")
        self.assertEqual(columns(rows[0], "a_value b_value verdict"), ("1.5", "1.5", "agree"))

    def test_a_volume_goes_by_rate_between_windows_and_a_ratio_never_does(self):
        a, b = (perf(seconds, "system wide", cycles=100 * seconds, instructions=50 * seconds) for seconds in (1, 4))
        rows = self.compare(a, b, "--metric", "bytes=64*cycles", "--metric", "ipc=instructions/cycles", status=0).csv()
        self.assertEqual([columns(rows.row(a=name), "basis b_rate") for name in ("bytes", "ipc")],
                         [("rate", "6400"), ("count", "")])

    def test_a_formula_that_one_side_cannot_serve_names_that_file(self):
        result = self.compare(perf(1, cycles=1, branches=1), perf(1, cycles=1), "--metric", "x=branches", status=2)
        self.assertRegex(result.stderr, r"\bb: .*branches")

    def test_metrics_follow_the_scope_and_say_when_their_cpus_differ(self):
        a, b = (self.measured("genoa", "-C", cpus, "-e", "instructions",
                              workload=["inject cpu:0 0xc0 500", "inject cpu:1 0xc0 70"]) for cpus in ("0,1", "1"))
        metric = "--metric", "half=instructions/2"
        row = self.compare(a, b, "-A", *metric, status=0).csv().row(a="half")
        self.assertEqual(columns(row, "scope a_value"), ("cpu1", "35"))
        self.assertIn("other-places", self.compare(a, b, *metric, status=1).csv().row(a="half")["causes"])

    def test_stored_metrics_of_one_name_but_two_formulas_are_marked(self):
        a, b = (self.measured("genoa", "-C", "0", "--metric", f"x={formula}", workload=["inject cpu:0 0xc0 8"])
                for formula in ("instructions/2", "instructions/4"))
        self.assertEqual(len(self.compare(a, b, status=0).csv()), 1)
        self.assertIn("namesakes", self.compare(a, b, "--fail-if", "x<-1%", status=1).csv().row(a="x")["causes"])


class Repeats(Comparing):
    """The expected values are those of NumPy's std(ddof=1) and SciPy 1.10.1's ttest_ind(equal_var=False)."""

    def assert_close(self, row, **expected):
        for column, value in expected.items():
            self.assertAlmostEqual(float(row[column]) / value, 1, 6, column)

    def test_spread_change_and_significance(self):
        a, b = repeats(1000, 1010, 990, 1005, 995), repeats(920, 925, 915, 930, 910, 926)
        rows = self.compare(a, b, "--metric", "ipc=instructions/cycles", status=1).csv()
        self.assert_close(rows.row(a="instructions"), a_repeats=5, b_repeats=6, a_stddev=7.90569415,
                          b_stddev=7.48331477, change_percent=-7.9, p_value=8.3629442e-08)
        self.assert_close(rows.row(a="ipc"), b_value=0.921, p_value=8.3629442e-08)
        text = self.compare(a, b, status=1, form="text").stdout
        self.assertRegex(text, r"\+-0\.79% .* \+-0\.81% +-7\.90% +<0\.001")

    def test_the_spread_is_that_of_each_repeats_sum(self):
        """Work that moves between CPUs from one repeat to the next leaves the total as it was."""
        script = f"echo >>n; {harness.SIMCTL} \"inject cpu:$(($(wc -l <n) % 2)) 0xc0 500\""
        moving = self.measured("genoa", "-C", "0,1", "-e", "instructions", "-r", "4", "--", "sh", "-c", script,
                               workload=None)
        self.assertEqual(columns(self.row(moving, moving, status=0), "a_value a_repeats a_stddev p_value"),
                         ("500", "4", "0", "1"))

    def test_durations_are_those_of_the_mean_repeat(self):
        a, b = perf(1, cycles=5) + perf(3, cycles=5), perf(2, cycles=5) * 2
        self.assertEqual(self.row(a, b, status=0)["causes"], "")

    def test_one_run_gives_no_significance(self):
        self.assertEqual(self.compare(repeats(5, 6), repeats(5), status=1).csv().row(a="instructions")["p_value"], "")


class Gate(Comparing):
    IPC = "--metric", "ipc=instructions/cycles"

    def gate(self, a, b, conditions, *options, status):
        return self.compare(a, b, "--fail-if", conditions, *options, status=status, form="json")

    def test_only_the_conditions_decide_and_each_in_its_own_direction(self):
        a, b = perf(2, instructions=1000, cycles=1000), perf(2.1, instructions=900, cycles=1000)
        for conditions, status in [("ipc<-3%", 1), ("ipc<-10%", 0), ("ipc>+3%", 0), ("time>+2%", 1), ("time>5%", 0),
                                   (" IPC < -20 % , time > +4.5% ", 1), ("cycles>0%", 0), ("cycles<+1%", 1)]:
            with self.subTest(conditions):
                result = self.gate(a, b, conditions, *self.IPC, status=status)
                self.assertEqual(result.json()["gate"], "regressed" if status else "ok")
                self.assertIn("no-repeats", codes(result))

    def test_a_change_within_the_noise_passes_with_a_warning(self):
        a, b = repeats(1000, 1300, 700), repeats(900, 1250, 610)
        result = self.gate(a, b, "instructions<-3%", status=0)
        self.assertEqual((result.json()["gate"], "not-significant" in codes(result)), ("noise", True))
        self.gate(a, b, "instructions<+3%", status=1)
        self.gate(repeats(500, 520, 480), repeats(550, 565, 540), "instructions>+3%", status=1)

    def test_stored_metrics_and_times_serve_from_json_and_csv(self):
        machine = self.machine("genoa:clock=manual")
        for name, instructions, seconds in ("old", 1000, 3), ("new", 900, 4):
            work = [f"inject cpu:0 0xc0 {instructions}", "inject cpu:0 0x76 1000", f"advance {seconds}s"]
            machine.msrstat("run", "-C", "0", "-g", "ipc", "-r", "2", "-o", f"{name}.json", "-o", f"{name}.csv",
                            workload=work, status=0)
        for old, new in ("old.json", "new.json"), ("old.csv", "new.csv"), ("old.csv", "new.json"):
            rows = machine.msrstat("compare", "--format", "csv", old, new, "--fail-if", "ipc<-3%,time>+50%",
                                   status=1).csv()
            self.assertEqual([columns(rows.row(a=name), "a_value b_value b_repeats gate") for name in ("ipc", "time")],
                             [("1", "0.9", "2", "regressed"), ("3", "4", "2", "ok")])

    def test_an_event_is_named_in_any_spelling_and_a_rise_from_zero_is_beyond_any_bound(self):
        a, b = perf_csv((0, "instructions:u")), perf_csv((1, "instructions:u"))
        self.gate(a, b, "cpu/event=0xc0,umask=0/>+1000%", "--model", "genoa", status=1)
        self.gate(a, b, "instructions>+1%", status=1)
        self.gate(a, b, "instructions:k>+1%", status=2)
        self.gate(a, a, "instructions>+1%", status=0)

    def test_regions(self):
        a, b = ("".join(f"TABLE,Region {name},Group 1 Raw,Custom,1\n" + likwid(["RETIRED_INSTRUCTIONS", "PMC0", count])
                        for name, count in (("x", 100), ("y", y))) for y in (100, 200))
        for where, status in ("", 1), ("@x", 0), ("@y", 1), ("@z", 2):
            self.gate(a, b, f"instructions{where}>+5%", "--model", "milan", status=status)

    def test_what_has_no_number_is_never_a_pass(self):
        good = perf(1, instructions=5, cycles=5)
        gap = perf(1, instructions="<not counted>", cycles=5)
        for b, conditions, words in [(gap, "instructions>+1%", "no number in B"), (gap, "ipc<-1%", "no number in B"),
                                     (perf(1, instructions=5, cycles=0), "ipc<-1%", "no number in B"),
                                     (good + gap, "instructions>+1%", "only 1 of the 2 repeats"),
                                     (perf_csv((5, "instructions"), (5, "cycles")), "time>+1%", "no number in B"),
                                     (perf(1, instructions=5, cycles=5, branches=1), "branches>+1%", "A does not have"),
                                     (good, "cycles>+1%,icp<-1%", "names 'icp'")]:
            with self.subTest(conditions):
                result = self.gate(good, b, conditions, *self.IPC, status=2)
                self.assertIn(words, harness.unwrapped(result.stderr))
                self.assertEqual(result.json()["gate"], "undecided")

    def test_a_disturbed_count_stops_the_gate_although_no_condition_names_it(self):
        stored = (harness.ROOT / "tests/e2e/data/stored/result-1.json").read_text()
        self.assertIn("disturbed", self.gate(stored, stored, "time>+1%", status=2).stderr)

    def test_a_command_that_failed_is_not_faster(self):
        machine = self.machine("genoa")
        machine.msrstat("run", "-C", "0", "-e", "instructions", "-o", "failed.json", "--", "false", status=1)
        result = machine.msrstat("compare", "failed.json", "failed.json", "--fail-if", "time>+2%", status=2)
        self.assertIn("failed", result.stderr)

    def test_a_malformed_condition_is_refused(self):
        for text in ["", "ipc", "<-3%", "ipc<-3", "ipc<=-3%", "ipc<3%", "ipc<-100%", "ipc>nan%", "ipc>1e9%", "ipc>1,5%",
                     "ipc>1%,", "ipc>1% time>1%", "ipc>.%"]:
            with self.subTest(text):
                result = self.gate(repeats(5), repeats(5), text, *self.IPC, status=2)
                self.assertEqual(result.stdout, "")
                self.assertRegex(result.stderr, "no condition|needs a sign|cannot happen")


class Warmup(harness.TestCase):
    RUN = "-C", "0", "-e", "instructions", "--warmup", "2"

    def test_warm_up_runs_get_the_same_input_and_are_not_counted(self):
        machine = self.machine("genoa")
        script = f"cat >>n; {harness.SIMCTL} \"inject cpu:0 0xc0 $(wc -l <n)00\""
        result = machine.msrstat("run", *self.RUN, "--format", "json", "-o", "-", "--", "sh", "-c", script,
                                 input="line\n", status=0)
        self.assertEqual([count["value"] for count in result.json()["counts"]], [300])
        self.assertIn("warmed-up", codes(result))
        machine.assert_as_found()

    def test_a_failure_in_a_warm_up_run_is_the_exit_status(self):
        result = self.machine().msrstat("run", *self.RUN, "--", "sh", "-c", "test -e n || { : >n; exit 3; }", status=3)
        self.assertIn("status 3 in a warm-up run", harness.unwrapped(result.stderr))

    def test_duration_ends_a_warm_up_run(self):
        self.machine().msrstat("run", *self.RUN, "--duration", "20ms", "--", "sleep", "1000", status=0)

    def test_a_signal_in_a_warm_up_run_ends_the_measurement(self):
        machine = self.machine()
        machine.msrstat("run", *self.RUN, "--", "sh", "-c", "echo >>n; kill -TERM $PPID; sleep 1000",
                        status=128 + signal.SIGTERM)
        self.assertEqual((machine.folder / "n").read_text(), "\n")
        machine.assert_as_found()

    def test_it_needs_a_command(self):
        self.assertIn("a command", self.machine().msrstat("run", *self.RUN, "--duration", "1", status=125).stderr)
