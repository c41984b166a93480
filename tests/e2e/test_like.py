"""`run --like`: counting what another tool's result counted."""

import re

from tests.e2e import harness


def perf_text(target, *lines, seconds="1.000000000"):
    return "\n".join([f" Performance counter stats for '{target}':", "", *lines, "",
                      f" {seconds} seconds time elapsed", ""])


def second_of(*traffic):
    return ["await", *traffic, "advance 1s"]


class Like(harness.TestCase):
    def like(self, text, *options, workload=("exit 0",), status=0, machine="genoa", name="file"):
        """msrstat's counts, and the comparison on one line."""
        self.model = self.machine(f"{machine}:clock=manual")
        (self.model.folder / "file").write_text(text)
        counts = self.model.count("--like", name, *options, workload=workload, status=status)
        self.model.assert_as_found()
        return counts, re.sub(r"\s+", " ", counts.result.stderr)

    def test_perfs_events_modes_and_cpus_are_counted_and_software_events_named(self):
        text = perf_text("CPU(s) 2-3", " 1000.00 msec task-clock:u", " 7  page-faults", " 500  instructions:u",
                         " 40  r76:k")
        counts, printed = self.like(text, "--tolerance", "0", workload=["affinity", *second_of(
            "inject cpu:2-4 0xc0 250", "inject cpu:2 0xc0,mode=kernel 9", "inject cpu:3 0x76,mode=kernel 40",
            "inject cpu:3 0x76 9")])
        self.assertEqual({row["name"]: row["value"] for row in counts}, {"instructions:u": "500", "r76:k": "40"})
        self.assertEqual(counts.result.stdout, "2-3\n")
        self.assertIn(" 2 within tolerance. ", printed)
        self.assertIn("as software events: task-clock:u, page-faults [left-to-perf]", printed)

    def test_likwids_events_count_user_mode_unless_they_say_kernel(self):
        text = ("CPU name:,AMD EPYC 9654 96-Core Processor\nEvent,Counter,HWThread 1,HWThread 5\n"
                "RETIRED_INSTRUCTIONS,PMC0,100,100\nCPU_CLOCKS_UNHALTED,PMC1:KERNEL,30,30\n")
        _, printed = self.like(text, "--tolerance", "0", workload=[
            "inject cpu:all 0xc0 100", "inject cpu:all 0xc0,mode=kernel 9", "inject cpu:all 0x76 20",
            "inject cpu:all 0x76,mode=kernel 10"])
        self.assertRegex(printed, r" 200 .* 200 1\.0000 agree .* 60 .* 60 1\.0000 agree 2 within tolerance\.")
        self.assertIn("[other-processor]", printed)

    def test_rates_decide_where_the_durations_differ(self):
        text = perf_text("CPU(s) 0", " 4000  instructions", seconds="4.000000000")
        self.like(text, workload=second_of("inject cpu:0 0xc0 1000"))
        self.like(text, workload=second_of("inject cpu:0 0xc0 4000"), status=1)
        self.like(text, "--basis", "count", workload=second_of("inject cpu:0 0xc0 4000"))

    def test_a_metric_is_worked_out_for_both(self):
        text = perf_text("CPU(s) 0", " 3000  instructions:u", " 2000  cycles:u")
        _, printed = self.like(text, "--metric", "ipc=instructions:u/cycles:u",
                               workload=second_of("inject cpu:0 0xc0 3000", "inject cpu:0 0x76 2000"))
        self.assertRegex(printed, r"ipc 1\.50* ipc 1\.50* 1\.0000 agree")

    def test_a_group_that_the_file_lacks_is_still_counted(self):
        counts, printed = self.like(perf_text("CPU(s) 0", " 5  instructions"), "-g", "mem",
                                    workload=second_of("inject cpu:0 0xc0 5"))
        self.assertEqual(counts.status("mem_volume"), "ok")
        self.assertIn("[metric-left-out]", printed)

    def test_cpus_come_from_rows_from_a_system_wide_count_or_from_the_options(self):
        rows = "CPU1;5;;instructions;1000000000;100.00;;\nCPU6;5;;instructions;1000000000;100.00;;\n"
        for text, options, total in [(rows, [], 10), (perf_text("system wide", " 160  instructions"), [], 160),
                                     (perf_text("./app", " 5  instructions"), ["-C", "3"], 5),
                                     (perf_text("CPU(s) 900", " 5  instructions"), ["-C", "3"], 5)]:
            counts, printed = self.like(text, *options, workload=second_of("inject cpu:all 0xc0 5"))
            self.assertEqual(counts.value("instructions"), total)
            self.assertNotIn("cpus-not-named", printed)

    def test_a_file_that_names_no_cpus_gets_a_warning(self):
        _, printed = self.like(perf_text("./app", " 5  instructions"), workload=second_of("inject cpu:0 0xc0 5"))
        self.assertIn("[cpus-not-named]", printed)

    def test_more_events_than_counters_are_multiplexed_and_nothing_else_is_shown(self):
        codes = range(0xC1, 0xC9)
        text = perf_text("CPU(s) 0", *(f" 1000000  r{code:x}" for code in codes))
        counts, printed = self.like(text, workload=[*(f"flow cpu:0 {code} 1000000" for code in codes), *second_of()])
        self.assertEqual(counts.status("rc1"), "scaled")
        self.assertIn(" 8 within tolerance. ", printed)

    def test_an_event_that_cannot_be_counted_here_is_named_with_the_reason(self):
        _, printed = self.like(perf_text("CPU(s) 0", " 5  instructions", " 9  made_up_event"),
                               workload=second_of("inject cpu:0 0xc0 5"))
        self.assertRegex(printed, r"left out: .*made_up_event.*no such event.*\[event-left-out\]")

    def test_a_result_of_msrstat_is_repeated_but_not_on_another_generation(self):
        machine = self.machine("genoa:clock=manual")
        workload = second_of("inject cpu:2 0xc2 5")
        machine.msrstat("run", "-C", "2", "-e", "branches:u", "-o", "old.json", workload=workload, status=0)
        text = (machine.folder / "old.json").read_text()
        self.assertEqual(self.like(text, workload=workload)[0].value("branches:u"), 5)
        self.assertIn("need not mean the same", self.like(text, machine="skylake-sp", status=125)[1])

    def test_a_number_picks_a_run(self):
        text = perf_text("CPU(s) 0", " 5  instructions") + "\n" + perf_text("CPU(s) 1", " 7  branches")
        counts, _ = self.like(text, name="file#2", workload=second_of("inject cpu:1 0xc2 7", "inject cpu:0 0xc2 9"))
        self.assertEqual({row["name"]: row["value"] for row in counts}, {"branches": "7"})

    def test_what_cannot_be_repeated_is_refused_before_any_write(self):
        usual = perf_text("CPU(s) 0", " 5  instructions")
        for text, options, message in [(perf_text("./app", " 7  page-faults"), [], "no event that msrstat can count"),
                                       (perf_text("CPU(s) 900", " 5  cycles"), [], "CPU 900, which is not online"),
                                       (usual, ["--cross-check"], "--cross-check")]:
            self.assertIn(message, self.like(text, *options, status=125)[1])
            self.assertEqual(self.model.writes(), [])

    def test_the_output_cannot_replace_the_file(self):
        text = perf_text("CPU(s) 0", " 5  instructions")
        for name in "file", "file#1":
            self.like(text, "-o", "file", name=name, status=125)
            self.assertEqual((self.model.folder / "file").read_text(), text)
