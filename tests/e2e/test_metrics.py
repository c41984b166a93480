"""Metrics over live counts, and what a live run stores."""

import json

from tests.e2e import harness

WORK = ["inject cpu:0 0xc0 3000", "inject cpu:0 0x76 1000", "inject cpu:1 0xc0 1000", "inject cpu:1 0x76 4000",
        "inject umc:0.0-1 0x0a/1 500", "advance 2s"]


class Metrics(harness.TestCase):
    def test_a_metric_pulls_in_its_events_and_shows_them(self):
        counts = self.machine("genoa:clock=manual").count(
            "-C", "0-1", "--metric", "ipc=instructions/{cpu/event=0x76/}", "--metric", "rate[1/s]=r00c0/time", workload=WORK)
        self.assertEqual([(row["name"], row["value"], row["unit"]) for row in counts],
                         [("instructions", "4000", ""), ("cpu/event=0x76/", "5000", ""), ("ipc", "0.8", ""),
                          ("rate", "2000", "1/s")])

    def test_a_bad_expression_is_refused_at_its_column_before_any_write(self):
        machine = self.machine()
        for text, cause in (("m=cycles/(instructions", "column 21: expected ')'"), ("m=2*instrutions", "column 3: ")):
            self.assertIn(cause, machine.msrstat("run", "--metric", text, "--", "true", status=125).stderr)
        self.assertEqual(machine.writes(), [])

    def test_each_core_type_has_its_own_metric(self):
        counts = self.machine("alderlake").count("-C", "0,12", "--metric", "ipc=instructions/cycles", workload=[
            "inject cpu:0 0xc0 400", "inject cpu:12 0xc0 50", "inject cpu:0,12 0x3c 100"])
        self.assertEqual({row["pmu"]: row["value"] for row in counts}, {"cpu_core": "4", "cpu_atom": "0.5"})

    def test_a_metric_over_cores_and_a_shared_unit_is_marked_unless_the_whole_socket_is_counted(self):
        machine = self.machine("genoa:sockets=2,cores=2,threads=1")
        for cpus, marked in (("0", True), ("0-1", False), ("0-2", True)):
            counts = machine.count("-C", cpus, "--metric", "m=umc_cas_cmd.rd/instructions", workload=WORK[:-1])
            self.assertEqual("mixed-scope" in counts.row("m")["notes"], marked, cpus)

    def is_mixed(self, description, cpus, expression, *command, **columns):
        counts = self.machine(description).count("-C", cpus, "--metric", f"m={expression} + 1", "--", *command or ["true"])
        return "mixed-scope" in counts.codes("m", **columns)

    def test_a_metric_over_a_part_of_a_core_or_an_l3_is_marked_as_mixed(self):
        for unit, part, whole in (("power_core/energy-core/", "2", "2,18"), ("amd_l3/event=4,umask=0xff/", "0-7", "0-7,16-23")):
            for cpus in (part, whole):
                self.assertEqual(self.is_mixed("genoa", cpus, f"{{{unit}}} + instructions"), cpus == part, (unit, cpus))

    def test_a_metric_over_one_core_type_or_one_threads_region_is_mixed_even_on_a_whole_socket(self):
        energy = "{power/energy-pkg/} + instructions"
        self.assertTrue(self.is_mixed("alderlake", "0-19", energy, pmu="cpu_core"))
        for region in ("", "a"):
            self.assertEqual(self.is_mixed("genoa:cores=2,threads=1", "0-1", energy, harness.workload_program("marks"),
                                           "begin=a", "end=a", region=region), region == "a")

    def test_ranks_that_together_cover_a_socket_mix_no_scopes(self):
        machine = self.machine("genoa:cores=3,threads=1")
        for rank in range(3):
            machine.msrstat("run", "-C", rank, "--metric", "m=umc_cas_cmd.rd/instructions", "-o", f"{rank}.json",
                            workload=["inject cpu:all 0xc0 5"], env={"SLURM_PROCID": str(rank)}, status=0)
        for ranks in (2, 3):
            merged = machine.msrstat("report", "--format", "csv", *(f"{rank}.json" for rank in range(ranks)), status=0)
            self.assertEqual("mixed-scope" in merged.csv().row("m", rank="total")["notes"], ranks == 2)

    def test_what_both_core_types_count_alike_is_still_reported_apart(self):
        machine = self.machine("alderlake")
        counts = machine.count("-C", "0,1,12", "-e", "msr/aperf/,msr/mperf/", "--metric",
                               "boost={msr/aperf/}/{msr/mperf/}", workload=[
            "inject cpu:0,1 msr=0xe8 400", "inject cpu:12 msr=0xe8 50", "inject cpu:0,1,12 msr=0xe7 100"])
        self.assertEqual([(row["pmu"], row["name"], row["value"]) for row in counts],
                         [("cpu_core", "msr/aperf/", "800"), ("cpu_atom", "msr/aperf/", "50"),
                          ("cpu_core", "msr/mperf/", "200"), ("cpu_atom", "msr/mperf/", "100"),
                          ("cpu_core", "boost", "4"), ("cpu_atom", "boost", "0.5")])
        self.assertEqual(machine.msrstat("report", "counts.csv", "--format", "csv", status=0).csv(), counts)

    def test_a_bound_that_only_a_later_repeat_breaks_is_said(self):
        script = f"mkdir first || {harness.SIMCTL} 'inject cpu:0 0xc3 100000'"
        counts = self.machine().count("-C", "0", "-r", "2", "-e", "branches,branch-misses", "--", "sh", "-c", script)
        self.assertIn("bound-subset", counts.row("branch-misses", repeat="mean")["notes"])

    def test_a_broken_bound_is_said_beside_the_count_and_its_metrics(self):
        machine = self.machine()
        arguments = ("-C", "0", "-e", "branches,branch-misses", "--metric", "m={branch-misses}/branches")
        notes = {}
        for misses in (10**6, 10**8):
            counts = machine.count(*arguments, workload=["inject cpu:0 0xc2 10000000", f"inject cpu:0 0xc3 {misses}"])
            notes[misses] = [counts.codes(name) for name in ("branch-misses", "m")]
        self.assertEqual([high - low for low, high in zip(*notes.values())], [{"bound-subset"}] * 2)


