"""`compare`."""

import json
import re

from tests.e2e import harness


def perf_csv(*rows):
    """Each row is (value, event), with a label before it or not."""
    return "".join(";".join([*map(str, row[:-1]), "", row[-1], "1000", "100.00", "", ""]) + "\n" for row in rows)


def perf_text(target, *lines):
    return f" Performance counter stats for '{target}':\n\n" + "\n".join(lines) + "\n\n 1.000000000 seconds time elapsed\n"


def likwid(*rows, cpus=(0,)):
    lines = [["Event", "Counter", *(f"HWThread {cpu}" for cpu in cpus)], *rows]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


class Comparing(harness.TestCase):
    def compare(self, a, b, *options, status, form="csv"):
        folder = self.folder()
        (folder / "a").write_text(a)
        (folder / "b").write_text(b)
        return harness.msrstat("compare", "--format", form, *options, "a", "b", cwd=folder, status=status)

    def row(self, *arguments, status):
        return self.compare(*arguments, status=status).csv().row()

    def measured(self, description, *arguments, workload):
        machine = self.machine(description)
        machine.msrstat("run", "-o", "ours.json", *arguments, workload=workload, status=0)
        return (machine.folder / "ours.json").read_text()


class SpoiltCounts(Comparing):
    def test_one_disturbed_event_is_trouble_although_the_other_agrees(self):
        good = self.measured("genoa", "-C", "0", "-e", "instructions,cycles", workload=["inject cpu:0 0xc0 5"])
        spoilt = json.loads(good)
        spoilt["counts"][1]["status"] = "disturbed"
        self.compare(good, good, status=0)
        self.assertIn("cycles could not be compared", self.compare(good, json.dumps(spoilt), status=2).stderr)

    def test_a_count_that_one_side_lacks_is_no_pass(self):
        good, lacking = (f"5,,instructions,1000,100.00,,\n{cycles},,cycles,1000,100.00,,\n"
                         for cycles in ("7", "<not counted>"))
        self.assertIn("cycles could not be compared", self.compare(good, lacking, status=2).stderr)
        self.compare(lacking, lacking, status=0)


