"""Users' own group files, in msrstat's format and in LIKWID's."""

from tests.e2e import harness

OWN = """\
# Stalls, on two vendors
summary my group

[@amd]
let work = ex_ret_ops

[skylake-sp]
let work = UOPS_RETIRED.RETIRE_SLOTS   # slots, really

[haswell*]
unavailable I have not looked up its events

[*]
event cycles
event $work
let both = $work + instructions
metric ops per cycle = $work / cycles
metric doubled [M/s] = 2 * $both / time / 1e6
note my-note: mind the gap
"""
OWN_TRAFFIC = ["inject cpu:0 0xc1 6000000", "inject cpu:0 0xc0 1000000", "inject cpu:0 0x76 2000000", "advance 2s"]

LIKWID = (harness.ROOT / "tests/e2e/data/likwid-group-TWOCHAN.txt").read_text()
LIKWID_TRAFFIC = ["inject cpu:0 0xc0 4000000", "inject cpu:0 0x3c 2000000", "inject cpu:0 0xd1/0x20 12000",
                  "inject imc:0 4/3 1000000", "inject imc:0.1 4/0xc 500000", "inject cpu:0 joules=0x611 300", "advance 2s"]

AS_SAVED = {
    "clean": lambda text: text,
    "CRLF and a byte order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blanks around lines": lambda text: "\n \n" + "".join(f"  {line} \t\n\n" for line in text.splitlines()),
    "tabs": lambda text: text.replace("FIXC0   ", "FIXC0\t").replace("let ", "let\t").replace(" = ", "\t=\t"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "no last line feed": str.rstrip,
    "blanks around operators": lambda text: text.replace("+", " + ").replace("/FIXC", " / FIXC").replace(")*", " ) * "),
}


class GroupFile(harness.TestCase):
    def count(self, model, text, workload, **options):
        machine = self.machine(harness.with_option(model, "clock=manual"))
        (machine.folder / "mine.txt").write_bytes(text.encode())
        return machine.count("-C", 0, "-g", "mine.txt", workload=workload, **options)

    def plan(self, text, model="genoa", status=0):
        path = self.folder() / "mine.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return harness.msrstat("plan", "--model", model, "-C", 0, "-g", path, status=status)

    def assert_refused(self, cases, model="genoa"):
        for text, message in cases:
            with self.subTest(text=text[:60]):
                result = self.plan(text, model, status=2)
                self.assertIn(message, result.stderr)
                self.assertEqual(len(result.stderr.splitlines()), 2, "a cause and a remedy")


class OwnFormat(GroupFile):
    def test_it_gives_the_same_however_it_was_saved(self):
        for how, save in AS_SAVED.items():
            with self.subTest(how):
                counts = self.count("genoa", save(OWN), OWN_TRAFFIC)
                self.assertEqual([counts.value(name) for name in ("cycles", "ex_ret_ops", "ops per cycle", "doubled")],
                                 [2000000, 6000000, 3, 7])
                self.assertEqual(counts.row("doubled")["unit"], "M/s")

    def test_each_cpu_takes_its_own_section(self):
        counts = self.count("skylake-sp", OWN, ["inject cpu:0 0xc2/2 500", "inject cpu:0 0x3c 200", "advance 1s"])
        self.assertEqual(counts.value("ops per cycle"), 2.5)

    def test_a_metric_whose_name_is_not_defined_for_the_cpu_is_left_out(self):
        counts = self.count("icelake-sp", OWN, ["inject cpu:0 0x3c 200"])
        self.assertEqual([row["name"] for row in counts.rows(value=200)], ["cycles"])
        self.assertEqual(counts.rows("doubled"), [])

    def test_it_can_build_on_a_built_in_group(self):
        counts = self.count("genoa", "include mem\nmetric bytes per instruction = $bytes / instructions",
                            ["inject umc:0 0xa/1 1000", "inject cpu:0 0xc0 48000", "advance 1s"])
        self.assertEqual(counts.value("bytes per instruction"), 16)

    def test_it_can_say_why_a_cpu_cannot_give_it(self):
        self.assert_refused([(OWN, "I have not looked up its events")], "haswell-ep")

    def test_a_fault_is_named_with_its_line(self):
        self.assert_refused([
            ("", "is empty"),
            ("summary nothing\n", "has no event or metric"),
            ("\nmetrc a = cycles\n", "mine.txt:2: 'metrc' is not a keyword"),
            ("event\n", "mine.txt:1: nothing follows 'event'"),
            ("metric cycles / 2\n", "mine.txt:1: not a metric"),
            ("metric [W] = cycles\n", "mine.txt:1: not a metric"),
            ("metric a = $typo\n", "mine.txt:1: column 1: $typo is not defined"),
            ("metric a = cycles\nmetric a = 2 * cycles\n", "mine.txt:2: a second metric called 'a'"),
            ("let a b = 1\n", "mine.txt:1: not a definition"),
            ("[zen4\n", "mine.txt:1: not a list of CPUs"),
            ("[zen4] event cycles\n", "mine.txt:1: not a list of CPUs"),
            ("[haswell]\nevnt cycles\n", "mine.txt:2: 'evnt'"),
            ("note Mind the gap\n", "mine.txt:1: not a note"),
            ("include ../descriptions\n", "mine.txt:1: there is no built-in group"),
            ("event ex_ret_instrr\n", "ex_ret_instrr"),
            ("\x1b[2J\n", "\\x1b[2J"),
            ("event cycles\n".encode("utf-16"), "UTF-16"),
        ])

    def test_each_limit_is_stated(self):
        self.assert_refused([
            ("#\n" * (1 << 20), "limit of 1048576 bytes"),
            ("#" * 20000, "limit of 16384 bytes"),
            ("let a = cycles\n" + "let a = $a + $a\n" * 1024, "deeper than the limit of 1024"),
            ("".join(f"metric m{n} = cycles\n" for n in range(1025)), "more metrics than the limit of 1024"),
        ])

    def test_a_wrong_name_gets_a_suggestion(self):
        result = harness.msrstat("plan", "--model", "genoa", "-g", "topdwon", status=2)
        self.assertIn("did you mean topdown?", result.stderr)


class LikwidsFormat(GroupFile):
    def test_it_gives_the_same_however_it_was_saved(self):
        for how, save in AS_SAVED.items():
            with self.subTest(how):
                counts = self.count("skylake-sp", save(LIKWID), LIKWID_TRAFFIC)
                self.assertEqual(counts.value("Runtime (RDTSC)"), 2)
                self.assertEqual(counts.value("CPI"), 0.5)
                self.assertEqual(counts.value("L3 misses per 1000 instructions"), 3)
                self.assertEqual(counts.value("Traffic on channels 0 and 1", unit="MBytes/s"), 80)
                self.assertEqual(counts.value("Package power", unit="W"), 150)
                self.assertEqual(counts.value("CAS_COUNT_WR:MBOX1C1"), 500000)

    def test_the_clock_and_a_counters_options_carry_over(self):
        counts = self.count("sandybridge-ep", "EVENTSET\nFIXC1 CPU_CLK_UNHALTED_CORE\nFIXC2 CPU_CLK_UNHALTED_REF\n"
                            "PMC0:EDGEDETECT:THRESHOLD=0x1 UOPS_ISSUED_ANY\nMETRICS\n"
                            "Clock [MHz] 1.E-06*(FIXC1/FIXC2)/inverseClock\nBursts 2*PMC0:EDGEDETECT:THRESHOLD=0x1\n",
                            ["inject cpu:0 0x3c 1000", "inject cpu:0 0/3 2000", "inject cpu:0 0xe/1,edge=1,cmask=1 21"])
        self.assertAlmostEqual(counts.value("Clock"), 1350, places=1)
        self.assertEqual(counts.value("Bursts"), 42)

    def test_a_top_down_byte_is_a_share(self):
        counts = self.count("icelake-sp", "EVENTSET\nFIXC3 TOPDOWN_SLOTS\nTMA0 RETIRING\nMETRICS\nRetiring [%] 100*TMA0\n",
                            ["inject cpu:0 0/4 255000", "inject cpu:0 0/0x80 102000"])
        self.assertAlmostEqual(counts.value("Retiring"), 40)

    def test_a_formula_that_extrapolates_is_left_out_and_named(self):
        machine = self.machine("rome")
        (machine.folder / "g").write_text("EVENTSET\nDFC0 DRAM_CHANNEL_0\nMETRICS\nRaw DFC0\n"
                                          "Guess DFC0*4.0/(num_numadomains/num_sockets)\n")
        report = machine.msrstat("run", "-C", 0, "-g", "./g", workload=["exit 0"], status=0).stderr
        self.assertIn("'Guess' is left out", report)
        self.assertEqual(report.count("Guess"), 1)

    def test_boxes_that_the_machine_lacks_add_nothing_and_have_no_value_of_their_own(self):
        boxes = [f"MBOX{n}C0" for n in range(8)]
        text = "EVENTSET\n" + "".join(f"{box} CAS_COUNT_RD\n" for box in boxes) \
            + f"METRICS\nAll {'+'.join(boxes)}\nLast 64*MBOX7C0\n"
        counts = self.count("haswell-ep:missing=4-7", text, ["inject imc:0.0-3 4/3 1000"])
        self.assertEqual((counts.value("All"), counts.rows("Last")), (4000, []))

    def test_an_energy_domain_that_the_cpu_lacks_costs_only_its_own_metrics(self):
        counts = self.count("skylake-sp", "EVENTSET\nTMP0 TEMP_CORE\nPWR0 PWR_PKG_ENERGY\nPWR1 PWR_PP0_ENERGY\nMETRICS\n"
                            "Heat [C] TMP0\nPackage [J] PWR0\nCores [J] PWR1\n", ["inject cpu:0 joules=0x611 8"])
        self.assertEqual([row["name"] for row in counts if row["unit"] in ("J", "C")], ["PWR_PKG_ENERGY:PWR0", "Package"])
        self.assertIn("metric-left-out", counts.row("Package")["notes"])

    def test_a_fault_is_named_with_its_line(self):
        self.assert_refused([
            ("SHORT x\nPMC0 RETIRED_INSTRUCTIONS\n", "mine.txt:2: the line belongs to no section"),
            ("EVENTSET\nRETIRED_INSTRUCTIONS\n", "mine.txt:2: not a counter and its event"),
            ("EVENTSET\nPMC0 RETIRED_INSTRUCTIONS\nPMC0 RETIRED_UOPS\n", "mine.txt:3: PMC0 is used twice"),
        ])

    def test_a_bad_formula_costs_only_its_own_metric(self):
        for line, why in (("Busy time [s] FIXC1*inverseClock", "FIXC1 is not a counter"), ("Half (PMC0/2", "')'"),
                          ("PMC0 / 2", "not a name and its formula")):
            text = f"EVENTSET\nPMC0 RETIRED_INSTRUCTIONS\nPMC1 RETIRED_BRANCH_INSTR\nMETRICS\n{line}\nShare PMC1/PMC0"
            counts = self.count("genoa", text, ["inject cpu:0 0xc0 1000", "inject cpu:0 0xc2 250"])
            self.assertEqual([row["value"] for row in counts], ["1000", "250", "0.25"])
            self.assertIn("metric-left-out", counts.codes("Share"))
            plan = self.plan(text)
            self.assertIn(why, " ".join((plan.stdout + plan.stderr).split()))

    def test_merge_takes_no_counter_beside_the_one_that_its_event_brings(self):
        counts = self.count("turin", "EVENTSET\nPMC0 RETIRED_INSTRUCTIONS\nPMC1 CPU_CLOCKS_UNHALTED\nPMC3 MERGE\n"
                            "PMC2 RETIRED_SSE_AVX_FLOPS_ALL_DP_SCALAR\nPMC5 MERGE\n"
                            "PMC4 RETIRED_SSE_AVX_FLOPS_ALL_DP_PACKED\nMETRICS\nIPC PMC0/PMC1\n",
                            ["inject cpu:0 0xc0 1000", "inject cpu:0 0x76 500"])
        self.assertEqual((len(counts), counts.value("IPC")), (5, 2))

    def test_a_box_clock_that_msrstat_lacks_costs_only_its_own_metrics(self):
        counts = self.count("sapphirerapids", "EVENTSET\nFIXC0 INSTR_RETIRED_ANY\nMDF0C0 MDF_CLOCKTICKS\nMETRICS\n"
                            "Uncore [MHz] 1.E-06*MDF0C0/time\nTwice 2*FIXC0\n", ["inject cpu:0 0xc0 8"])
        self.assertEqual((counts.value("Twice"), counts.rows("Uncore")), (16, []))
        self.assertIn("event-left-out", counts.codes("Twice"))
