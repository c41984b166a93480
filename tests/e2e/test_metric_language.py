"""The metric language as users meet it: names of metrics, constants, trees, and the events of stored results."""

import json

from tests.e2e import harness

WORK = ["inject cpu:0 0xc0 3000", "inject cpu:0 0x76 1000", "inject cpu:0 0xc2 600", "advance 2s"]
TREE = """\
metric outer = 2 * inner   # named before it is defined
metric inner [%] = 100 * branches / instructions if #SMT_on else 0 # a comment after a constant
parent inner = outer
threshold inner = inner > 10 & cycles > 5
[haswell]
metric elsewhere = cycles
[*]
metric needs elsewhere = 2 * elsewhere
"""


def metric_options(formulas):
    return [word for formula in formulas for word in ("--metric", formula)]


class Names(harness.TestCase):
    def test_a_metric_names_a_groups_and_another_in_any_order(self):
        counts = self.machine().count("-C", 0, "--metric", "b=a + 1", "--metric", "a=10 * ipc", "-g", "ipc",
                                      workload=WORK)
        self.assertEqual((counts.value("a"), counts.value("b")), (30, 31))

    def test_a_groups_metric_wins_over_an_event_of_its_name(self):
        counts = self.machine("icelake-sp").count(
            "-C", 0, "-g", "topdown", "--metric", "m=retiring", "--metric", "e={retiring}",
            workload=["inject cpu:0 0/4 255000", "inject cpu:0 0/0x80 102000", "inject cpu:0 0/0x83 153000"])
        self.assertAlmostEqual(counts.value("m"), 40)
        self.assertAlmostEqual(counts.value("e"), 102000)

    def test_each_core_type_names_its_own(self):
        counts = self.machine("alderlake").count(
            "-C", "0,12", "-g", "ipc", "--metric", "m=2 * ipc if has_event(slots) else 10 * ipc",
            workload=["inject cpu:0 0xc0 400", "inject cpu:12 0xc0 50", "inject cpu:0,12 0x3c 100"])
        self.assertEqual({row["pmu"]: row["value"] for row in counts.rows("m")}, {"cpu_core": "8", "cpu_atom": "5"})

    def test_a_circle_is_refused(self):
        result = harness.msrstat("plan", "--model", "genoa", *metric_options(["a=b + cycles", "b=2 * a"]), status=2)
        self.assertIn("'a' is defined in terms of itself", result.stderr)

    def test_report_names_the_stored_metrics_and_may_redefine_one_by_itself(self):
        machine = self.machine()
        machine.msrstat("run", "-C", 0, "-g", "ipc", "-o", "run.json", workload=WORK, status=0)
        rows = machine.msrstat("report", "run.json", "--format", "csv",
                               *metric_options(["both=ipc * cpi", "ipc=2 * ipc"]), status=0).csv()
        self.assertEqual(rows.value("ipc"), 6)
        self.assertAlmostEqual(rows.value("both"), 2)


