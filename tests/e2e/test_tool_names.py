"""PAPI's presets, and the options of LIKWID's and libpfm4's that depend on the CPU."""

from tests.e2e import harness


class Presets(harness.TestCase):
    """Each definition is that of PAPI's src/papi_events.csv."""

    def test_a_difference(self):
        counts = self.machine("opteron-6172").count("-C", 0, "-e", "PAPI_L1_DCH",
                                                    workload=["inject cpu:0 0x40 1000", "inject cpu:0 0x41 30"])
        self.assertEqual(counts.value("PAPI_L1_DCH"), 970)

    def test_a_sum_with_weights(self):
        counts = self.machine("ivybridge").count("-C", 0, "-e", "PAPI_VEC_SP",
                                                 workload=["inject cpu:0 0x10/0x40 10", "inject cpu:0 0x11/1 100"])
        self.assertEqual(counts.value("PAPI_VEC_SP"), 4 * 10 + 8 * 100)

    def test_a_sum_of_two_umasks_of_one_event(self):
        counts = self.machine("genoa").count("-C", 0, "-e", "PAPI_FMA_INS:u",
                                             workload=["inject cpu:0 0x0a/0x40 7", "inject cpu:0 0x0a/0x04 2"])
        self.assertEqual(counts.value("PAPI_FMA_INS:u"), 9)


class Options(harness.TestCase):
    def test_each_sets_the_bits_that_likwid_sets(self):
        """Source: LIKWID's perfmon_skylake.h, perfmon_broadwell.h, perfmon_icelake.h and perfmon_zen*.h."""
        for model, spelling, config, config1 in [
                ("skylake-sp", "TOR_INSERTS_IO:CBOX2C0:OPCODE=0x248", 0x3435, 0x49033 << 32),
                ("skylake-sp", "TOR_INSERTS_IO:CBOX2C0:OPCODE=0x248:MATCH0=0x1:MATCH1=0x12", 0x3435, 0x40049012 << 32),
                ("skylake-sp", "TXL_BASIC_HDR_MATCH_REQ:SBOX0C0:NID=0x3", 0x230000000804, 0),
                ("broadwell-ep", "TOR_INSERTS_OPCODE:CBOX0C0:OPCODE=0x2", 0x135, 0x182 << 52),
                ("haswell-ep", "FREQ_BAND1_CYCLES:WBOX0:OCC_FILTER=0x1400", 0xc, 0x1400),
                ("icelake-sp", "TOR_INSERTS_IA_MISS:CBOX0C0:MATCH0=0xC817FE", 0xc817fe00000135, 0),
                ("sapphirerapids", "TOR_INSERTS_IA_MISS:CBOX0C0:MATCH0=0xC817FE", 0xc817fe00000135, 0),
                ("zen2", "GENERIC_EVENT:CPMC0:CONFIG=0x1:UMASK=0x80:TID=0x3:MATCH0=0x2", 0x0302000000008001, 0),
                ("zen4", "GENERIC_EVENT:CPMC0:CONFIG=0x4:UMASK=0xff:CID=0x0", 0x030040000000ff04, 0),
                ("zen4", "GENERIC_EVENT:CPMC0:CONFIG=0x4:UMASK=0xff:TID=0x1", 0x0100c0000000ff04, 0),
                ("zen4", "GENERIC_EVENT:CPMC0:CONFIG=0x4:UMASK=0xff:SLICE=0x2:CID=0x1", 0x030204000000ff04, 0),
                ("zen4", "GENERIC_EVENT:UMC0C0:CONFIG=0xa:MASK0=0x2", 0x20a, 0)]:
            with self.subTest(spelling):
                row = harness.msrstat("explain", "--model", model, "--format", "csv", spelling, status=0).csv()[0]
                self.assertEqual((hex(int(row["config"], 16)), hex(int(row["config1"] or "0", 16))),
                                 (hex(config), hex(config1)))

    def test_libpfm4s_opcode_umasks_get_the_rest_of_the_filter_opened(self):
        """For these opcodes libpfm4 gives 0x10040400, which is neither local nor remote, and so matches nothing."""
        row = harness.msrstat("explain", "--model", "skylake-sp", "--format", "csv",
                              "skx_unc_cha0::UNC_C_TOR_INSERTS:IA_MISS:OPC0_DRD:OPC1_RFO", status=0).csv()[0]
        self.assertEqual((int(row["config"], 16), int(row["config1"], 16) >> 32), (0x2135, 0x10040433))

    def test_one_that_cannot_be_honoured_is_refused_as_a_gap_of_msrstats(self):
        for model, spelling, reason in [
                ("ivybridge-ep", "CTO_COUNT:SBOX0C0:MATCH0=0x1c00", "msrstat does not program the part of uncore_qpi"),
                ("skylake-sp", "TOR_INSERTS_IO:CBOX2C0:MATCH0=0x4", "too wide for its 2 bits")]:
            with self.subTest(spelling):
                self.assertIn(reason, harness.unwrapped(
                    harness.msrstat("explain", "--model", model, spelling, status=2).stderr))
