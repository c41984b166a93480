"""Memory traffic beyond a server's DDR channels: HBM, and the controllers of desktops and laptops."""

from tests.e2e import dumps, harness

REFUSED = 125
MEGA = 10**6
DDR = [f"inject imc:0.1 5/0xcf {100 * MEGA}", f"inject imc:0.6 5/0xf0 {50 * MEGA}"]
HBM = [f"inject hbm:0.31 5/0xcf {1000 * MEGA}", f"inject hbm:0 5/0xf0 {10 * MEGA}", "advance 1s"]


class MemoryTest(harness.TestCase):
    def machine(self, description):
        return super().machine(harness.with_option(description, "clock=manual"))

    def assert_values(self, counts, **expected):
        self.assertEqual({name: round(counts.value(name), 6) for name in expected}, expected)

    def refusal(self, machine):
        result = machine.msrstat("run", "-C", 0, "-g", "mem", workload=["exit 0"], status=REFUSED)
        return harness.unwrapped(result.stderr)


class Hbm(MemoryTest):
    def test_mem_includes_it_and_shows_it_apart(self):
        for description in "xeon-max:watchdog=on", f"{dumps.FOLDER / 'xeon-max-9460-2s.txt'}":
            with self.subTest(description=description):
                machine = self.machine(description)
                counts = machine.count("-C", 0, "-g", "mem", workload=DDR + HBM)
                self.assert_values(counts, mem_bandwidth=51.84, mem_read_bandwidth=38.4, mem_write_bandwidth=13.44,
                                   ddr_bandwidth=9.6, hbm_bandwidth=42.24, hbm_read_bandwidth=32,
                                   hbm_write_bandwidth=10.24)
                self.assertIn("few-sources", counts.codes("hbm_bandwidth"))
                machine.assert_as_found()

    def test_a_part_without_it_shows_none(self):
        machine = self.machine("sapphirerapids")
        counts = machine.count("-C", 0, "-g", "mem", workload=[*DDR, "advance 1s"])
        self.assertEqual([row["name"] for row in counts if "hbm" in row["name"].lower()], [])
        refusal = machine.msrstat("run", "-C", 0, "-e", "UNC_MCHBM_CAS_COUNT.RD", workload=["exit 0"], status=REFUSED)
        self.assertIn("have no HBM", harness.unwrapped(refusal.stderr))

    def test_without_dimms_it_is_all_the_traffic(self):
        counts = self.machine("xeon-max:missing=0-7").count("-C", 0, "-g", "mem", workload=HBM)
        self.assert_values(counts, mem_bandwidth=42.24, hbm_bandwidth=42.24)
        self.assertEqual(counts.rows("ddr_bandwidth"), [])

    def test_the_ddr_events_alone_say_what_they_leave_out(self):
        counts = self.machine("xeon-max").count("-C", 0, "-e", "cas_count_read", workload=DDR)
        self.assertIn("has-hbm", counts.codes("cas_count_read"))

    def test_the_group_says_that_its_totals_leave_nothing_out(self):
        text = self.machine("xeon-max").msrstat("run", "-C", 0, "-g", "mem", workload=DDR + HBM, status=0).stderr
        self.assertIn("are the sum of both [has-hbm]", harness.unwrapped(text))

    def test_a_failed_read_never_leaves_it_out_of_the_total(self):
        for access in range(1, 400, 23):
            counts = self.machine(f"xeon-max:cores=2,fail={access}").count("-C", 0, "-g", "mem", workload=DDR + HBM,
                                                                           status=None)
            for row in counts.rows("mem_bandwidth", status="ok"):
                self.assertEqual(round(float(row["value"]), 6), 51.84, f"access {access}")

    def test_a_likwid_group_names_its_boxes(self):
        machine = self.machine("xeon-max")
        (machine.folder / "H.txt").write_text("EVENTSET\nHBM0C0 CAS_COUNT_RD\nHBM15C1 CAS_COUNT_WR\nMETRICS\n"
                                              "Commands HBM0C0+HBM15C1\n")
        counts = machine.count("-C", 0, "-g", "H.txt", workload=["inject hbm:0.0 5/0xcf 7", "inject hbm:0.15 5/0xf0 5"])
        self.assertEqual(counts.value("Commands"), 12)


