"""`run --cross-check`, with a stand-in for perf that programs the model. tests/guest/pmu has it with the real one."""

import os
import re
import signal
import sys

from tests.e2e import harness

FABRIC = "amd_df/event=0x1f,umask=0x7fe/"
TRAFFIC = ["inject cpu:0 0xc0 500", "inject cpu:1 0xc0 70", "inject cpu:0 0xc2 90", "inject df:0 0x1f/0x7fe 33"]
FOUR = "cpu/event=0xc0/,cpu/event=0xc2/,cpu/event=0xc3/,cpu/event=0xc4/"  # twice as many exceed Genoa's six counters


def recipe(counter):
    control = 0xC0010200 + 2 * counter
    return (f"wrmsr -p 0 {control + 1:#x} 0\nwrmsr -p 0 {control:#x} 0x4300c0\n"
            f"taskset -c 0 ./app\nrdmsr -p 0 {control + 1:#x}\n")


class CrossChecking(harness.TestCase):
    def setUp(self):
        self.model = self.machine("genoa:clock=manual")
        perf = self.model.folder / "perf"
        perf.write_text(f'#!/bin/sh\nexec {sys.executable} -BS {harness.ROOT}/tests/e2e/stand_in_perf.py "$@"\n')
        perf.chmod(0o755)
        self.model.env.update(PATH=f"{self.model.folder}:{os.environ['PATH']}", SIMCTL=harness.SIMCTL,
                              MSRSTAT_SIM_PERF="1")

    def check(self, *options, status=0, first="echo >>runs", traffic=TRAFFIC, **more):
        """What it prints from the comparison on, on one line. The workload runs `first`, and then makes traffic."""
        result = self.model.msrstat("run", "--cross-check", *options, "--", "sh", "-c", f'{first}; exec "$SIMCTL" "$@"',
                                    "sh", *traffic, status=status, **more)
        self.model.assert_as_found()
        return re.sub(r"\s+", " ", result.stderr[max(result.stderr.find("A: msrstat"), 0):])

    def lines(self, name):
        path = self.model.folder / name
        return path.read_text().splitlines() if path.exists() else []


class OneRun(CrossChecking):
    def test_made_up_counts_are_not_set_beside_the_real_perf(self):
        del self.model.env["MSRSTAT_SIM_PERF"]
        self.assertIn("this one is simulated", self.check("-C", "0", status=125))
        self.assertEqual(self.lines("runs") + self.lines("arguments"), [])

    def test_both_count_one_run_and_a_shared_unit_is_asked_of_one_cpu(self):
        printed = self.check("-C", "0,1", "-e", f"ex_ret_instr,{FABRIC}", "--tolerance", "0")
        self.assertIn("B: perf stat, in the same run", printed)
        self.assertIn("ex_ret_instr 570 cpu/event=0xc0/ 570 1.0000 agree", printed)
        self.assertIn(f"{FABRIC} 33 {FABRIC} 33 1.0000 agree", printed)
        self.assertIn("2 events just as msrstat does, apart from the interrupt bit [same-bits]", printed)
        self.assertEqual(len(self.lines("runs")), 1)
        self.assertEqual({line.partition(" -C ")[2] for line in self.lines("arguments")},
                         {"0-1 -e cpu/event=0xc0/", f"0 -e {FABRIC}"})

    def test_runs_that_vary_agree_over_repeats(self):
        varying = 'echo >>runs; "$SIMCTL" inject cpu:0 0xc0 $(($(wc -l <runs) * 1000))'
        printed = self.check("-C", "0", "-e", "instructions", "-r", "3", "--tolerance", "0", first=varying)
        self.assertIn("instructions 2,500 cpu/event=0xc0/ 2,500 1.0000 agree", printed)

    def test_a_difference_gives_status_1_and_the_counts_are_kept(self):
        options = ["-C", "0", "-e", "instructions", "-o", "counts.csv"]
        printed = self.check(*options, env={"PERF_PERCENT": "120"}, status=1)
        self.assertIn("500 cpu/event=0xc0/ 600 1.2000 differ", printed)
        self.assertEqual(harness.parse_csv((self.model.folder / "counts.csv").read_text()).value("instructions"), 500)
        self.check(*options, "--tolerance", "20", env={"PERF_PERCENT": "120"})

    def test_perfs_own_work_is_no_disagreement_and_excuses_no_more_than_itself(self):
        options, busy = ["-C", "0", "-e", "instructions", "--tolerance", "0"], "inject cpu:0 0xc0 300"
        printed = self.check(*options, env={"PERF_BEFORE_ACK": busy})
        self.assertIn("500 cpu/event=0xc0/ 800 1.6000 agree window", printed)
        self.assertIn("msrstat saw 300 more of instructions", printed)
        for percent, row in ("101", " 808 1.6160 differ"), ("50", " 400 0.8000 differ"):
            self.assertIn(row, self.check(*options, env={"PERF_BEFORE_ACK": busy, "PERF_PERCENT": percent}, status=1))

    def test_a_groups_events_are_compared(self):
        (self.model.folder / "mine.txt").write_text("EVENTSET\nPMC0 RETIRED_INSTRUCTIONS\nPMC1 RETIRED_BRANCH_INSTR\n"
                                                    "METRICS\nrate PMC1/PMC0\n")
        self.assertRegex(self.check("-C", "0", "-g", "./mine.txt"), r" 500 1\.0000 agree .* 90 1\.0000 agree")

    def test_a_recipe_that_leaves_perf_its_counters_needs_one_run(self):
        (self.model.folder / "recipe.sh").write_text(recipe(5))
        self.assertIn("500 cpu/event=0xc0/ 500 1.0000 agree", self.check("--recipe", "recipe.sh"))
        self.assertEqual(len(self.lines("runs")), 1)

    def test_a_delay_holds_for_both(self):
        traffic = ["inject cpu:0 0xc0 7000", "await", "advance 2s", "inject cpu:0 0xc0 500"]
        printed = self.check("-C", "0", "-e", "instructions", "-D", "1s", traffic=traffic)
        self.assertIn("500 cpu/event=0xc0/ 500 1.0000 agree", printed)


