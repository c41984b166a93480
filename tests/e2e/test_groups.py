"""The built-in groups, against traffic whose metrics were worked out beforehand (group_traffic.py)."""

from tests.e2e import group_traffic as traffic
from tests.e2e import harness

GROUPS = ["branch", "cache", "clock", "cxl", "energy", "flops", "flops_dp", "flops_sp", "health", "ipc", "latency",
          "latency_local", "latency_remote", "mem", "membound", "numa", "pcie", "roofline", "roofline_dp", "roofline_sp", "tlb",
          "topdown"]
EIGHT_CHANNELS_ON_FOUR_COUNTERS = {"rome", "milan"}
MPERF, APERF = "msr=0xe7", "msr=0xe8"


def metrics_of(counts):
    """The rows whose names are no event's."""
    known = {*traffic.VALUES, *traffic.LEVEL_2, "smt_contention"}
    return {row["name"]: float(row["value"] or "nan") for row in counts if row["name"] in known}


class GroupTest(harness.TestCase):
    def machine(self, description="genoa", exact=True):
        return super().machine(harness.with_option(description, "clock=manual"), exact)

    def assert_metrics(self, counts, expected):
        found = metrics_of(counts)
        self.assertEqual(sorted(found), sorted(expected))
        for name, value in expected.items():
            self.assertAlmostEqual(found[name] / value, 1, places=5, msg=f"{name} is {found[name]}, not {value}")


class EveryModel(GroupTest):
    def check(self, model, parts, cpu=0):
        machine = self.machine(model)
        for group, expected in traffic.expectations(parts).items():
            passes = ["--passes"] if model in EIGHT_CHANNELS_ON_FOUR_COUNTERS and "mem_volume" in expected else []
            passes += ["--passes"] if (model, group) == ("venice", "cxl") else []
            with self.subTest(model=model, group=group, cpu=cpu):
                counts = machine.count("-C", cpu, "-g", group, *passes, workload=traffic.workload(parts, cpu))
                self.assert_metrics(counts, expected)
                self.assertNotIn("bound-", " ".join(row["notes"] for row in counts))

    def test_every_group_gives_the_values_worked_out_by_hand(self):
        for model, parts in traffic.MODELS.items():
            self.check(model, parts)

    def test_a_hybrids_small_cores_have_their_own_events_and_formulas(self):
        for (model, cpu), parts in traffic.SMALL_CORES.items():
            self.check(model, parts, cpu)

    def test_the_other_groups_are_refused_with_a_reason(self):
        for model, parts in traffic.MODELS.items():
            with self.subTest(model=model):
                listed = self.machine(model).msrstat("list", "groups", "--format", "csv", status=0).csv()
                self.assertEqual([row["name"] for row in listed], GROUPS)
                available = {row["name"] for row in listed.rows(available="yes")}
                self.assertEqual("membound" in available, "latency" in available)
                self.assertEqual(available - {"membound"},
                                 {"clock", "health", *traffic.expectations(parts)})
                for row in listed.rows(available="no"):
                    self.assertRegex(row["reason"], r"^\w+( \S+){3}")

    def test_every_generation_has_its_groups_tested(self):
        listed = harness.msrstat("list", "models", "--format", "csv", status=0).csv()
        tested = {row["generation"] for row in listed if row["name"] in traffic.MODELS}
        self.assertEqual({row["generation"] for row in listed} - tested, set())

    def test_the_clock_is_the_tsc_rate_times_actual_over_reference_cycles(self):
        for model in traffic.MODELS:
            with self.subTest(model=model):
                actual = "0x76" if traffic.AMD in traffic.MODELS[model] else "0x3c"
                ticks = {actual: 3 * 10**9, APERF: 3 * 10**9, MPERF: 2 * 10**9, "0/3": 2 * 10**9}
                counts = self.machine(model).count(
                    "-C", 0, "-g", "clock", "-e", "msr/tsc/",
                    workload=[*(f"inject cpu:0 {what} {n}" for what, n in ticks.items()
                                if not (what.startswith("msr") and traffic.MODELS[model] is traffic.FAM10H)), "advance 2s"])
                tsc = counts.value("msr/tsc/")
                if traffic.MODELS[model] is traffic.FAM10H:
                    self.assertAlmostEqual(counts.value("clock_with_halts"), 1500, places=1)
                else:
                    self.assertAlmostEqual(counts.value("clock"), 1.5 * tsc / 2e6, delta=0.5)
                    self.assertAlmostEqual(counts.value("running"), 100 * 2e9 / tsc, places=3)


