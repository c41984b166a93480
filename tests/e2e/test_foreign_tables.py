"""`report` reads tables of named values: perf's --metric-only, LIKWID's timelines, PCM and turbostat.

The layouts are those of the code that writes them, which each reader names. The numbers are invented.
"""

from tests.e2e import harness
from tests.e2e.test_kept_results import KEPT, report


def values(source, *options, **columns):
    return {(row["name"], row["scope"]): float(row["value"]) if row["value"] else row["status"]
            for row in report(source, *options).csv().rows(**columns)}


def refusal(text):
    return harness.unwrapped(report(text, status=2).stderr)


class MetricOnly(harness.TestCase):
    def test_the_four_shares_of_a_core(self):
        self.assertEqual(values("perf-topdown-columns.txt", "-A"),
                         {("retiring", "core0"): 31, ("bad speculation", "core0"): 4.5,
                          ("frontend bound", "core0"): 12.5, ("backend bound", "core0"): 52})

    def test_long_names_and_their_units_in_text(self):
        names = ["%  tma_retiring", "%  tma_bad_speculation", "%  tma_frontend_bound", "insn per cycle"]
        text = (" Performance counter stats for './app':\n\n" + "".join(f"{name:>20} " for name in names) + "\n" +
                "".join(f"{value:>{max(20, len(name) + 1)}} " for name, value in zip(names, (31.5, 4.5, 12, 1.25))) +
                "\n")
        self.assertEqual([(row["name"], float(row["value"]), row["unit"]) for row in report(text).csv()],
                         [("tma_retiring", 31.5, "%"), ("tma_bad_speculation", 4.5, "%"),
                          ("tma_frontend_bound", 12, "%"),
                          ("insn per cycle", 1.25, "")])

    def test_a_name_keeps_its_modifier(self):
        for rows in ("   %  tma_retiring:u %  tma_backend_bound:u \n        12.5        40.0 \n",
                     "%  tma_retiring:u,%  tma_backend_bound:u,\n12.5,40.0,\n"):
            self.assertEqual(values(rows), {("tma_retiring:u", "total"): 12.5, ("tma_backend_bound:u", "total"): 40})

    def test_a_timeline_by_cpu_is_not_summed(self):
        rows = [(f"{t}.000000000", cpu, t + cpu / 2) for t in (1, 2) for cpu in (0, 1)]
        for text in [" time,cpu,GHz,insn per cycle,\n" + "".join(f"{t},CPU{cpu},3,{ipc},\n" for t, cpu, ipc in rows),
                     "".join(f'{{"interval" : {t}, "cpu" : "{cpu}", "GHz" : "3", "insn per cycle" : "{ipc}"}}\n'
                             for t, cpu, ipc in rows)]:
            self.assertEqual(values(text, name="insn per cycle", time="2.000000000"),
                             {("insn per cycle", "cpu0"): 2, ("insn per cycle", "cpu1"): 2.5})
            self.assertFalse(values(text, time=""))

    def test_text_and_pages_say_where_a_metric_was_taken(self):
        for form in "text", "html":
            self.assertRegex(report("cpu,insn per cycle,\nCPU4,1.25,\nCPU5,2.50,\n", "--format", form).stdout,
                             r"cpu4\D*1.25(.|\n)*cpu5\D*2.50")

    def test_a_missing_value_in_text_is_not_guessed_at(self):
        self.assertIn("1 values under 2 names", refusal("   GHz       insn per cycle\n      1.25\n"))