class Pairing(Comparing):
    def test_a_nested_region_pairs_with_likwids_unless_that_may_be_the_sum_of_several(self):
        marks = [word for outer, inner in ("ax", "ay", "by") for word in (
            f"begin={outer}", f"begin={inner}", f"sh={harness.SIMCTL} inject cpu:0 0xc0 5", f"end={inner}", f"end={outer}")]
        ours = self.measured("milan", "-C", "0", "-e", "instructions:u", "--", harness.workload_program("marks"), *marks,
                             workload=None)
        theirs = "".join(f"TABLE,Region {region},Group 1 Raw,Custom,1\n" + likwid(["RETIRED_INSTRUCTIONS", "PMC0", count])
                         for region, count in (("x", 5), ("y", 10)))
        verdicts = {row["region"]: row["verdict"] for row in self.compare(ours, theirs, status=0).csv()}
        self.assertEqual([verdicts[region] for region in ("x", "a/y", "b/y", "y")], ["agree", "only-a", "only-a", "only-b"])

    def test_events_pair_by_what_they_program_and_not_by_name(self):
        a = likwid(["INSTR_RETIRED_ANY", "FIXC0", 1000], ["MEM_LOAD_RETIRED_L3_MISS", "PMC0", 50])
        b = perf_csv((51, "r20d1:u"), (7, "branches:u"), (1010, "instructions:u"))
        rows = self.compare(a, b, "--model", "skylake-sp", status=0).csv()
        self.assertEqual([(row["a"], row["b"], row["ratio"], row["verdict"], row["causes"]) for row in rows],
                         [("INSTR_RETIRED_ANY:FIXC0", "instructions:u", "1.01", "agree", ""),
                          ("MEM_LOAD_RETIRED_L3_MISS:PMC0", "r20d1:u", "1.02", "agree", ""),
                          ("", "branches:u", "", "only-b", "")])

    def test_it_exits_with_1_beyond_the_tolerance(self):
        a, b = perf_csv((100, "cycles")), perf_csv((90, "cycles"))
        for options, status in [([], 1), (["--tolerance", "9.9"], 1), (["--tolerance", "10.1%"], 0)]:
            self.assertEqual(self.row(a, b, *options, status=status)["verdict"], "differ" if status else "agree")
            self.assertEqual(self.compare(b, a, *options, status=status, form="json").json()["differs"], bool(status))
        self.assertEqual(self.row(perf_csv((0, "cycles")), b, status=1)["ratio"], "")
        for bad in "-1", "nan", "5,5", "", "101":
            self.assertIn("tolerance", self.compare(a, b, f"--tolerance={bad}", status=2).stderr)

    def test_nothing_compared_is_not_agreement(self):
        self.assertIn("--model", self.compare(perf_csv((5, "cycles")), perf_csv((5, "r76")), status=2).stderr)
        result = self.compare(perf_csv((5, "cycles")), perf_csv(("<not supported>", "cycles")), status=2)
        self.assertEqual((result.csv().row()["b_value"], result.csv().row()["verdict"]), ("", "no-value"))

    def test_the_same_modes_pair_first(self):
        rows = self.compare(perf_csv((5, "cycles:u"), (9, "cycles")), perf_csv((9, "r76")), "--model", "genoa", status=0)
        self.assertEqual([row["verdict"] for row in rows.csv()], ["only-a", "agree"])

    def test_two_names_for_one_event_are_not_added_up(self):
        rows = self.compare(perf_csv((9, "cycles"), (9, "r76")), perf_csv((9, "cycles")), "--model", "genoa", status=0)
        self.assertEqual([row["a_value"] for row in rows.csv()], ["9", "9"])

    def test_core_types_stay_apart(self):
        ours = self.measured("alderlake", "-C", "0,16", "-e", "instructions",
                             workload=["inject cpu:0 0xc0 500", "inject cpu:16 0xc0 70"])
        theirs = perf_csv((70, "cpu_atom/instructions/"), (500, "cpu_core/instructions/"))
        self.assertEqual([row["b_value"] for row in self.compare(ours, theirs, status=0).csv()], ["500", "70"])

    def test_results_of_different_cpus_pair_only_by_name(self):
        a, b = (self.measured(model, "-C", "0", "-e", "instructions", workload=["inject cpu:0 0xc0 5"])
                for model in ("genoa", "skylake-sp"))
        self.assertIn("--by-name", self.compare(a, b, status=2).stderr)
        self.assertEqual(self.row(a, b, "--by-name", status=0)["verdict"], "agree")

    def test_names_stay_text(self):
        text = perf_csv((5, "cycles\x1b[2J"))
        self.assertNotIn("\x1b", self.compare(text, text, status=0, form="text").stdout)


class UnitsAndScopes(Comparing):
    def test_mebibytes_become_transfers_and_channels_are_summed(self):
        channels = likwid(*(["CAS_COUNT_RD", f"MBOX{box}C0", 16384 * 5, 0] for box in range(6)), cpus=(0, 1))
        row = self.row(channels, "30.00,MiB,uncore_imc/cas_count_read/,9,100.00,,\n", "--model", "skylake-sp", status=0)
        self.assertEqual((row["a_value"], row["b_value"], row["causes"]), ("491520", "491520", "converted"))

    def test_some_channels_are_not_taken_for_all(self):
        files = harness.SAMPLES / "likwid-2socket.csv", harness.SAMPLES / "perf-persocket-units.txt"
        rows = harness.msrstat("compare", "--model", "skylake-sp", "--format", "json", *files, status=1).json()
        self.assertIn("2 of the 6 boxes", json.dumps(rows["notes"]))

    def test_only_the_cpus_and_channels_that_both_have_are_compared(self):
        ours = self.measured("skylake-sp", "-C", "0,1", "-e", "instructions:u,uncore_imc/cas_count_read/",
                             workload=["inject cpu:0 0xc0 500", "inject cpu:1 0xc0 70", "inject imc:0 4/3 11"])
        theirs = likwid(["INSTR_RETIRED_ANY", "FIXC0", 70], ["CAS_COUNT_RD", "MBOX1C0", 11], cpus=(1,))
        rows = self.compare(ours, theirs, "-A", status=0).csv()
        self.assertEqual([(row["scope"], row["a_value"]) for row in rows], [("cpu1", "70"), ("socket0 box1", "11")])
        self.assertIn("common-places", rows[0]["causes"])

    def test_cpus_are_summed_to_the_other_sides_sockets(self):
        ours = self.measured("milan:sockets=2,cores=2,threads=1", "-a", "-e", "instructions",
                             workload=[f"inject cpu:{cpu} 0xc0 {cpu + 1}00" for cpu in range(4)])
        theirs = perf_csv(("S0", 2, 700, "instructions"), ("S1", 2, 300, "instructions"))
        self.assertEqual(self.row(ours, theirs, status=0)["a_value"], "1000")
        rows = self.compare(ours, theirs, "--per-socket", status=1).csv()
        self.assertEqual([(row["scope"], row["a_value"]) for row in rows], [("socket0", "300"), ("socket1", "700")])


