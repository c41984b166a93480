"""selftest passes on a machine that counts right, and only there."""

import json

from tests.e2e import harness

MODELS = """opteron-6172 phenom-9650 interlagos naples rome milan genoa turin amd-unknown nehalem westmere sandybridge
sandybridge-ep ivybridge ivybridge-ep haswell haswell-ep broadwell broadwell-de broadwell-ep skylake skylake-sp
cascadelake icelake tigerlake rocketlake icelake-sp icelake-d sapphirerapids emeraldrapids graniterapids sierraforest
alderlake alderlake-n meteorlake intel-unknown venice hygon arrowlake lunarlake novalake clearwaterforest
diamondrapids""".split()


def selftest(machine, *arguments, status):
    return machine.msrstat("selftest", "--format", "csv", *arguments, status=status).csv()


def checks_with(rows, verdict):
    return {row["check"] for row in rows.rows(verdict=verdict)}


class Selftest(harness.TestCase):
    def test_it_passes_on_every_model_and_leaves_it_as_found(self):
        for model in MODELS:
            with self.subTest(model=model):
                machine = self.machine(model)
                passed = checks_with(selftest(machine, status=0), "passed")
                self.assertLessEqual({"instructions", "branches", "tsc-rate"}, passed)
                machine.assert_as_found()

    def test_a_genoa_has_every_check_made_on_each_socket(self):
        rows = selftest(self.machine("genoa:sockets=2", exact=False), status=0)
        self.assertEqual([row["cpu"] for row in rows.rows(check="dram-reads", verdict="passed")], ["47", "63"])
        self.assertEqual(checks_with(rows, "skipped"), {"perf"})
        self.assertEqual({row["notes"] for row in rows}, {"simulated"})
        self.assertLessEqual({"cpu", "amd_l3", "amd_df", "amd_umc", "msr", "power"},
                             {row["pmu"] for row in rows.rows(verdict="passed")})

    def test_a_xeons_memory_is_checked_at_the_controllers_and_the_chas_of_each_socket(self):
        rows = selftest(self.machine("skylake-sp:sockets=2,pci=reversed"), status=0)
        for pmu in ("uncore_imc", "uncore_cha"):
            self.assertEqual({row["cpu"] for row in rows.rows(pmu=pmu, verdict="passed")}, {"23", "31"})

    def test_both_core_types_of_a_hybrid_are_tested(self):
        rows = selftest(self.machine("alderlake"), status=0)
        self.assertEqual([row["pmu"] for row in rows.rows(check="branches", verdict="passed")], ["cpu_core", "cpu_atom"])

    def test_eight_channels_are_counted_on_four_counters_beside_the_watchdog(self):
        row = selftest(self.machine("milan:watchdog=on"), status=0).row(check="dram-reads")
        self.assertEqual((row["measured"], row["verdict"]), (str(32 << 20), "passed"))

    def test_it_fails_on_a_machine_that_miscounts(self):
        for model in ("genoa", "skylake-sp"):
            rows = selftest(self.machine(f"{model}:miscount=50"), status=1)
            self.assertLessEqual({"branches", "flops", "l3-misses", "dram-reads"}, checks_with(rows, "failed"))
            self.assertEqual(int(rows.row(check="branches")["measured"]), 4000000)
        rows = selftest(self.machine("genoa:miscount=101"), status=1)
        self.assertEqual(checks_with(rows, "failed"), {"instructions", "branches"})

    def test_it_fails_with_no_number_where_writes_do_not_stick(self):
        row = selftest(self.machine("genoa:writes=dropped"), status=1).row(check="instructions")
        self.assertEqual((row["verdict"], row["measured"]), ("failed", ""))

    def test_a_unit_that_is_missing_is_skipped_with_its_reason(self):
        row = selftest(self.machine("haswell-ep:pci=hidden"), status=0).row(check="dram-reads")
        self.assertEqual((row["verdict"], row["measured"]), ("skipped", ""))
        self.assertIn("uncore_imc", row["detail"])

    def test_the_report_holds_the_checks_and_a_machine_that_can_be_planned_for(self):
        machine = self.machine("genoa")
        self.assertIn("simulated", machine.msrstat("selftest", "-C", "2", status=0).stdout)
        report = json.loads((machine.folder / "msrstat-selftest.json").read_text())
        self.assertEqual((report["format"], report["simulation"]), ("msrstat-selftest", "genoa"))
        self.assertEqual((report["checks"][0]["cpu"], report["checks"][0]["measured"]), (2, 40000000))
        (machine.folder / "machine.json").write_text(json.dumps(report["machine"]))
        harness.msrstat("plan", "--machine", machine.folder / "machine.json", "-g", "mem", status=0)

    def test_trouble_is_found_before_any_register_is_written(self):
        for description, arguments, words in (("genoa:lockdown=on", (), "lockdown"),
                                              ("genoa", ("--report", "missing/report.json"), "missing"),
                                              ("genoa", ("-C", "99"), "CPU 99"),
                                              ("genoa:cpuset=0-1", ("-C", "1-2"), "CPU 2")):
            machine = self.machine(description)
            self.assertIn(words, machine.msrstat("selftest", *arguments, status=2).stderr)
            self.assertEqual(machine.writes(), [])
            self.assertEqual((machine.folder / "msrstat-selftest.json").exists(), words == "lockdown")