class Constants(harness.TestCase):
    def values(self, model, cpus, *expressions):
        formulas = [f"m{i}={text}" for i, text in enumerate(expressions)]
        counts = self.machine(model).count("-C", cpus, "-e", "cycles", *metric_options(formulas), workload=["exit 0"])
        return [counts.value(f"m{i}") for i in range(len(expressions))]

    def test_they_are_the_whole_machines_whichever_cpus_are_counted(self):
        self.assertEqual(self.values("genoa:sockets=2,cores=4,threads=2", 1, "#SMT_on", "#threads_per_core",
                                     "#num_cpus_online", "#num_cores", "#cores_per_socket", "#num_packages"),
                         [1, 2, 16, 8, 4, 2])
        self.assertEqual(self.values("opteron-6172:sockets=2", 0, "#smt_on", "#sockets", "#nodes"), [0, 2, 4])

    def test_core_wide_means_that_no_sibling_is_missing(self):
        for cpus, expected in (("1", 0), ("1,5", 1), ("1,5,2", 0)):
            self.assertEqual(self.values("genoa:sockets=1,cores=4,threads=2", cpus, "#core_wide"), [expected], cpus)

    def test_boxes_are_those_of_one_socket(self):
        self.assertEqual(self.values("genoa:sockets=2,cores=2,threads=1", "0-3", "boxes(umc_cas_cmd.rd)",
                                     "source_count(cycles)"), [12, 1])

    def test_only_the_events_of_the_branch_that_holds_are_counted(self):
        for threads, names in ((2, ["instructions", "m"]), (1, ["branches", "m"])):
            counts = self.machine(f"genoa:threads={threads}").count(
                "-C", 0, "--metric", "m=instructions if #smt_on else branches", workload=WORK)
            self.assertEqual([row["name"] for row in counts], names)

    def test_a_stored_metric_needs_no_machine(self):
        machine = self.machine("genoa:sockets=2,cores=2")
        machine.msrstat("run", "-C", 0, "--metric", "m=instructions / #sockets", "-o", "run.json", workload=WORK,
                        status=0)
        stored = json.loads((machine.folder / "run.json").read_text())
        del stored["origins"][0]["machine"]
        (machine.folder / "run.json").write_text(json.dumps(stored))
        self.assertEqual(machine.msrstat("report", "run.json", "--format", "csv", status=0).csv().value("m"), 1500)
        refusal = machine.msrstat("report", "run.json", "--metric", "n=#sockets", status=2)
        self.assertIn("depends on the machine", refusal.stderr)

    def test_merged_results_whose_constants_differ_say_so(self):
        folder = self.folder()
        for rank, sockets in enumerate((1, 2)):
            self.machine(f"genoa:sockets={sockets},cores=2").msrstat(
                "run", "-C", rank, "--metric", "m=cycles / #sockets", "-o", folder / f"{rank}.json", workload=WORK,
                status=0)
        self.assertIn("work out 'm' differently", harness.msrstat("report", *folder.glob("*.json"), status=0).stdout)


class Trees(harness.TestCase):
    def test_parent_and_threshold_are_stored_and_read_back(self):
        machine = self.machine()
        (machine.folder / "tree.txt").write_text(TREE)
        machine.msrstat("run", "-C", 0, "-g", "tree.txt", "-o", "run.json", workload=WORK, status=0)
        self.assertEqual(machine.msrstat("report", "run.json", "--format", "csv", status=0).csv().value("outer"), 40)
        stored = json.loads(machine.msrstat("report", "run.json", "--format", "json", status=0).stdout)
        self.assertEqual([(metric["name"], metric.get("parent")) for metric in stored["metrics"]],
                         [("outer", None), ("inner", "outer")])
        threshold = stored["metrics"][1]["threshold"]
        self.assertEqual(threshold["postfix"], "100 $0 * $1 / 10 > $2 5 > &")
        self.assertEqual([stored["events"][i]["name"] for i in threshold["operands"]],
                         ["branches", "instructions", "cycles"])

    def test_a_fault_is_named_with_its_line(self):
        path = self.folder() / "tree.txt"
        for line, message in (("parent outer = inner", "'outer' would be a part of itself"),
                              ("parent outer = typo", "there is no metric 'typo'"),
                              ("threshold typo = 1", "there is no metric 'typo'"),
                              ("threshold inner >= 1", "not a metric and its threshold"),
                              ("let a = (cycles", "column 8: expected ')'")):
            path.write_text(f"{TREE}{line}\n")
            self.assertIn(f"tree.txt:9: {message}",
                          harness.msrstat("plan", "--model", "genoa", "-g", path, status=2).stderr)

    def test_a_definition_that_doubles_a_thousand_times_stays_small(self):
        machine = self.machine()
        (machine.folder / "g.txt").write_text("let a = cycles\n" + "let a = ($a + $a) / 2\n" * 1000
                                              + "event $a\nmetric m = $a\n")
        counts = machine.count("-C", 0, "-g", "g.txt", workload=WORK)
        self.assertEqual((counts.value("cycles"), counts.value("m")), (1000, 1000))


