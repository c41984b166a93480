"""Intel's I/O stacks, CXL ports and mesh to memory bridges. Codes are those of Intel's tables, and maps PCM's."""

from tests.e2e import harness

REFUSED = 125
GIGA = 10**9
WITH_CXL = ["sapphirerapids", "emeraldrapids", "graniterapids", "sierraforest", "clearwaterforest"]
WITH_STACKS = ["skylake-sp", "cascadelake", "icelake-sp", "icelake-d", *WITH_CXL]
DEVICE_WRITES, DEVICE_READS, CPU_WRITES, CPU_READS = "0x83/1", "0x83/4", "0xc0/1", "0xc0/4"


class IoTest(harness.TestCase):
    def machine(self, description):
        return super().machine(harness.with_option(description, "clock=manual"))

    def refusal(self, description, *arguments):
        result = self.machine(description).msrstat("run", "-C", 0, *arguments, workload=["exit 0"], status=REFUSED)
        return harness.unwrapped(result.stderr)


class Pcie(IoTest):
    def test_every_port_of_every_stack_counts_in_one_pass_beside_the_watchdog(self):
        for model in WITH_STACKS:
            last_port = 3 if model in ("skylake-sp", "cascadelake") else 7
            with self.subTest(model=model):
                machine = self.machine(f"{model}:sockets=2,watchdog=on")
                counts = machine.count("-a", "-g", "pcie", workload=[
                    f"inject iio:0.1 {DEVICE_WRITES},port=0 {GIGA}",
                    f"inject iio:1.5 {DEVICE_WRITES},port={last_port} {2 * GIGA}",
                    f"inject iio:0.0 {DEVICE_READS},port=2 {5 * GIGA}",
                    f"inject iio:1.2 {CPU_READS},port=1 {GIGA // 4}",
                    f"inject iio:0.3 {CPU_WRITES},port=1 {GIGA // 2}",
                    f"inject iio:0.3 0x83/2,port=1 {GIGA}", "advance 2s"])
                expected = {"pcie_in_bandwidth": 6.5, "pcie_out_bandwidth": 11, "pcie_in_volume": 13,
                            "pcie_out_volume": 22, "mmio_in_bandwidth": 0.5, "mmio_out_bandwidth": 1}
                self.assertEqual({name: counts.value(name) for name in expected}, expected)
                machine.assert_as_found()

    def test_each_stack_has_its_own_row(self):
        counts = self.machine("icelake-sp:sockets=2").count(
            "-a", "-A", "-g", "pcie", workload=[f"inject iio:1.4 {DEVICE_WRITES} {GIGA}", "advance 1s"])
        rows = {(row["scope"], row["pmu"]): float(row["value"]) for row in counts.rows("pcie_in_bandwidth")}
        self.assertEqual(len(rows), 12)
        self.assertEqual({place: value for place, value in rows.items() if value}, {("socket1", "uncore_iio_4"): 4})

    def buses(self, description):
        pmus = self.machine(description).msrstat("doctor", "--dump").json()["pmus"]
        return {(box["domain"], box["box"]): box.get("root_bus")
                for pmu in pmus if pmu["name"] == "uncore_iio" for box in pmu["instances"]}

    def test_each_stack_is_named_by_its_bus(self):
        """The model has a socket's first stack on its first bus, and the others from 0x0c on."""
        boxes_by_stack = {
            "skylake-sp": [0, 1, 2, 3, 4, 5], "icelake-sp": [5, 0, 1, 2, 3, 4], "icelake-d": [2, 5, 1, 0, 3, 4],
            "sapphirerapids": [1, 2, 4, 6, 7, 9, 0, 3, 5, 8], "sapphirerapids:part=medium-die": [0, 1, 2, 10, 4, 5, 3],
            "emeraldrapids": [7, 1, 2, 3, 8, 6, 0, 4, 5, 9],
            "graniterapids": [0, 2, 3, 4, 5, 7, 1, 6, 14, 9, 12, 8, 11],
        }
        layouts = {"normal": [(0, 0), (0, 0x40)], "reversed": [(0, 0x40), (0, 0)], "domains": [(0, 0), (1, 0)]}
        for model, boxes in boxes_by_stack.items():
            for layout, sockets in layouts.items():
                with self.subTest(model=model, layout=layout):
                    self.assertEqual(self.buses(harness.with_option(model, f"sockets=2,pci={layout}")), {
                        (socket, box): f"{domain:04x}:{first + (0x0b + n if n else 0):02x}"
                        for socket, (domain, first) in enumerate(sockets) for n, box in enumerate(boxes)})

    def test_a_stacks_row_shows_its_bus_also_from_a_stored_result(self):
        machine = self.machine("icelake-sp")
        machine.msrstat("run", "-C", 0, "-g", "pcie", "-o", "r.json", status=0,
                        workload=[f"inject iio:0.1 {DEVICE_WRITES} {GIGA}", "advance 1s"])
        self.assertIn("uncore_iio_1 (bus 0000:0d)", machine.msrstat("report", "-A", "r.json", status=0).stdout)
        values = machine.msrstat("report", "-A", "--format", "json", "r.json", status=0).json()["values"]
        busy = [row["bus"] for row in values if row["name"] == "pcie_in_volume" and row["value"]]
        self.assertEqual(busy, ["0000:0d"])

    def test_stacks_whose_buses_are_hidden_count_all_the_same(self):
        counts = self.machine("icelake-sp:pci=hidden").count(
            "-C", 0, "-g", "pcie", workload=[f"inject iio:0.1 {DEVICE_WRITES} {GIGA}", "advance 1s"])
        self.assertEqual(counts.value("pcie_in_bandwidth"), 4)
        self.assertIn("pci-buses", counts.codes("pcie_in_bandwidth"))
        self.assertEqual(set(self.buses("icelake-sp:pci=hidden").values()), {None})

    def test_it_says_what_it_includes_and_what_is_inferred(self):
        for model, inferred in ("icelake-sp", True), ("sapphirerapids", False):
            result = self.machine(model).msrstat("run", "-C", 0, "-g", "pcie", "--format", "json", "-o", "-",
                                                 workload=["advance 1s"], status=0).json()
            codes = {note["code"] for note in result["notes"]}
            self.assertIn("whole-stacks", codes)
            self.assertEqual("few-sources" in codes, inferred)

    def test_a_named_port_counts_alone_and_no_named_port_means_all(self):
        counts = self.machine("sapphirerapids").count(
            "-C", 0, "-e", "UNC_IIO_DATA_REQ_OF_CPU.MEM_WRITE.PART2,uncore_iio/event=0x83,umask=1,name=all/",
            workload=[f"inject iio:0.1 {DEVICE_WRITES},port=2 30", f"inject iio:0.1 {DEVICE_WRITES},port=6 12"])
        self.assertEqual((counts.value("UNC_IIO_DATA_REQ_OF_CPU.MEM_WRITE.PART2"), counts.value("all")), (30, 42))

    def test_without_its_table_or_dev_mem_it_is_refused_with_the_cause(self):
        self.assertIn("discovery table", self.refusal("graniterapids:discovery=none", "-g", "pcie"))
        self.assertIn("/dev/mem", self.refusal("sapphirerapids:mem=closed", "-g", "pcie"))


