"""The notes that reading, merging and comparing results give."""

from tests.e2e import harness, stored_results
from tests.e2e.stored_results import count, event, result


def perf_text(target, rows="  100  cycles\n"):
    return f"\n Performance counter stats for {target}:\n\n{rows}\n  1.000000000 seconds time elapsed\n"


def sample(name):
    return (harness.SAMPLES / name).read_text()


LIKWID_TABLE = "Group {}: G\n| Event | Counter | HWThread 0 |\n| CYCLES | PMC0 | 100 |\n"
FOREIGN = {
    "from-perf": perf_text("'./app'"),
    "system-wide": perf_text("'system wide'"),
    "perf-mean": perf_text("'./app' (5 runs)"),
    "several-runs": perf_text("'./app'") * 2,
    "listed-again": perf_text("'./app'", "  100  cycles\n  200  cycles\n"),
    "not-supported": perf_text("'./app'", "  100  cycles\n  <not supported>  branches\n"),
    "threads-summed": perf_text("process id '7'", "  app-7  100  cycles\n  app-8  200  cycles\n"),
    "renumbered": perf_text("'system wide'", "S0-D0-C4  2  100  cycles\nS0-D0-C9  2  200  cycles\n"),
    "per-cpu": sample("perf-percpu.txt"),
    "summed-intervals": sample("perf-interval.txt"),
    "from-likwid": sample("likwid-2socket.csv"),
    "shown-once": sample("likwid-2socket.csv"),
    "likwid-groups": LIKWID_TABLE.format(1) + LIKWID_TABLE.format(2),
}

CYCLES = result(["cycles"], [count(0, 100)], {"started": "2025-03-04T10:15:02.000000Z"})
READS = "uncore_imc/event=0x4,umask=0x3/"


def channels(boxes, cpu=0):
    return result([event(READS, "uncore_imc")], [count(0, 10, cpu=cpu, scope="socket", box=box) for box in boxes])


class Notes(stored_results.TestCase):
    def assert_compared(self, code, first, second, *options):
        with self.subTest(code):
            self.assertIn(f"[{code}]", harness.msrstat("compare", self.save(first), self.save(second), *options).stdout)

    def test_files_of_perf_and_likwid(self):
        for code, text in FOREIGN.items():
            with self.subTest(code):
                self.assertIn(f"[{code}]", self.report(self.save(text)).stdout)

    def test_a_result_given_twice_counts_once(self):
        text = self.report(CYCLES, CYCLES).stdout
        self.assertIn("[given-twice]", text)
        self.assertNotIn("200", text)

    def test_one_name_for_two_events(self):
        ranks = [result([event("x", perf=f"cpu/event={code}/")], [count(0, 1, cpu=rank)], {"rank": rank})
                 for rank, code in enumerate(("0xc4", "0xc5"))]
        self.assertIn("[namesakes]", self.report(*ranks).stdout)

    def test_a_formula_over_an_event_that_was_stored_box_by_box(self):
        boxes = result([event(READS.replace("/", f"_{box}/", 1), "uncore_imc", box=box) for box in (0, 1)],
                       [count(box, 10, scope="socket", box=box) for box in (0, 1)])
        text = self.report(boxes, "--model", "skylake-sp", "--metric", f"reads={{{READS}}}").stdout
        self.assertRegex(text, r" 20(\.00)? +reads")
        self.assertIn("[boxes-summed]", text)

    def test_a_metric_without_its_formula_is_not_summed_over_ranks(self):
        machine = self.machine()
        for rank in 0, 1:
            machine.msrstat("run", "-C", rank, "-g", "ipc", "-o", f"{rank}.csv", env={"PMI_RANK": str(rank)}, status=0,
                            workload=[f"inject cpu:{rank} 0xc0 20", f"inject cpu:{rank} 0x76 10"])
        row = self.rows(machine.folder / "0.csv", machine.folder / "1.csv").row("ipc", rank="total")
        self.assertEqual(row["value"], "")
        self.assert_noted(row, "not-summable")

    def test_a_metric_that_could_be_taken_for_an_event_is_marked_in_csv(self):
        counts = self.machine("alderlake").count("-C", "0,12", "-g", "ipc", workload=["exit 0"])
        self.assertIn("metric", counts.codes("ipc", pmu="cpu_atom"))
        self.assertNotIn("metric", counts.codes("cycles", pmu="cpu_atom"))

    def test_comparisons(self):
        self.assert_compared("by-name", CYCLES, CYCLES)
        self.assert_compared("other-unit", *(perf_text("'a'", f"  5  {unit}  energy\n") for unit in ("Joules", "MiB")))
        self.assert_compared("other-places", channels(range(6)), channels(range(6), cpu=8), "--model", "skylake-sp")
        self.assert_compared("some-boxes", perf_text("'system wide'", "  10  uncore_imc_0/event=4,umask=3/\n"),
                             perf_text("'system wide'", f"  60  {READS}\n"), "--model", "skylake-sp")
