"""The I/O, CXL and link ports of AMD's Data Fabric. The codes are those of Linux's tables, PerfSpect and dynolog."""

from tests.e2e import group_traffic as traffic
from tests.e2e.test_groups import GroupTest


def beats(first, count, umask, each):
    """Port n of the second socket has n + 1 times `each`."""
    return [f"inject df:1 {code} {(n + 1) * each}" for n, code in enumerate(traffic.ports(first, count, umask))]


# With 64 bytes a beat for 2 s, port n has (n + 1) * 0.032 GB/s in and three times that out.
GENOA_PCIE = [*beats(0x81F, 4, 0x7FF, 700_000), *beats(0x81F, 4, 0xBFF, 300_000),
              *beats(0x81F, 4, 0x7FE, 2_000_000), *beats(0x81F, 4, 0xBFE, 1_000_000)]
TURIN_PCIE = [*beats(0x81F, 8, 0xFFF, 10**6), *beats(0x81F, 8, 0xFFE, 3 * 10**6)]
TURIN_CXL = [*beats(0x31F, 4, 0xFFE, 10**6), *beats(0x31F, 4, 0xCFD, 3 * 10**6)]
VENICE_CXL = [*beats(0x41E, 16, 0xFE0, 2 * 10**6), *beats(0x41E, 16, 0xFE1, 3 * 10**6)]
CASES = [("genoa", "pcie", 4, GENOA_PCIE, []), ("turin", "pcie", 8, TURIN_PCIE, []), ("turin", "cxl", 4, TURIN_CXL, []),
         ("venice", "cxl", 16, VENICE_CXL, ["--passes"])]


class Ports(GroupTest):
    def count(self, model, *arguments, workload):
        machine = self.machine(f"{model}:sockets=2,watchdog=on")
        return machine.count("-a", *arguments, workload=[*workload, "advance 2s"])

    def test_all_ports_are_summed_beside_the_watchdog(self):
        for model, group, ports, workload, options in CASES:
            with self.subTest(model=model, group=group):
                counts = self.count(model, "-g", group, *options, workload=workload)
                self.assertAlmostEqual(counts.value(f"{group}_in_bandwidth"), 0.032 * ports * (ports + 1) / 2)
                self.assertAlmostEqual(counts.value(f"{group}_out_bandwidth"), 0.096 * ports * (ports + 1) / 2)

    def test_each_port_has_its_rate_on_each_socket(self):
        for model, group, ports, workload, options in CASES:
            with self.subTest(model=model, group=group):
                counts = self.count(model, "-A", "-g", group, *options, workload=workload)
                for port in range(ports):
                    self.assertEqual(counts.value(f"{group}_in_port{port}", scope="node0"), 0)
                    self.assertAlmostEqual(counts.value(f"{group}_in_port{port}", scope="node1"), 0.032 * (port + 1))
                    self.assertAlmostEqual(counts.value(f"{group}_out_port{port}", scope="node1"), 0.096 * (port + 1))
                self.assertEqual(list(counts.rows(f"{group}_in_port{ports}")), [])

    def test_turins_inbound_links_fit_beside_the_outbound_ones(self):
        links = beats(0xD5F, 6, 0xF3F, 10**6) + beats(0xD5F, 6, 0xF3E, 500_000)
        counts = self.count("turin", "-g", "numa", workload=links)
        self.assertAlmostEqual(counts.value("link_in_bandwidth"), 0.672)
        self.assertAlmostEqual(counts.value("link_bandwidth"), 0.336)

    def test_a_cpu_whose_ports_are_not_known_is_refused(self):
        for model, group in [("milan", "pcie"), ("ryzen-9950x", "pcie"), ("venice", "pcie"), ("genoa", "cxl"),
                             ("ryzen-9950x", "cxl")]:
            with self.subTest(model=model, group=group):
                result = self.machine(model).msrstat("run", "-C", 0, "-g", group, workload=["exit 0"], status=125)
                self.assertIn("the codes of its events are not known", result.stderr)