class Causes(Comparing):
    def test_data_fabric_codes_that_perf_sent_to_the_core_are_found_out(self):
        files = [harness.SAMPLES / "likwid-genoa-table.txt", harness.SAMPLES / "perf-genoa-raw.txt"]
        for order in files, files[::-1]:
            text = harness.msrstat("compare", "--model", "genoa", *order, status=1).stdout
            self.assertRegex(text, "perf in [AB] counted on the core PMU")
            self.assertEqual(re.findall(r"-e (\S+)", text),
                             [f"amd_df/event={0x1f + 0x40 * channel:#x},umask=0x7fe/" for channel in range(12)])
            self.assertNotIn("differ", text)

    def test_an_event_number_above_0xff_in_a_raw_code_is_misplaced(self):
        ours = self.measured("genoa", "-C", "0", "-e", "cpu/event=0x1c7/", workload=["inject cpu:0 0x1c7 9"])
        row = self.row(ours, perf_csv((9, "r1c7")), status=1)
        self.assertEqual((row["verdict"], row["causes"], row["perf"]),
                         ("other-event", "misplaced-bits simulated", "cpu/event=0x1c7/"))
        self.assertEqual(self.row(ours, perf_csv((9, "r1000000c7")), status=0)["verdict"], "agree")

    def test_a_memory_controllers_code_as_a_raw_code_is_on_the_wrong_pmu(self):
        channels = likwid(*(["CAS_COUNT_RD", f"MBOX{box}C0", 5] for box in range(4)))
        for spelling in "r304", "cpu/event=0x4,umask=0x3/":
            row = self.row(channels, perf_csv((20, spelling)), "--model", "sandybridge-ep", status=1)
            self.assertEqual((row["causes"], row["ratio"], row["perf"]),
                             ("wrong-pmu", "", "uncore_imc/event=0x4,umask=0x3/"))

    def test_the_bus_clock_is_not_the_reference_clock(self):
        a, b = likwid(["CPU_CLK_UNHALTED_REF", "FIXC2", 2400]), perf_csv((25, "bus-cycles:u"))
        self.assertEqual(self.row(a, b, "--model", "skylake-sp", status=1)["causes"], "bus-clock")
        self.assertEqual(self.row(a, perf_csv((2400, "r13c:u")), "--model", "sapphirerapids", status=0)["causes"], "")

    def test_each_difference_of_set_up_is_named_and_no_other(self):
        theirs = likwid(["RETIRED_INSTRUCTIONS", "PMC0", 100], cpus=(2,))
        for text, causes in [(perf_text("CPU(s) 2", " 200  instructions:u"), ""),
                             (perf_text("CPU(s) 2", " 200  instructions"), "user-only"),
                             (perf_text("CPU(s) 2", " 200  instructions:u  (50.00%)"), "multiplexing"),
                             (perf_text("./app", " 200  instructions:u"), "per-process"),
                             (perf_text("CPU(s) 2-3", " 200  instructions:u"), "other-cpus"),
                             (perf_csv((200, "instructions:u")), "")]:
            with self.subTest(text):
                self.assertEqual(self.row(theirs, text, "--model", "milan", status=1)["causes"], causes)

    def test_likwids_kernel_option_counts_both_modes(self):
        row = self.row(likwid(["RETIRED_INSTRUCTIONS", "PMC0:KERNEL", 5]), perf_csv((5, "instructions")), "--model",
                       "milan", status=0)
        self.assertEqual(row["causes"], "")

    def test_a_longer_run_is_named(self):
        a = perf_text("./app", " 100  cycles")
        self.assertEqual(self.row(a, a.replace("1.0", "2.0").replace(" 100 ", " 200 "), status=1)["causes"], "duration")