class Clients(MemoryTest):
    def test_totals_that_run_freely_are_read_without_a_write(self):
        for model, last in ("sandybridge", 0), ("tigerlake", 1), ("tigerlake-h", 1), ("alderlake", 1):
            with self.subTest(model=model):
                machine = self.machine(model)
                counts = machine.count("-C", 0, "-g", "mem", workload=[
                    f"inject totals:0.0 1 {100 * MEGA}", f"inject totals:0.{last} 2 {50 * MEGA}", "advance 1s"])
                self.assert_values(counts, mem_read_bandwidth=6.4, mem_write_bandwidth=3.2)
                self.assertEqual(machine.writes(), [])

    def test_32_bit_totals_survive_many_wraps(self):
        counts = self.machine("skylake").count("-C", 0, "-g", "mem",
                                               workload=[f"flow totals:0.0 1 {1000 * MEGA}", "advance 60s"])
        self.assert_values(counts, mem_read_bandwidth=64, mem_read_volume=3840)

    def test_the_data_events_count_on_a_frozen_controller_which_is_left_frozen(self):
        for model in "meteorlake", "lunarlake", "pantherlake", "novalake":
            with self.subTest(model=model):
                machine = self.machine(f"{model}:watchdog=on")
                if model in ("meteorlake", "lunarlake"):  # the later ones boot so
                    machine.poke("mc:0.1", 0xc0, 1)
                    machine.remember()
                counts = machine.count("-C", 0, "-g", "mem", workload=[
                    f"inject mc:0 0x3a {100 * MEGA}", f"inject mc:0.1 0x3b {50 * MEGA}", "advance 1s"])
                self.assert_values(counts, mem_read_bandwidth=6.4, mem_write_bandwidth=1.6)
                machine.assert_as_found()

    def test_a_part_with_one_controller_is_not_said_to_lack_another(self):
        for description, what in ("alderlake-n", "totals:0.0 1 100"), ("meteorlake:missing=1", "mc:0.0 0x3a 200"):
            counts = self.machine(description).count("-C", 0, "-g", "mem", workload=[f"inject {what}", "advance 1s"])
            self.assertEqual(counts.value("mem_volume"), 6.4e-6)
            self.assertNotIn("absent", counts.codes("mem_volume"))

    def test_a_controller_that_is_hidden_closed_or_dead_is_refused_with_the_cause(self):
        for description, cause in [("skylake:pci=hidden", "MCHBAR"), ("alderlake:mem=closed", "/dev/mem"),
                                   ("skylake:phantom=0", "that counts"), ("tigerlake:phantom=0-1", "that counts"),
                                   ("pantherlake:discovery=none", "no discovery table")]:
            with self.subTest(description=description):
                self.assertIn(cause, self.refusal(self.machine(description)))

    def test_perfs_totals_in_mebibytes_give_the_same_bandwidth(self):
        machine = self.machine("skylake")
        (machine.folder / "perf.csv").write_text("1024.00,MiB,uncore_imc/data_reads/,1000000000,100.00,,\n"
                                                 "512.00,MiB,uncore_imc/data_writes/,1000000000,100.00,,\n")
        counts = machine.msrstat("report", "--model", "skylake", "-g", "mem", "--format", "csv", "perf.csv", status=0)
        self.assertAlmostEqual(counts.csv().value("mem_volume"), 1.5 * 2**30 / 1e9, places=5)

    def test_likwids_names_for_the_totals(self):
        counts = self.machine("skylake").count("-C", 0, "-e", "DRAM_READS:MBOX0C1,DRAM_WRITES:MBOX0C2",
                                               workload=["inject totals:0.0 1 7", "inject totals:0.0 2 5"])
        self.assertEqual([row["value"] for row in counts], ["7", "5"])
