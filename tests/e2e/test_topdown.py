"""--topdown and -M on the model, whose profiles (tests/sim/profile.c) each have one bottleneck."""
import json
import re

from tests.e2e.harness import ROOT, SIMCTL, TestCase, msrstat, parse_csv, unwrapped

BOTTLENECKS = {  # on Sapphire Rapids, where toplev names the same, and on Zen 5
    "dram-bandwidth": ("mem_bandwidth", "backend_bound_by_memory"),
    "dram-latency": ("mem_latency", "backend_bound_by_memory"),
    "l2": ("l2_bound", "backend_bound_by_memory"),
    "tlb": ("dtlb_load", "backend_bound_by_memory"),
    "mispredicts": ("branch_mispredicts", "bad_speculation_from_mispredicts"),
    "icache": ("code_l2_miss", "frontend_bound_by_latency"),
    "divider": ("fp_divider", "backend_bound_by_cpu"),
    "scalar": ("fp_scalar", "retiring_from_fastpath"),
    "dram-remote": ("mem_latency", "backend_bound_by_memory"),
    "fma": ("core_bound", "backend_bound_by_cpu"),
}
WORK = ["advance 1s"]
LEVEL_1_EVENTS = {"slots", "topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound"}


def marked(rows, code="bottleneck"):
    return [row["name"] for row in rows if code in row["notes"].split()]


def events_by_pass(machine):
    """Of the result in a.json, which has the hidden events too."""
    result, passes = json.loads((machine.folder / "a.json").read_text()), {}
    for count in result["counts"]:
        passes.setdefault(count.get("pass", 0), set()).add(result["events"][count.get("event", 0)]["name"])
    return list(passes.values())


def listed(model):
    return msrstat("list", "metrics", "--model", model, "--format", "json", status=0).json()


class Playing(TestCase):
    def play(self, model, profile="dram-bandwidth", *options):
        return self.machine(",".join([f"{model}:clock=manual,profile={profile}", *options]), exact=False)


