"""What a reader is told, and is spared."""

from tests.e2e import harness


class Wording(harness.TestCase):
    def report(self, description, *arguments):
        return self.machine(description).msrstat("run", *arguments, status=0).stderr

    def test_a_report_says_once_that_it_is_simulated(self):
        self.assertEqual(self.report("genoa", "-C", "0", "true").lower().count("simulated"), 1)

    def test_a_run_on_part_of_a_socket_says_how_far_a_shared_unit_reaches(self):
        self.assertIn("uncore_imc counts all that happens in socket 1,",
                      self.report("skylake-sp:sockets=2", "-C", "S1:0", "-g", "mem", "true"))
        self.assertNotIn("shared-unit", self.report("skylake-sp:sockets=2", "-C", "S1", "-g", "mem", "true"))
        self.assertNotIn("shared-unit", self.report("skylake-sp:sockets=2", "-C", "S1:0", "-g", "ipc", "true"))

    def test_only_explain_says_whose_table_a_name_came_from(self):
        self.assertNotIn("tool-name", self.report("genoa", "-C", "0", "-e", "RETIRED_INSTRUCTIONS", "true"))
        self.assertIn("tool-name", harness.msrstat("explain", "--model", "genoa", "RETIRED_INSTRUCTIONS", status=0).stdout)

    def test_the_whole_runs_times_come_before_its_regions(self):
        text = self.report("genoa", "-C", "0", harness.workload_program("marks"), "begin=solve", "end=solve")
        self.assertLess(text.index("seconds elapsed"), text.index("Region solve"))

    def test_explain_tabulates_the_fields_that_are_set_and_names_the_others(self):
        text = harness.msrstat("explain", "--model", "genoa", "cpu/event=0xc0,cmask=2/u", status=0).stdout
        self.assertRegex(text, r"\n  cmask +31:24 +0x2\n")
        self.assertRegex(text, r"\n  left at 0: edge, inv, kernel, ")

    def test_a_script_names_each_register_that_it_saves(self):
        script = self.machine().msrstat("plan", "-C", "0", "-e", "cycles", "--format", "sh", status=0).stdout
        self.assertRegex(script, r"rdmsr -p 0 -c 0xc0000301\) +# core global control\n")

    def test_a_recipe_for_another_bus_is_told_this_machines(self):
        machine, sample = self.machine("skylake-sp"), harness.SAMPLES / "script-skylake-sp.sh"
        machine.msrstat("run", "--recipe", sample, "true", status=0)
        (machine.folder / "other.sh").write_text(sample.read_text().replace("3a:0a.2", "2e:0a.2"))
        self.assertIn("at 0000:3a:0a.2", machine.msrstat("plan", "--recipe", "other.sh", status=2).stderr)

    def test_a_count_that_perf_gave_in_another_unit_is_offered_with_that_unit(self):
        sample = harness.SAMPLES / "perf-persocket-units.txt"
        refusal = harness.msrstat("report", "--model", "skylake-sp", "-g", "numa", sample, status=2)
        self.assertIn("uncore_imc/cas_count_read/ (in MiB)", refusal.stderr)