class Cases(GroupTest):
    def test_the_idle_sandy_bridge_of_the_report_runs_at_1211_6_mhz(self):
        counts = self.machine("sandybridge-ep").count(
            "-C", 0, "-g", "clock", workload=["inject cpu:0 0x3c 10876957", "inject cpu:0 0/3 24238953", "advance 3s"])
        self.assertEqual(round(counts.value("clock"), 1), 1211.6)
        self.assertEqual(round(counts.value("running"), 1), 0.3)

    def test_memory_traffic_is_the_same_however_a_socket_is_split_into_numa_nodes(self):
        for model, split in [("rome", "nps=4"), ("genoa", "nps=4"), ("turin-dense", "nps=4"), ("skylake-sp", "snc=2"),
                             ("icelake-sp", "snc=2"), ("sapphirerapids", "snc=4"), ("graniterapids", "snc=2")]:
            parts = traffic.MODELS[model]
            for option in (split[:-1] + "1", split):
                with self.subTest(model=model, option=option):
                    counts = self.machine(f"{model}:sockets=2,{option}").count(
                        "-a", "-g", "mem", "--passes", workload=traffic.workload(parts))
                    self.assert_metrics(counts, traffic.expectations(parts)["mem"])

    def test_every_channel_of_both_sockets_is_counted_once(self):
        counts = self.machine("genoa:sockets=2").count(
            "-a", "-g", "mem", "--per-socket",
            workload=["inject umc:0 0xa/1 1000000", "inject umc:1 0xa/1 3000000", "advance 1s"])
        self.assertAlmostEqual(counts.value("mem_volume", scope="socket0"), 12 * 0.064)
        self.assertAlmostEqual(counts.value("mem_volume", scope="socket1"), 12 * 0.192)

    def test_half_the_channels_are_never_scaled_up_to_all(self):
        result = self.machine("rome").msrstat("run", "-C", 0, "-g", "mem", workload=["exit 0"], status=125)
        self.assertIn("--passes", result.stderr)

    def test_both_core_types_are_reported_apart(self):
        workload = traffic.workload(traffic.MODELS["alderlake"]) + traffic.workload(traffic.GRACEMONT, 12)
        counts = self.machine("alderlake").count("-C", "0,12", "-g", "topdown", workload=workload)
        self.assertAlmostEqual(counts.value("backend_bound", pmu="cpu_core"), 80 / 3, places=3)
        self.assertAlmostEqual(counts.value("backend_bound", pmu="cpu_atom"), 30, places=3)
        self.assertEqual([row["pmu"] for row in counts.rows("memory_bound")], ["cpu_core"])

    def test_a_core_type_without_the_events_is_named(self):
        result = self.machine("alderlake").msrstat("run", "-C", "0,12", "-g", "flops", workload=["advance 1s"], status=0)
        self.assertRegex(result.stderr, r"leaves\s+out\s+cpu_atom")

    def test_topdown_shares_hold_for_one_thread_of_a_core_and_for_both(self):
        parts = traffic.MODELS["skylake-sp"]
        for cpus in ("0", "0,8"):
            with self.subTest(cpus=cpus):
                counts = self.machine("skylake-sp").count("-C", cpus, "-g", "topdown", workload=traffic.workload(parts))
                self.assert_metrics(counts, traffic.expectations(parts)["topdown"])

    def test_groups_combine_and_share_their_events(self):
        expected = traffic.expectations(traffic.ZEN4)
        counts = self.machine("genoa").count("-C", 0, "-g", "ipc,branch", "-g", "roofline", "-g", "mem",
                                             workload=traffic.workload(traffic.ZEN4))
        self.assert_metrics(counts, {**expected["ipc"], **expected["branch"], **expected["roofline"]})

    def test_likwids_names_choose_the_same_groups(self):
        parts = traffic.MODELS["icelake-sp"]
        machine = self.machine("icelake-sp")
        for theirs, ours in {"MEM": "mem", "FLOPS_DP": "flops_dp", "MEM_SP": "roofline_sp", "TMA": "topdown", "CPI": "ipc",
                             "L3CACHE": "cache", "TLB_DATA": "tlb", "UPI": "numa", "ENERGY": "energy"}.items():
            with self.subTest(name=theirs):
                self.assert_metrics(machine.count("-C", 0, "-g", theirs, workload=traffic.workload(parts)),
                                    traffic.expectations(parts)[ours])

    def test_a_group_that_the_cpu_cannot_give_is_refused_before_any_write(self):
        machine = self.machine("haswell-ep")
        result = machine.msrstat("run", "-C", 0, "-g", "roofline", workload=["exit 0"], status=125)
        self.assertIn("cannot give the group roofline: it has no event that counts floating-point", result.stderr)
        self.assertEqual(machine.writes(), [])