class LikwidTimeline(harness.TestCase):
    def test_metrics(self):
        self.assertEqual([(row["time"], row["scope"], row["value"])
                          for row in report("likwid-timeline.txt", "-A").csv().rows("CPI")],
                         [("1.000210000", "cpu2", "0.52"), ("2.000455000", "cpu2", "0.55")])

    def test_events_come_name_by_name_and_add_up(self):
        text = ("# HWThreads,4,6\n# GID,EventCount,CpuCount,Total runtime [s],INSTR_RETIRED_ANY,CPU_CLK_UNHALTED_CORE\n"
                "1,2,2,0.5,10.0,20.0,5.0,5.0\nstep 1 done\n1,2,2,1.0,30.0,40.0,5.0,5.0\n")
        self.assertEqual(values(text, "-A", name="INSTR_RETIRED_ANY", time=""),
                         {("INSTR_RETIRED_ANY", "cpu4"): 40, ("INSTR_RETIRED_ANY", "cpu6"): 60})
        self.assertEqual(report("CPU type:\tIntel Skylake processor\n" + text, "-g", "ipc").csv().value("ipc", time=""),
                         5)
        self.assertIn("has 7 cells", refusal(text + "1,2,2,1.5,30.0,40.0,5.0\n"))

    def test_a_row_that_is_stuck_to_the_workloads_line_is_not_lost(self):
        for progress in "....", "step 4", "12":
            text = ("# HWThreads: 4\n# GID|EventCount|CpuCount|Total runtime [s]|INSTR_RETIRED_ANY\n"
                    f"1 1 1 0.5 10\n{progress}1 1 1 1.0 20\n1 1 1 1.5 40\n")
            self.assertEqual(values(text, time=""), {("INSTR_RETIRED_ANY", "total"): 70})

    def test_older_headings_and_rows_without_any(self):
        lines = (KEPT / "likwid-timeline.txt").read_text().replace("HWThreads", "Cores").splitlines(keepends=True)
        self.assertEqual(values("".join(lines), name="CPI", time="1.000210000"), {("CPI", "cpu2"): 0.52})
        self.assertIn("LIKWID's timeline, without the headings", refusal("".join(lines[2:])))


class Damage(harness.TestCase):
    def test_a_row_or_title_that_was_altered_is_refused_and_not_dropped(self):
        for text, message in [
                ("cpu,GHz,insn per cycle,\nCPU0,n/a,1.5,\nCPU1,3.1,1.5,\n", ":2: this row of perf's --metric-only"),
                ((KEPT / "turbostat.txt").read_text().replace("398", "#REF"), ":3: '#REF' under 'Avg_MHz'"),
                ((KEPT / "likwid-short-region.csv").read_text().replace("Group", "GROUP"), ":9: the TABLE line"),
                ('{"unit" : "", "event" : "cycles", "pcnt-running" : 100.00}\n', ":1: this row of perf's")]:
            with self.subTest(message):
                self.assertIn(message, refusal(text))

    def test_a_region_outlasts_a_change_to_the_word_table(self):
        text = (KEPT / "likwid-short-region.csv").read_text()
        self.assertEqual(report(text.replace("TABLE", "Table")).stdout, report(text).stdout)


class Turbostat(harness.TestCase):
    HEADING = "Package\tCore\tCPU\tBusy%\tIRQ\tCPU%c6\tPkgWatt\n"
    SAMPLE = HEADING + ("-\t-\t-\t20.00\t60\t5.00\t70.00\n0\t0\t0\t10.00\t10\t4.00\t30.00\n"
                        "0\t0\t2\t20.00\t20\n1\t0\t1\t30.00\t30\t6.00\t40.00\n")

    def test_the_sample(self):
        self.assertEqual(values("turbostat.txt")["Busy%", "total"], 14.21)
        self.assertEqual(values("turbostat.txt")["IRQ", "total"], 80412)
        self.assertEqual(values("turbostat.txt", "-A")["IRQ", "cpu0"], 20117)

    def test_each_scope_shows_turbostats_own_figure_also_after_storing(self):
        text = "2.000000 sec\n" + self.SAMPLE
        for source in text, report(text, "--format", "json").stdout:
            self.assertEqual(values(source, "--metric", "rate=IRQ/time"),
                             {("Busy%", "total"): 20, ("IRQ", "total"): 60, ("CPU%c6", "total"): 5,
                              ("PkgWatt", "total"): 70, ("rate", "total"): 30})
            self.assertEqual(values(source, "--per-socket", name="PkgWatt"),
                             {("PkgWatt", "socket0"): 30, ("PkgWatt", "socket1"): 40})
            self.assertEqual(values(source, "-A", name="CPU%c6"), {("CPU%c6", "cpu0"): 4, ("CPU%c6", "cpu1"): 6})

    def test_samples_without_times_are_repeats(self):
        for text in ["PkgWatt\tIRQ\n70.00\t1\n80.00\t1\n", self.SAMPLE + self.SAMPLE.replace("70.00", "80.00")]:
            self.assertEqual(values(text, name="PkgWatt", repeat="mean"), {("PkgWatt", "total"): 75})
            self.assertIn("samples-averaged", report(text, "--format", "text").stdout)

    def test_packages_without_ids_are_not_taken_for_samples(self):
        text = "PkgWatt\n70.00\n30.00\n40.00\n" * 2
        self.assertEqual(values(text, repeat="mean"), {("PkgWatt", "total"): 70})
        self.assertIn("summary-only", report(text, "--format", "text").stdout)

    def test_samples_with_times_are_a_timeline(self):
        text = "Time_Of_Day_Seconds\tPkg_J\n1700000002.500000\t10.00\n1700000004.500000\t30.00\n"
        self.assertEqual(report(text, "--metric", "watts=Pkg_J/time").csv().value("watts", time=""), 10)


