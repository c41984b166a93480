"""The latency groups at every scope, and what they say of themselves. test_groups.py has each model's events."""

from tests.e2e import group_traffic as traffic
from tests.e2e import harness
from tests.e2e.test_groups import GroupTest

# Socket 0 ticks at 2 GHz and its reads wait 160 ticks; socket 1 at 1 GHz, and 120 ticks.
TWO_SOCKETS = ["inject cha:0 1 2000000000", "inject cha:0 0x35/0xc817fe01 1000", "inject cha:0 0x36/0xc817fe01 160000",
               "inject cha:1 1 1000000000", "inject cha:1 0x35/0xc817fe01 1000", "inject cha:1 0x36/0xc817fe01 120000",
               "advance 1s"]


class Latency(GroupTest):
    def test_it_fits_one_pass_beside_the_watchdog_and_says_what_it_times(self):
        for model, code in [("rome", "latency-in-clocks"), ("genoa", "latency-sampled"),
                            ("haswell-ep", "latency-from-l3"), ("skylake-sp", "latency-one-at-a-time")]:
            with self.subTest(model):
                parts = traffic.MODELS[model]
                counts = self.machine(f"{model}:watchdog=on").count("-C", 0, "-g", "latency", "-o", "-",
                                                                    workload=traffic.workload(parts))
                self.assert_metrics(counts, traffic.expectations(parts)["latency"])
                self.assertIn(code, counts.result.stdout)

    def test_the_slices_clock_is_right_for_a_socket_a_box_and_the_machine(self):
        machine = self.machine("sapphirerapids:sockets=2")
        sockets = machine.count("-a", "-g", "latency", "--per-socket", workload=TWO_SOCKETS)
        self.assertEqual([float(row["value"]) for row in sockets.rows("mem_latency")], [80, 120])
        boxes = machine.count("-a", "-g", "latency", "-A", workload=TWO_SOCKETS)
        self.assertEqual([float(row["value"]) for row in boxes.rows("mem_latency")], [80] * 8 + [120] * 8)
        total = machine.count("-a", "-g", "latency", "--metric", "twice=2*mem_latency", workload=TWO_SOCKETS)
        self.assertAlmostEqual(total.value("mem_latency"), 140 / 1.5, places=3)
        self.assertAlmostEqual(total.value("twice"), 280 / 1.5, places=3)

    def test_intel_gives_all_three_in_several_passes(self):
        counts = self.machine("icelake-sp").count("-C", 0, "-g", "latency,latency_local,latency_remote", "--passes",
                                                  workload=traffic.workload(traffic.MODELS["icelake-sp"]))
        self.assert_metrics(counts, {"mem_latency": 80, "mem_latency_local": 70, "mem_latency_remote": 110})

    def test_with_no_remote_sample_there_is_no_remote_latency(self):
        counts = self.machine("turin").count("-C", 0, "-g", "latency", workload=[
            "inject l3:0 0xac/1 900", "inject l3:0 0xad/1 100", "advance 1s"])
        self.assertEqual(counts.value("mem_latency"), 90)
        self.assertEqual([(row["value"], row["status"]) for row in counts.rows("mem_latency_remote")],
                         [("", "unavailable")])

    def test_a_stored_result_knows_how_many_boxes_were_summed_and_a_csv_does_not(self):
        machine = self.machine("sapphirerapids:sockets=2")
        stored, table = machine.folder / "r.json", machine.folder / "r.csv"
        machine.msrstat("run", "-a", "-e", "UNC_CHA_CLOCKTICKS", "-o", stored, "-o", table,
                        workload=TWO_SOCKETS, status=0)
        report = "report", "--format", "csv", "--metric", "slices=summed(UNC_CHA_CLOCKTICKS)"
        self.assertEqual(harness.msrstat(*report, stored, status=0).csv().value("slices"), 16)
        row, = harness.msrstat(*report, table).csv().rows("slices")
        self.assertEqual(row["value"], "")
        self.assertIn("boxes-unknown", row["notes"])
