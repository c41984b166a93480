"""-g mem also shows the memory traffic of the sockets that its CPUs are not on."""

from tests.e2e import harness

ELSEWHERE = "mem_bandwidth_elsewhere"
# A million lines of 64 bytes a second are 0.064 GB/s.
TRAFFIC = ["await", "inject umc:0.0 0xa/1 1000000", "inject umc:1.3 0xa/1 700000000", "inject umc:1.4 0xa/2 500000000",
           "advance 1s"]


class Elsewhere(harness.TestCase):
    def setUp(self):
        self.genoa = self.machine("genoa:sockets=2,clock=manual")

    def test_the_other_socket_is_shown_beside_values_that_keep_their_meaning(self):
        counts = self.genoa.count("-C", "2", "-g", "mem", workload=TRAFFIC)
        self.assertEqual([counts.value(name) for name in ("mem_bandwidth", ELSEWHERE, "mem_volume")],
                         [0.064, 76.8, 0.064])
        self.assertEqual([row["value"] for row in counts.rows(pmu="amd_umc")], ["1000000", "0"])
        self.genoa.assert_as_found()

    def test_each_of_several_other_sockets_or_nodes_is_counted(self):
        for description, units, read in (("skylake-sp:sockets=4", ["imc:1.0", "imc:3.1"], "4/3"),
                                         ("sapphirerapids:sockets=2", ["imc:1.0", "imc:1.1"], "5/0xcf"),
                                         ("naples", ["df:1", "df:3"], "0x07/0x38"),
                                         ("opteron-6172:sockets=2", ["nb:1", "nb:2"], "0xe0/0x3f")):
            with self.subTest(description):
                machine = self.machine(harness.with_option(description, "clock=manual"))
                counts = machine.count("-C", "0", "-g", "mem", workload=[
                    "await", *(f"inject {unit} {read} 1000000" for unit in units), "advance 1s"])
                self.assertEqual((counts.value("mem_bandwidth"), counts.value(ELSEWHERE)), (0, 0.128))
                machine.assert_as_found()

    def test_it_follows_passes_and_rotations(self):
        machine = self.machine("milan:sockets=2,clock=manual")
        machine.simctl("flow df:1 0x07/0x38 1000000", "flow df:1 0x1c7/0x38 1000000")
        for way in ("--passes", "--multiplex"):
            counts = machine.count("-C", "0", "-g", "mem", way, workload=["await", "advance 1s"])
            self.assertAlmostEqual(counts.value(ELSEWHERE), 0.128)
        machine.assert_as_found()

    def test_there_is_none_under_mpi_or_with_every_socket_chosen(self):
        for cpus, env in (("2", {"OMPI_COMM_WORLD_RANK": "0"}), ("2,16", {})):
            self.assertEqual(self.genoa.count("-C", cpus, "-g", "mem", workload=TRAFFIC, env=env).rows(ELSEWHERE), [])

    def test_counters_that_are_taken_there_are_left_alone_even_with_force(self):
        for counter in range(3):
            self.genoa.poke("cpu:16", 0xC0010800 + 2 * counter, 0x80000005)
        self.genoa.remember()
        self.genoa.simctl("clear-log")
        counts = self.genoa.count("-C", "2", "-g", "mem", "--force", workload=TRAFFIC)
        self.assertEqual((counts.value("mem_bandwidth"), counts.rows(ELSEWHERE)), (0.064, []))
        self.assertEqual({write.where for write in self.genoa.writes()}, {"cpu:2"})

    def test_a_stored_result_keeps_it_and_never_takes_it_for_its_own_socket(self):
        self.genoa.msrstat("run", "-C", "2", "-g", "mem", "-o", "r.json", workload=TRAFFIC, status=0)
        rows = self.genoa.msrstat("report", "r.json", "--per-socket", "--metric", "m={amd_umc/event=0xa,rdwrmask=1/}",
                                  "--format", "csv", status=0).csv()
        self.assertEqual((rows.value("m"), rows.value(ELSEWHERE, scope="socket1")), (1000000, 76.8))

    def test_start_and_stop_have_it_too(self):
        self.genoa.msrstat("start", "-C", "2", "-g", "mem", status=0)
        self.genoa.simctl(*TRAFFIC)
        self.assertEqual(self.genoa.msrstat("stop", "--format", "csv", status=0).csv().value(ELSEWHERE), 76.8)
        self.genoa.assert_as_found()