class Pcm(harness.TestCase):
    PCM = ("System,System,System,System,System,System,Socket 0,Socket 1,Proc Energy (Joules),Proc Energy (Joules)," +
           "Power Plane 0 Energy (Joules)," * 2 + "Power Plane 1 Energy (Joules)," * 2 +
           "Core3 (Socket 1),Core3 (Socket 1),\n"
           "Date,Time,EXEC,IPC,FREQ,INST,IPC,IPC,SKT0,SKT1,SKT0,SKT0,SKT1,SKT1,IPC,TEMP,\n"
           "2024-05-01,23:59:59.000,0.10,1.50,0.20,300.00,1.40,1.60,30.00,40.00,1.00,2.00,3.00,4.00,1.70,N/A,\n"
           "2024-05-02,00:00:01.000,0.10,1.00,0.20,500.00,0.90,1.10,31.00,41.00,1.00,2.00,3.00,4.00,1.20,60,\n")

    def test_pcm(self):
        first = {"time": "2.000000000"}
        self.assertEqual(values(self.PCM, name="IPC", **first), {("IPC", "total"): 1.5})
        self.assertEqual(values(self.PCM, "--per-socket", name="IPC", **first),
                         {("IPC", "socket0"): 1.4, ("IPC", "socket1"): 1.6})
        self.assertEqual(values(self.PCM, "-A", scope="cpu3", **first),
                         {("IPC", "cpu3"): 1.7, ("TEMP", "cpu3"): "not-counted"})
        self.assertEqual(values(self.PCM, time=""),
                         {("INST", "total"): 800, ("Proc Energy (Joules)", "total"): 142,
                          ("Power Plane 0 Energy (Joules)", "total"): 8,
                          ("Power Plane 1 Energy (Joules)", "total"): 12})
        self.assertRegex(report(self.PCM, "--format", "text").stdout, "(?s)own-totals.*start-assumed")

    def test_a_row_that_is_stuck_to_the_workloads_line_is_not_lost(self):
        text = self.PCM.replace("2024-05-02", "step 1: done, fine\n....2024-05-02")
        self.assertEqual(values(text, name="INST", time=""), {("INST", "total"): 800})
        self.assertIn("has 17 cells", refusal(text.replace("....", "one, two")))

    def test_an_older_pcm_names_a_place_once(self):
        text = "System;;;;;Socket0;;\nDate;Time;EXEC;IPC;FREQ;EXEC;IPC;\n2015-03-02;10:00:00.100;0.1;1.5;0.2;0.3;1.4;\n"
        self.assertEqual(values(text, "-A", name="IPC"), {("IPC", "socket0"): 1.4})

    def test_pcm_memory(self):
        text = (",,SKT0,SKT0,SKT0,SKT0,SKT0,SKT0,System,System,System\n"
                "Date,Time,Ch0Read,Ch0Write,Ch1Read,Ch1Write,Mem Read (MB/s),Mem Write (MB/s),Read,Write,Memory\n"
                "2024-05-01,10:00:00.100,  900.00,  100.00,,,  900.00,  100.00,    900.00,    100.00,   1000.00\n")
        self.assertEqual(values(text, "-A"), {("Ch0Read", "socket0"): 900, ("Ch0Write", "socket0"): 100,
                                              ("Mem Read (MB/s)", "socket0"): 900, ("Mem Write (MB/s)", "socket0"): 100,
                                              ("Read", "total"): 900, ("Write", "total"): 100,
                                              ("Memory", "total"): 1000})
        self.assertEqual(report(text).csv().row("Memory")["unit"], "MB/s")

    def test_a_damaged_row_is_refused(self):
        self.assertIn(":3: the row has 15 cells", refusal(self.PCM.replace("1.50,", "")))
        self.assertIn("no later than", refusal(self.PCM.replace("00:00:01", "23:59:59")))