class StoredRuns(harness.TestCase):
    def setUp(self):
        self.genoa = self.machine("genoa:clock=manual")
        self.genoa.msrstat("run", "-C", "0-1", "-e", "ex_ret_instr,ls_not_halted_cyc", "-g", "mem", "-o", "run.json",
                           workload=WORK, status=0)
        self.path = self.genoa.folder / "run.json"

    def test_the_stored_result_prints_what_the_run_would_have_in_any_scope(self):
        for scope in ([], ["-A"], ["--per-core"], ["--per-socket"]):
            live = self.genoa.count("-C", "0-1", "-e", "ex_ret_instr,ls_not_halted_cyc", "-g", "mem", *scope, workload=WORK)
            self.assertEqual(harness.msrstat("report", self.path, "--format", "csv", *scope, status=0).csv(), live)

    def test_a_group_or_metric_added_afterwards_finds_its_events_by_what_they_program(self):
        rows = harness.msrstat("report", self.path, "-g", "ipc", "--metric", "bytes=64*{amd_umc/event=0xa,rdwrmask=1/}",
                               "--format", "csv", status=0).csv()
        self.assertEqual((rows.value("ipc"), rows.value("bytes")), (0.8, 64000))
        refusal = harness.msrstat("report", self.path, "--metric", "user=instructions:u", status=2)
        self.assertIn("no count of 'instructions:u'", refusal.stderr)

    def test_it_holds_the_machine_and_every_control_value_that_was_written(self):
        origin = json.loads(self.path.read_text())["origins"][0]
        self.assertEqual(origin["machine"]["generation"], "zen4")
        self.assertIn(["msr", 1, "0xc001020a", "0xffffffffffffffff", "0x4300c0"], origin["setup"][0])