class Tree(Playing):
    def test_auto_finds_each_bottleneck_in_at_most_six_runs(self):
        for profile, (node, _) in BOTTLENECKS.items():
            with self.subTest(profile):
                machine = self.play("sapphirerapids", profile)
                rows = machine.count("-C", "2", "--topdown", "auto", "-o", "a.json", workload=WORK)
                self.assertEqual(marked(rows), [node])
                self.assertLessEqual(len(events_by_pass(machine)), 6)
                self.assertEqual({row["status"] for row in rows} - {"ok", "scaled"}, set())
                machine.assert_as_found()

    def test_the_watchdogs_counter_is_not_needed(self):
        rows = self.play("sapphirerapids", "tlb", "watchdog=on").count("-C", "2", "--topdown", "auto", workload=WORK)
        self.assertEqual(marked(rows), ["dtlb_load"])
        for model in "haswell", "skylake-sp", "icelake-sp", "alderlake", "sierraforest", "genoa":
            rows = self.play(model, "normal", "watchdog=on").count("-a", "--topdown", "3", workload=WORK)
            self.assertEqual({row["status"] for row in rows} - {"ok", "scaled"}, set(), model)

    def test_zen_reaches_level_2(self):
        for profile, (_, node) in BOTTLENECKS.items():
            with self.subTest(profile):
                rows = self.play("turin", profile).count("-C", "2", "--topdown", "auto", workload=WORK)
                self.assertEqual(marked(rows), [node])
        for model, node in ("genoa", "backend_bound_memory"), ("venice", "backend_bound_by_memory"):
            rows = self.play(model).count("-C", "2", "--topdown", "2", workload=WORK)
            self.assertAlmostEqual(rows.value(node), 70, delta=0.1)
            self.assertEqual(marked(rows), [node])

    def test_a_level_says_its_runs_and_has_level_1_in_each(self):
        machine = self.play("sapphirerapids")
        rows = machine.count("-C", "2", "--topdown", "4", "-o", "a.json", workload=WORK)
        runs = len(events_by_pass(machine))
        self.assertEqual(marked(rows), ["mem_bandwidth"])
        self.assertLessEqual(runs, 18)
        self.assertEqual(rows.result.stderr.splitlines()[:2],
                         [f"msrstat: this takes {runs} runs", f"msrstat: pass 1 of {runs}"])
        for events in events_by_pass(machine):
            self.assertLessEqual(LEVEL_1_EVENTS, events)
        # ports_utilization takes every general counter, and leaves none for the correction of frontend_bound.
        self.assertEqual(sum("INT_MISC.UOP_DROPPING" not in events for events in events_by_pass(machine)), 1)

    def test_a_node_is_high_only_under_a_high_parent(self):
        rows = self.play("sapphirerapids").count("-C", "2", "--topdown", "4", workload=WORK)
        self.assertEqual(marked(rows, "over-threshold"),
                         ["backend_bound", "memory_bound", "l3_miss_bound", "mem_bandwidth"])

    def test_multiplexed_it_is_one_run(self):
        machine = self.machine("sapphirerapids:clock=eager,profile=divider", exact=False)
        rows = machine.count("-C", "2", "--topdown", "4", "--multiplex", "--duration", "5")
        self.assertEqual(marked(rows), ["fp_divider"])
        self.assertEqual((rows.status("backend_bound"), rows.status("fp_divider")), ("ok", "scaled"))

    def test_text_is_an_indented_tree_with_advice(self):
        text = self.play("sapphirerapids").msrstat("run", "-C", "2", "--topdown", "auto", workload=WORK,
                                                   status=0).stderr
        self.assertRegex(text, r"\n backend_bound +78\.0 %  high\n   memory_bound ")
        self.assertRegex(text, r"\n       mem_bandwidth +84\.0 %  <== the bottleneck\n")
        self.assertNotIn("fetch_latency", text)
        self.assertEqual(unwrapped(text).count("The bottleneck is mem_bandwidth, at 84.0%: loads wait for memory"), 1)
        self.assertIn("0.0 points at level 1", unwrapped(text))

    def test_drift_at_level_1_is_a_warning(self):
        machine = self.machine("sapphirerapids:clock=manual,profile=scalar", exact=False)
        script = ('test -e ran && "$0" "inject cpu:2 0/0x4 9000000000" "inject cpu:2 0/0x83 9000000000"; '
                  'touch ran; "$0" "advance 1s"')
        text = machine.msrstat("run", "-C", "2", "--topdown", "3", "--", "sh", "-c", script,
                               SIMCTL, status=0).stderr
        self.assertRegex(unwrapped(text), r"warning: the \d+ passes differ by .* \d\d\.\d points at level 1, in ")

    def test_report_gives_the_same_tree_from_every_stored_form(self):
        machine = self.play("sapphirerapids", "tlb")
        machine.msrstat("run", "-C", "2", "--topdown", "auto", "-r", "2", "-o", "a.json", "-o", "a.jsonl",
                        "-o", "a.txt", workload=WORK, status=0)
        for name in "a.json", "a.jsonl":
            self.assertEqual(machine.msrstat("report", name, status=0).stdout, (machine.folder / "a.txt").read_text())
        again = machine.msrstat("report", "--topdown", "2", "--format", "json", "a.json", status=0).json()
        [verdict] = [note["text"] for note in again["notes"] if note["code"] == "bottleneck"]
        self.assertIn("The bottleneck is memory_bound", verdict)

    def test_a_file_of_perfs_has_a_tree_as_deep_as_its_events(self):
        path = self.perf_file(6)
        arguments = "report", "--model", "sapphirerapids", "--topdown", "4", path
        rows = parse_csv(msrstat(*arguments, "--format", "csv", status=0).stdout)
        self.assertEqual((marked(rows), rows.value("icache_misses")), (["icache_misses"], 30))
        self.assertEqual((rows.status("itlb_misses"), rows.codes("itlb_misses")), ("unavailable", {"lacks-event"}))
        self.assertEqual(rows.rows("l1_bound"), [])
        self.assertIn("The cause may lie in itlb_misses", unwrapped(msrstat(*arguments, status=0).stdout))

    def perf_file(self, icache_stalls):
        shares = {"slots": 100, "topdown-retiring": 20, "topdown-bad-spec": 5, "topdown-fe-bound": 45,
                  "topdown-be-bound": 30, "topdown-heavy-ops": 2, "topdown-br-mispredict": 4, "topdown-fetch-lat": 40,
                  "topdown-mem-bound": 22, "INT_MISC.UOP_DROPPING": 0, "CPU_CLK_UNHALTED.THREAD": 20,
                  "ICACHE_DATA.STALLS": icache_stalls}
        path = self.folder() / "perf.csv"
        path.write_text("".join(f"{share * 10**7},,{name},1000000000,100.00,,\n" for name, share in shares.items()))
        return path

    def test_auto_in_a_report_opens_only_the_high_nodes(self):
        path = self.perf_file(6)
        whole, auto = ({row["name"] for row in parse_csv(msrstat(
            "report", "--model", "sapphirerapids", "--topdown", level, "--format", "csv", path, status=0).stdout)}
            for level in ("4", "auto"))
        self.assertLessEqual({"icache_misses", "memory_bound", "core_bound"}, auto)
        self.assertEqual(whole - auto, {"branch_mispredicts", "machine_clears", "light_operations", "heavy_operations"})

    def test_a_share_that_cannot_be_is_called_so(self):
        for stalls, is_said in (20, False), (30, True):  # of 20 cycles
            rows = msrstat("report", "--model", "sapphirerapids", "--topdown", "3", "--format", "csv",
                           self.perf_file(stalls), status=0).csv()
            self.assertEqual("impossible-share" in rows.codes("icache_misses"), is_said)

    def test_each_core_type_has_a_tree(self):
        machine = self.play("alderlake")
        text = machine.msrstat("run", "-a", "--topdown", "2", workload=WORK, status=0).stderr
        big, small = re.split(r"Top-down on cpu_(?:core|atom):", text)[1:]
        self.assertRegex(big, r"memory_bound .* <== the bottleneck")
        self.assertIn("resource_bound", small)
        self.assertNotIn("resource_bound", machine.msrstat("run", "-C", "big", "--topdown", "2", workload=WORK).stderr)

    def test_nodes_that_need_sampling_are_estimates_or_unavailable(self):
        rows = self.play("graniterapids").count("-C", "2", "--topdown", "4", workload=WORK)
        self.assertIn("typical-latency", rows.codes("l3_hit_latency"))
        self.assertIsNotNone(rows.value("l3_hit_latency"))
        rows = self.play("lunarlake").count("-C", "0", "--topdown", "3", workload=WORK)
        self.assertEqual(rows.status("ret_mispredicts"), "unavailable")
        self.assertIn("needs-sampling", rows.codes("ret_mispredicts"))

    def test_formulas_follow_smt_and_the_counted_threads(self):
        def count(options, cpus):
            machine = self.machine("skylake-sp:clock=manual" + options, exact=False)
            return machine.count("-C", cpus, "-A", "--topdown", "1", workload=WORK)

        alone, whole, one = count(",threads=1", "2"), count("", "2,10"), count("", "2")
        self.assertAlmostEqual(alone.value("retiring", scope="cpu2"), 100 * 1.25 / 4, places=3)
        self.assertAlmostEqual(whole.value("retiring", scope="core2"), 100 * 2 * 1.25 / 4, places=3)
        self.assertIn("by-core", whole.codes("retiring"))
        # The model's sibling is never idle, so the thread has half of the slots.
        self.assertAlmostEqual(one.value("retiring", scope="cpu2"), 100 * 1.25 / 2, delta=1)

    def test_the_group_keeps_its_names_beside_the_tree(self):
        rows = self.play("sapphirerapids").count("-C", "2", "-g", "topdown", "--topdown", "1", workload=WORK)
        self.assertEqual(marked(rows), ["backend_bound"])
        self.assertAlmostEqual(rows.value("memory_bound"), 70, delta=1)

    def test_what_cannot_be_done_is_refused(self):
        machine = self.play("sapphirerapids")
        for arguments, message in ((["7"], "auto or a level from 1 to 6"), (["auto", "-I", "100"], "name a level"),
                                   (["auto", "--multiplex"], "name a level")):
            self.assertIn(message, machine.msrstat("run", "--topdown", *arguments, workload=WORK, status=125).stderr)
        self.assertIn("no top-down tree", msrstat("plan", "--model", "zen3", "--topdown", "1", status=2).stderr)

    def test_every_node_that_can_be_marked_has_advice(self):
        advised = {name for line in (ROOT / "cli/results/topdown/advice.tsv").read_text().splitlines()[1:]
                   for name in line.split("\t")[0].split()}
        nodes = {cells[0] for path in (ROOT / "arch/metrics/vendors").iterdir()
                 for cells in (line.split("\t") for line in path.read_text().splitlines()[3:]) if cells[1]}
        self.assertEqual(nodes, advised)


