"""A temperature is a mean over time and over places, wherever it is shown."""

from tests.e2e import harness

TEMPERATURE = "thermal/temp-pkg/"
TWO_SOCKETS = "skylake-sp:sockets=2,clock=manual"  # CPU 8 is on the second


def heat(cpu, degrees):
    """The model's TjMax is 100, and its packages start at 45 degrees."""
    return f"poke cpu:{cpu} 0x1b1 {0x88000000 | (100 - degrees) << 16:#x}"


class Gauges(harness.TestCase):
    def test_intervals_and_sockets_are_averaged_in_every_format_and_after_report(self):
        machine = self.machine(TWO_SOCKETS)
        # Socket 0 reads 45, 55, 75; socket 1 stays at 45.
        counts = machine.count("-a", "-I", "1000", "-e", TEMPERATURE, "-o", "a.json", "-o", "a.jsonl",
                               workload=[heat(0, 55), "advance 1s", heat(0, 75), "advance 1s"])
        self.assertEqual([float(row["value"]) for row in counts], [47.5, 55, 51.25])
        self.assertEqual((counts[0]["unit"], machine.writes()), ("C", []))
        lines = (machine.folder / "a.jsonl").read_text().splitlines(keepends=True)
        (machine.folder / "cut.jsonl").write_text("".join(lines[:-1]))
        (machine.folder / "cut.json").write_text((machine.folder / "a.json").read_text().partition("\n],")[0])
        for name in ("a.json", "a.jsonl", "cut.json", "cut.jsonl", "counts.csv"):
            with self.subTest(name):
                self.assertEqual(float(machine.msrstat("report", "--format", "csv", name).csv()[-1]["value"]), 51.25)

    def test_a_run_without_intervals_reads_it_each_second(self):
        counts = self.machine(TWO_SOCKETS).count("-C", "0", "-e", TEMPERATURE, workload=[
            heat(0, 85), "advance 3s", heat(0, 45), "advance 1s"])
        self.assertEqual(counts.value(), (65 + 85 + 85 + 65) / 4)

    def test_ranks_are_averaged_by_their_sockets(self):
        machine = self.machine(TWO_SOCKETS)
        machine.simctl(heat(8, 65))
        for rank, cpu in enumerate((0, 8)):
            machine.msrstat("run", "-C", cpu, "-e", TEMPERATURE, "-o", f"{rank}.json", "-o", f"{rank}.csv",
                            workload=[f"advance {1 + rank}s"], env={"SLURM_PROCID": str(rank)}, status=0)
        for ending in ("json", "csv"):
            merged = machine.msrstat("report", "--format", "csv", f"0.{ending}", f"1.{ending}", status=0).csv()
            self.assertEqual(merged.value(TEMPERATURE, rank="total"), 55)

    def test_multiplexing_does_not_scale_it(self):
        events = ",".join([*(f"r{umask:x}c4" for umask in range(1, 9)), TEMPERATURE])
        counts = self.machine(TWO_SOCKETS).count("-C", "0", "--multiplex", "-e", events, "--metric",
                                                 f"kelvin={{{TEMPERATURE}}}+273", workload=["advance 2s"])
        self.assertEqual((counts.value(TEMPERATURE), counts.value("kelvin")), (45, 318))

    def test_a_region_has_its_own_mean(self):
        machine = self.machine(TWO_SOCKETS)
        counts = machine.count("-C", "0", "-e", TEMPERATURE, "--", harness.workload_program("marks"),
                               f"sh={harness.SIMCTL} advance 1s {heat(0, 70)}", "begin=a",
                               f"sh={harness.SIMCTL} {heat(0, 80)} advance 500ms", "end=a")
        self.assertEqual(counts.value(TEMPERATURE, region="a"), 75)

    def test_between_start_and_stop(self):
        machine = self.machine(TWO_SOCKETS)
        machine.simctl(heat(8, 65))
        machine.msrstat("start", "-a", "-e", TEMPERATURE, status=0)
        machine.simctl("advance 3s")
        self.assertEqual(machine.msrstat("stop", "--format", "csv", status=0).csv().value(), 55)

    def test_compare_takes_neither_sums_nor_rates(self):
        machine = self.machine(TWO_SOCKETS)
        for name, seconds in (("a.json", 1), ("b.json", 3)):
            machine.msrstat("run", "-a", "-e", TEMPERATURE, "-o", name, workload=[f"advance {seconds}s"], status=0)
        comparison = machine.msrstat("compare", "a.json", "b.json", status=0).stdout
        self.assertRegex(comparison, r"\b45(\.0+)?\s.*\b45(\.0+)?\s")

    def test_a_cpu_that_announces_no_sensor_gives_no_number(self):
        refusal = self.machine("skylake:pmu=none").count("-C", "0", "-e", TEMPERATURE, workload=[], status=125)
        self.assertEqual(refusal, [])