class StoredEvents(harness.TestCase):
    def report(self, rows, *arguments, status=0):
        path = self.folder() / "perf.csv"
        path.write_text("".join(f"{value},{unit},{name},2000000000,100.00,,\n" for value, unit, name in rows))
        return harness.msrstat("report", path, *arguments, status=status)

    def boxes(self, *values):
        return [(value, "", f"uncore_imc_{box}/event=0x4,umask=0x3/") for box, value in enumerate(values)]

    def test_boxes_are_summed_and_named(self):
        rows = self.boxes(5000000, 3000000, "<not supported>")
        for arguments in (["--model", "ivybridge-ep", "--metric", "m=64*UNC_M_CAS_COUNT.RD"],
                          ["--metric", "m=64*{uncore_imc/event=0x4,umask=0x3/}"]):
            self.assertEqual(self.report(rows, *arguments, "--format", "csv").csv().value("m"), 512000000)
            text = " ".join(self.report(rows, *arguments).stdout.split())
            self.assertIn("boxes 0-1; left out as unavailable: 2", text)

    def test_a_box_that_was_not_counted_leaves_the_sum_without_a_number(self):
        rows = self.report(self.boxes(5000000, "<not counted>"), "--model", "ivybridge-ep", "--metric",
                           "m=UNC_M_CAS_COUNT.RD", "--format", "csv").csv()
        self.assertEqual((rows.row("m")["value"], rows.row("m")["status"]), ("", "not-counted"))

    def test_a_group_takes_boxes_and_a_box_that_is_there_twice_counts_once(self):
        rows = self.boxes(5000000, 3000000) + [(5000000, "", "UNC_M_CAS_COUNT.RD [uncore_imc_0]")]
        report = self.report(rows, "--model", "ivybridge-ep", "-g", "mem", "--metric", "n=boxes(UNC_M_CAS_COUNT.RD)",
                             "--format", "csv").csv()
        self.assertEqual((report.value("mem_read_volume"), report.value("n")), (0.512, 2))

    def test_boxes_of_a_run_of_our_own_are_summed_in_every_scope(self):
        machine = self.machine("skylake-sp:sockets=1")
        machine.msrstat("run", "-C", 0, "-e", "CAS_COUNT_RD:MBOX0C0,CAS_COUNT_RD:MBOX1C0", "-o", "run.json",
                        workload=["inject imc:0.0-1 4/3 1000"], status=0)
        for scope in ([], ["-A"], ["--per-socket"]):
            rows = machine.msrstat("report", "run.json", "--metric", "m=UNC_M_CAS_COUNT.RD", "--format", "csv", *scope,
                                   status=0).csv()
            self.assertEqual(rows.value("m"), 2000, scope)

    def test_one_mode_stands_in_with_a_warning_and_two_add_up(self):
        user = [(2000, "", "cycles:u"), (3000, "", "instructions:u")]
        kernel = [(2000, "", "cycles:k"), (1000, "", "instructions:k")]
        for arguments in (["--model", "skylake", "-g", "ipc"], ["--metric", "ipc=instructions/cycles"]):
            for rows, ipc, codes in ((user, 1.5, {"user-only"}), (kernel, 0.5, {"kernel-only"}),
                                     (user + kernel, 1, set())):
                report = self.report(rows, *arguments, "--format", "csv").csv()
                self.assertEqual((report.value("ipc"), report.codes("ipc") & {"user-only", "kernel-only"}),
                                 (ipc, codes))

    def test_a_fixed_counter_serves_for_its_general_twin(self):
        rows = [(16500, "", "CPU_CLK_UNHALTED.THREAD"), (33000, "", "INST_RETIRED.ANY")]
        self.assertEqual(self.report(rows, "--model", "skylake", "-g", "ipc", "--format", "csv").csv().value("ipc"), 2)

    def test_perfs_mebibytes_serve_for_the_count_of_lines(self):
        rows = [("20000.00", "MiB", "uncore_imc/cas_count_read/"), ("5000.00", "MiB", "uncore_imc/cas_count_write/")]
        report = self.report(rows, "--model", "icelake-sp", "-g", "mem", "--format", "csv").csv()
        self.assertAlmostEqual(report.value("mem_volume"), 25000 * 2**20 / 1e9)