class Metrics(Playing):
    def test_names_are_perfs_or_intels_old_or_new(self):
        machine = self.play("sapphirerapids")
        for name in "L3_Miss_Bound", "tma_l3_miss_bound", "tma_dram_bound", "DRAM_Bound":
            self.assertAlmostEqual(machine.count("-C", "2", "-M", name, workload=WORK).value("l3_miss_bound"), 59, 2)
        self.assertIn("[metric-renamed]", machine.msrstat("run", "-M", "tma_dram_bound", workload=WORK).stderr)

    def test_a_group_brings_its_metrics_and_no_tree(self):
        rows = self.play("sapphirerapids").count("-C", "2", "-M", "TopdownL1,tma_backend_bound_group", workload=WORK)
        self.assertEqual(marked(rows, "over-threshold"), ["backend_bound", "memory_bound"])
        self.assertEqual(marked(rows), [])
        self.assertAlmostEqual(rows.value("core_bound"), 8, delta=1)

    def test_a_formula_may_name_one(self):
        rows = self.play("sapphirerapids").count("-C", "2", "-M", "l3_miss_bound", "--metric", "half=l3_miss_bound/2",
                                                 workload=WORK)
        self.assertAlmostEqual(rows.value("half"), 29.5, 2)

    def test_an_uncore_clock_is_right_for_any_number_of_sockets(self):
        machine = self.play("sapphirerapids", "normal", "sockets=2")
        clock = machine.count("-C", "2", "-e", "uncore_cha_0/event=1/", workload=WORK).value("uncore_cha_0/event=1/")
        for cpus in ["-C", "2"], ["-a"]:
            rows = machine.count(*cpus, "-M", "uncore_frequency", workload=WORK)
            self.assertAlmostEqual(rows.value("uncore_frequency"), clock / 1e9, 3)

    def test_an_unknown_name_gets_suggestions(self):
        for name, meant in ("tma_memry_bound", "memory_bound"), ("MemoryBw2", "MemoryBW"), ("dtlb_lo", "dtlb_load"):
            self.assertRegex(msrstat("plan", "--model", "sapphirerapids", "-M", name, status=2).stderr,
                             f"did you mean.* {meant}[,?]")

    def test_suggestions_know_old_names_and_the_other_options(self):
        for *arguments, remedy in (
                ("plan", "-M", "tma_dram_bond", "did you mean l3_miss_bound"),
                ("plan", "-M", "ipc", "did you mean -g ipc, info_thread_ipc"),
                ("plan", "-g", "tma_dram_bound", "come with -M"),
                ("plan", "-e", "tma_dram_bound", "comes with -M"),
                ("explain", "tma_dram_bond", "did you mean the metric l3_miss_bound"),
                ("explain", "l3_mis_bound", "Metrics with such a name: l3_miss_bound"),
                ("explain", "membound", "'msrstat plan -g membound'")):
            self.assertIn(remedy, unwrapped(msrstat(*arguments, "--model", "sapphirerapids", status=2).stderr))

    def test_one_of_the_other_core_type_is_called_so(self):
        text = self.play("alderlake").msrstat("plan", "-C", "small", "-M", "tma_dram_bound", status=2).stderr
        self.assertIn("only for another type of core", unwrapped(text))

    def test_list_takes_every_name_that_m_takes(self):
        for *words, names in (("tma_dram_bound", ["l3_miss_bound"]), ("dram", "bound", ["l3_miss_bound"]),
                              ("TopdownL1", ["frontend_bound", "bad_speculation", "backend_bound", "retiring"])):
            result = msrstat("list", "metrics", "--model", "sapphirerapids", "--names", *words, status=0)
            self.assertEqual(result.stdout.split(), names)

    def test_nearly_all_can_be_computed_and_the_rest_say_why(self):
        for model in "skylake-sp", "icelake-sp", "sapphirerapids", "zen4", "zen5":
            metrics = listed(model)
            lacking = [metric for metric in metrics if metric["available"] == "no"]
            self.assertLessEqual(len(lacking), 0.05 * len(metrics), json.dumps(lacking))
            self.assertTrue(all(metric["reason"] for metric in lacking))
        self.assertIn("only sampling gives", msrstat("plan", "--model", "lunarlake", "-M", "ret_mispredicts",
                                                     status=2).stderr)

    def test_explain_shows_formula_threshold_and_advice(self):
        text = unwrapped(msrstat("explain", "--model", "sapphirerapids", "tma_dram_bound", status=0).stdout)
        for part in ("{MEMORY_ACTIVITY.STALLS_L3_MISS}", "l3_miss_bound > 10 & memory_bound > 20", "miss every cache"):
            self.assertIn(part, text)

    def test_a_groups_own_threshold_is_judged_within_one_pass(self):
        machine = self.play("genoa", "normal")
        (machine.folder / "own.txt").write_text(
            "metric ipc = instructions / cycles\nthreshold ipc = ex_ret_brn > ex_ret_brn_misp\n"
            "metric misses = r1+r2+r3+r4+r5\nthreshold misses = misses < 0\n")
        rows = machine.count("-C", "2", "-g", "./own.txt", "--passes", "-o", "a.json", workload=WORK)
        self.assertEqual(marked(rows, "over-threshold"), ["ipc"])
        beside_ipc = events_by_pass(machine)[int(rows.row("ipc")["pass"]) - 1]
        self.assertLessEqual({"ex_ret_brn", "ex_ret_brn_misp"}, beside_ipc)
