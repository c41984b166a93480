"""What only some parts of a generation have, or lack."""

from tests.e2e import harness


class Uncore(harness.TestCase):
    def test_cooper_lake_counts_all_six_links_and_cascade_lake_three(self):
        for stepping, links in (11, 6), (7, 3):
            machine = self.machine(f"cascadelake:stepping={stepping},sockets=2")
            counts = machine.count("-a", "-e", "UNC_UPI_TxL_FLITS.ALL_DATA", workload=["inject upi:all 2/0xf 100"])
            self.assertEqual(counts.value("UNC_UPI_TxL_FLITS.ALL_DATA"), 2 * links * 100)
            machine.assert_as_found()

    def test_ice_lake_counts_whichever_two_channels_of_a_controller_work(self):
        for description, channel in ("icelake-sp", 0), ("icelake-sp:part=third-channel", 11):
            machine = self.machine(description)
            counts = machine.count("-C", 0, "-e", "cas_count_read",
                                   workload=["inject imc:0 4/0xf 10", f"inject imc:0.{channel} 4/0xf 1"])
            self.assertEqual((counts.value("cas_count_read"), counts.codes("cas_count_read")), (81, {"simulated"}))
            machine.assert_as_found()

    def test_a_second_dead_channel_of_an_ice_lake_controller_is_reported(self):
        counts = self.machine("icelake-sp:phantom=4").count("-C", 0, "-e", "cas_count_read",
                                                            workload=["inject imc:0 4/0xf 10"])
        self.assertEqual(counts.value("cas_count_read"), 70)
        self.assertIn("absent", counts.codes("cas_count_read"))

    def test_sierra_forests_ubox_counts(self):
        machine = self.machine("sierraforest:sockets=2")
        counts = machine.count("-a", "-e", "uncore_ubox/event=1,name=u/", workload=["inject ubox:all 1 50"])
        self.assertEqual(counts.value("u"), 100)
        machine.assert_as_found()

    def test_a_socket_wide_freeze_on_granite_rapids_is_lifted_and_put_back(self):
        machine = self.machine("graniterapids")
        machine.poke("cpu:0", 0x2ff0, 1)
        machine.remember()
        counts = machine.count("-C", 0, "-e", "uncore_cha/event=1,name=c/", workload=["inject cha:0.0 1 50"])
        self.assertEqual(counts.value("c"), 50)
        machine.assert_as_found()


class Core(harness.TestCase):
    def test_a_bit_that_cpuid_denies_is_refused_by_name_before_any_write(self):
        for description, arguments, field in [("alderlake", ("-e", "cpu_core/event=0x3c,in_tx=1/"), "in_tx"),
                                              ("sapphirerapids:part=no-tsx", ("-e", "cycles:intxcp"), "in_tx_cp"),
                                              ("skylake-sp:part=no-any-thread", ("-g", "topdown"), "any"),
                                              ("intel-unknown", ("-e", "cpu/event=0xc5,umask=0x151/"), "umask")]:
            with self.subTest(description):
                machine = self.machine(description)
                refusal = machine.msrstat("run", "-C", 0, *arguments, workload=["exit 0"], status=125).stderr
                self.assertIn(f"of the field {field}, and CPUID says", harness.unwrapped(refusal))
                self.assertEqual(machine.writes(), [])

    def test_an_unknown_model_has_the_second_umask_in_bits_47_to_40(self):
        row = harness.msrstat("explain", "--model", "intel-unknown", "--format", "csv", "cpu/event=0xc5,umask=0x151/",
                              status=0).csv()[0]
        self.assertEqual(int(row["config"], 16), 0x100000051c5)

    def test_a_raw_code_of_golden_cove_stays_on_the_counters_that_can_count_it(self):
        for umask in 5, 6, 0xc:
            others = [f"cpu/event=0xc4,umask={n}/" for n in (1, 2, 8, 0x10, 0x20, 0x40, 0x80)]
            counts = self.machine("sapphirerapids").count(
                "-C", 0, "-e", ",".join([f"cpu/event=0xa3,umask={umask},cmask=1,name=a3/", *others]),
                workload=[f"inject cpu:0 0xa3/{umask},cmask=1 77"])
            self.assertEqual(counts.value("a3"), 77)

    def test_productive_cycles_are_read_by_perfs_name_and_likwids(self):
        counts = self.machine("skylake").count("-C", 0, "-e", "msr/pperf/,PPERF:PPERF",
                                               workload=["inject cpu:0 msr=0x64e 1234"])
        self.assertEqual((counts.value("msr/pperf/"), counts.value("PPERF:PPERF")), (1234, 1234))