class Bits(CrossChecking):
    def test_a_wrong_string_has_its_bits_named_though_the_counts_are_equal(self):
        printed = self.check("-C", "0", "-e", "instructions,cpu/event=0x24,umask=0x3/", "--perf-event",
                             "cpu/event=0x24,umask=0x11,cmask=1/u,rc0", status=1)
        self.assertIn("instructions 500 rc0 500 1.0000 agree", printed)
        self.assertIn("umask=0x3/ 0 cpu/event=0x24,umask=0x11,cmask=1/u 0 other-event other-bits", printed)
        self.assertIn("the control is 0x1511124 in perf and 0x430324 in msrstat", printed)
        for part in "umask is 0x11 and not 0x3 (bits 9,12)", "cmask is 0x1 and not 0 (bit 24)", "not 0x1 (bit 17)":
            self.assertIn(part, printed)
        self.assertIn("1 within tolerance, 1 not the same event.", printed)

    def test_a_raw_code_that_goes_to_the_wrong_unit_is_seen_there(self):
        printed = self.check("-C", "0", "-e", FABRIC, "--perf-event", "r7fe1f", status=1)
        self.assertIn("perf wrote 0x57fe1f to a control of cpu, and msrstat writes 0x740fe1f to one of amd_df", printed)
        self.assertIn("other-event wrong-pmu misplaced-bits other-bits", printed)
        self.assertIn(f"To count the same events with perf stat: -e {FABRIC}", printed)

    def test_a_name_that_only_perf_knows_pairs_by_what_it_programs(self):
        printed = self.check("-C", "0,1", "-e", f"instructions,branches,{FABRIC}", "--perf-event", "a_branch_alias",
                             "--perf-event", "a_fabric_alias")
        self.assertIn("branches 90 a_branch_alias 90 1.0000 agree", printed)
        self.assertIn(" 33 a_fabric_alias 33 1.0000 agree", printed)

    def test_a_recipe_is_set_against_the_users_string(self):
        (self.model.folder / "df.sh").write_text("wrmsr -p 0 0xc0010240 0x740fe1f\n./app\nrdmsr -p 0 0xc0010241\n")
        printed = self.check("--recipe", "df.sh", "--perf-event", "r7fe1f", status=1)
        self.assertRegex(printed, "in the same run.* 33 r7fe1f 0 other-event wrong-pmu")

    def test_a_bit_that_perf_adds_to_msrstats_own_string_is_named(self):
        printed = self.check("-C", "0", "-e", "instructions", env={"PERF_EXTRA_BITS": "0x40000"}, status=1)
        self.assertIn("edge is 0x1 and not 0 (bit 18)", printed)
        self.assertNotIn("To count the same events", printed)

    def test_the_host_only_bit_is_named_but_makes_no_other_event(self):
        self.model.poke("cpu:0", 0xC0000080, self.model.peek("cpu:0", 0xC0000080) | 1 << 12)  # as under KVM
        self.model.remember()
        printed = self.check("-C", "0", "-e", "instructions", env={"PERF_EXTRA_BITS": str(1 << 41)})
        self.assertRegex(printed, r"500 1\.0000 agree .*\(bit 41\).*\[host-only\]")

    def test_bits_that_could_not_be_seen_are_not_called_the_same(self):
        printed = self.check("-C", "0", "-e", "instructions", env={"PERF_COUNTS_NOTHING": "1"}, status=1)
        self.assertIn("[bits-unseen]", printed)
        self.assertNotIn("[same-bits]", printed)