class Cxl(IoTest):
    def test_reads_and_writes_count_by_port_in_one_pass_beside_the_watchdog(self):
        for model in WITH_CXL:
            with self.subTest(model=model):
                machine = self.machine(f"{model}:sockets=2,watchdog=on")
                counts = machine.count("-a", "-A", "-g", "cxl", workload=[
                    f"inject cxlcm:1.3 0x41/0x10 {GIGA}", f"inject cxldp:0.2 2/0x20 {GIGA // 4}", "advance 2s"])
                moved = {(row["name"], row["scope"], row["pmu"]): float(row["value"]) for row in counts
                         if row["name"].endswith("_bandwidth") and float(row["value"])}
                self.assertEqual(moved, {("cxl_in_bandwidth", "socket1", "uncore_cxlcm_3"): 32,
                                         ("cxl_out_bandwidth", "socket0", "uncore_cxldp_2"): 8})
                machine.assert_as_found()

    def test_a_machine_without_ports_says_so(self):
        self.assertIn("have no CXL port", self.refusal("sapphirerapids:part=no-cxl", "-g", "cxl"))


class Bridges(IoTest):
    def test_every_bridge_counts_with_its_whole_umask(self):
        cases = [("skylake-sp", "UNC_M2M_DIRECTORY_UPDATE.ANY", "0x2e/1", 2),
                 ("icelake-sp", "UNC_M2M_IMC_READS.ALL", "0x37/0x704", 4),
                 ("sapphirerapids", "UNC_M2M_DIRECTORY_UPDATE.ANY", "0x21/0x301", 4),
                 ("graniterapids", "UNC_B2CMI_IMC_READS.ALL", "0x24/0x104", 12)]
        for model, event, code, boxes in cases:
            with self.subTest(model=model):
                machine = self.machine(f"{model}:sockets=2")
                counts = machine.count("-a", "-e", event, workload=[f"inject m2m:all {code} 1000"])
                self.assertEqual(counts.value(event), 2 * boxes * 1000)
                machine.assert_as_found()

    def test_hidden_bridges_are_refused(self):
        self.assertIn("shows no uncore_m2m", self.refusal("skylake-sp:pci=hidden", "-e", "uncore_m2m/event=1/"))
