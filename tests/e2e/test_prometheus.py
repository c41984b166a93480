"""-o FILE.prom: the state after the latest interval, in Prometheus's text format."""

import pathlib
import re

from tests.e2e import harness


def samples(text):
    """From a series' name and its sorted labels to its value."""
    found = {}
    for name, labels, value in re.findall(r"(?m)^(\w+)(?:\{(.*)\})? (\S+)$", text):
        found[name, tuple(sorted(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)))] = float(value)
    return found


class Exporter(harness.TestCase):
    def start(self, description, *arguments):
        self.model = self.machine(description + ",clock=manual")
        self.process = self.model.start("run", "-I", "1000", "-o", "a.prom", *arguments)
        self.model.simctl("await")

    def values(self, name, **labels):
        wanted = {*labels.items(), ("simulated", "true")}
        return [value for (family, has), value in samples((self.model.folder / "a.prom").read_text()).items()
                if family == name and wanted <= set(has)]

    def test_counts_only_grow_and_rates_are_of_the_latest_interval_in_base_units(self):
        self.start("genoa:sockets=2,cores=2", "-a", "-A", "-g", "ipc,mem,energy")
        self.model.simctl("flow cpu:3 0xc0 300", "flow cpu:3 0x76 100", "flow umc:1.2 0xa/1 1000000000",
                          "flow cpu:2 joules=0xc001029b 80", "advance 2s", "flow cpu:3 0xc0 50", "advance 1s")
        self.assertEqual(self.values("msrstat_events_total", event="instructions", cpu="3", socket="1"), [650])
        self.assertEqual(self.values("msrstat_ipc", cpu="3"), [0.5])
        self.assertEqual(self.values("msrstat_mem_bandwidth_bytes_per_second", socket="1", box="14"), [64e9])
        self.assertEqual(self.values("msrstat_mem_volume_bytes_total", socket="1", box="14"), [192e9])
        self.assertAlmostEqual(*self.values("msrstat_package_energy_joules_total", socket="1"), 240, places=2)

    def test_each_interval_replaces_the_file_and_leaves_no_other(self):
        self.start("genoa:cores=2", "-C", "0", "-e", "instructions")
        self.model.simctl("flow cpu:0 0xc0 7", "advance 1s")
        with open(self.model.folder / "a.prom") as first:
            self.model.simctl("advance 1s")
            self.assertIn("} 7\n", first.read())
        self.assertEqual(self.values("msrstat_events_total"), [14])
        self.assertEqual([path.name for path in self.model.folder.iterdir() if not path.name.startswith("state")],
                         ["a.prom"])

    def test_a_disturbed_value_is_absent_beside_its_status_and_comes_back(self):
        self.start("genoa:cores=2", "-C", "0", "-e", "instructions")
        self.model.simctl("flow cpu:0 0xc0 100", "advance 1500ms", "poke cpu:0 0xc001020a 0", "advance 500ms")
        self.assertEqual(self.values("msrstat_events_total"), [])
        self.assertEqual(self.values("msrstat_value_status", event="instructions", status="disturbed"), [1])
        self.assertEqual(self.values("msrstat_note", code="control-changed"), [1])
        self.model.simctl("advance 2s")
        self.assertEqual(self.values("msrstat_events_total"), [300])
        self.assertEqual(self.values("msrstat_uncounted_seconds_total", event="instructions"), [1])
        self.assertEqual(self.values("msrstat_value_status"), [])

    def test_memory_is_flat_over_a_week(self):
        self.model = self.machine("genoa:cores=2,clock=manual")
        process = self.model.start("run", "-a", "-A", "-g", "ipc", "-I", "5m", "-o", "a.prom")

        def kilobytes_after(days):
            for _ in range(days):
                self.model.simctl("await", "poke cpu:1 0xc001020a 0", f"advance {24 * 3600}s")
            return int(re.search(r"RssAnon:\s*(\d+)", pathlib.Path(f"/proc/{process.pid}/status").read_text())[1])

        first, last = kilobytes_after(2), kilobytes_after(7)
        self.assertEqual(self.values("msrstat_uncounted_seconds_total", cpu="1", event="instructions"), [9 * 300])
        self.assertTrue(last <= first + 100 or harness.SANITIZED, (first, last))  # ASan keeps what is freed