class TwoRuns(CrossChecking):
    def test_it_says_so_and_each_run_of_each_repeat_gets_the_same_input(self):
        printed = self.check("-C", "0", "-e", FOUR, "-r", "2", first="cat >>runs", input="text\n")
        self.assertIn("B: perf stat, in a second run", printed)
        self.assertIn("each tool counted a run of its own, since both need counter", printed)
        self.assertIn("[two-runs]", printed)
        self.assertIn("4 within tolerance", printed)
        self.assertEqual(self.lines("runs"), ["text"] * 4)

    def test_what_passes_count_unasked_is_not_shown(self):
        printed = self.check("-C", "0", "-e", FOUR, "--passes")
        self.assertIn(" 4 within tolerance. ", printed)

    def test_a_recipe_on_perfs_counter_runs_twice(self):
        (self.model.folder / "recipe.sh").write_text(recipe(0))
        printed = self.check("--recipe", "recipe.sh")
        self.assertIn("500 cpu/event=0xc0/ 500 1.0000 agree", printed)
        self.assertIn("both need counter 0", printed)

    def test_both_runs_have_their_threads_pinned(self):
        self.check("-C", "0", "-e", FOUR, "--pin-threads",  # LeakSanitizer cannot work in a traced program
                   first='export ASAN_OPTIONS=detect_leaks=0; echo "$OMP_PLACES" $("$SIMCTL" affinity) >>runs')
        self.assertEqual(self.lines("runs"), ["{0} 0"] * 2)

    def test_both_runs_are_the_callers(self):
        harness.need("root")
        result = self.model.msrstat("run", "--cross-check", "-C", "0", "-e", FOUR, "--as-caller", "--", "id", "-u",
                                    env={"SUDO_UID": "65534", "SUDO_GID": "65534"}, status=0)
        self.assertEqual(result.stdout, "65534\n" * 2)

    def test_a_signal_ends_the_second_run_and_is_no_agreement(self):
        run = self.model.start("run", "--cross-check", "-C", "0", "-e", FOUR, "--", "sh", "-c",
                               "echo >>runs; mkdir once || exec sleep 100")
        harness.wait_until(lambda: len(self.lines("runs")) == 2, "the second run starts")
        run.send_signal(signal.SIGTERM)
        self.assertIn("stopped at a signal", run.finish(125).stderr)

    def test_a_delay_and_a_duration_hold_for_the_second_run_too(self):
        traffic = ["inject cpu:0 0xc0 7000", "await", "advance 1500ms", "inject cpu:0 0xc0 500", "advance 1s", "pause"]
        printed = self.check("-C", "0", "-e", FOUR, "-D", "1s", "--duration", "1s", traffic=traffic)
        self.assertIn("500 cpu/event=0xc0/ 500 1.0000 agree", printed)

    def test_a_workload_that_failed_is_not_run_again(self):
        self.check("-C", "0", "-e", FOUR, traffic=["exit 3"], status=3)
        self.assertEqual(len(self.lines("runs")), 1)

    def test_a_workload_that_fails_only_for_perf_is_no_agreement(self):
        printed = self.check("-C", "0", "-e", FOUR, first="mkdir once || exit 4", status=125)
        self.assertIn("ended with status 4 when it was run again", printed)


class Failures(CrossChecking):
    def test_what_cannot_be_cross_checked_is_refused_before_any_write(self):
        for options, env, message in [([], {"PATH": "/nonexistent"}, "needs perf"),
                                      (["--tolerance", "x"], {}, "tolerance"),
                                      (["--perf-event", "nonsense"], {}, "saying: event syntax error: 'nonsense' ")]:
            printed = self.check("-C", "0", "-e", "instructions", *options, env=env, status=125)
            self.assertIn(message, printed)
            self.assertNotIn("Usage", printed)
        self.assertEqual((self.model.writes(), self.lines("runs")), ([], []))

    def test_a_unit_that_perf_lacks_is_named_and_the_rest_compared(self):
        printed = self.check("-C", "0", "-e", "instructions,amd_umc/event=0xa/")
        self.assertIn("1 within tolerance, 1 only in A.", printed)
        self.assertRegex(printed, r"perf cannot count amd_umc/event=0xa/ here: .*syntax error.*\[beyond-perf\]")

    def test_own_strings_need_a_cross_check(self):
        self.assertIn("--cross-check", self.model.msrstat("run", "--perf-event", "r76", "true", status=125).stderr)

    def test_a_perf_that_dies_is_no_agreement_and_costs_no_count(self):
        printed = self.check("-C", "0", "-e", "instructions", "-o", "counts.csv", env={"PERF_DIES_AT": "2"}, status=125)
        self.assertIn("perf stat ended early, saying: out of luck", printed)
        self.assertEqual(harness.parse_csv((self.model.folder / "counts.csv").read_text()).value("instructions"), 500)

    def test_perf_does_not_outlive_msrstat(self):
        for ending in signal.SIGTERM, signal.SIGKILL:
            (self.model.folder / "runs").unlink(missing_ok=True)
            run = self.model.start("run", "--cross-check", "-C", "0", "-e", "instructions",
                                   "--", "sh", "-c", "echo >runs; exec sleep 100")
            harness.wait_until(lambda: self.lines("runs"), "the workload starts")
            children = run.children()
            run.send_signal(ending)
            run.finish()
            harness.wait_until(lambda: not any(map(harness.is_running, children)), "its children end")
