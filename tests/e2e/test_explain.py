import json
import re
import shlex

from tests.e2e import harness

PCM_LINE = harness.ROOT / "tests/e2e/data/samples/pcm-raw-line.txt"


def explain(model, *arguments, status=0):
    return harness.msrstat("explain", "--model", model, *arguments, status=status)


def explained(model, *arguments, status=0):
    first = explain(model, "--format", "json", *arguments, status=status).json()
    return [first, *first["more"]]


def fields(explanation):
    return {field["name"]: int(field["value"], 16) for field in explanation["fields"] if field["value"] != "0x0"}


def notes(explanation, code):
    return " ".join(note["text"] for note in explanation["notes"] if note["code"] == code)


class Explain(harness.TestCase):
    def test_a_pasted_data_fabric_code_is_shown_as_the_core_event_that_it_is(self):
        event, = explained("genoa", "r7fe11f")
        self.assertEqual((event["pmu"], event["control"], event["event"]), ("cpu", "0x47e11f", None))
        self.assertEqual(event["perf"], "cpu/event=0x1f,umask=0xe1,edge=0x1/")
        self.assertIn("amd_df/event=0x11f,umask=0x7fe/", notes(event, "likely-intent"))
        text = explain("genoa", "r7fe11f").stdout
        self.assertIn("amd_df/event=0x11f,umask=0x7fe/", text)
        self.assertIn("nothing documented", text)

    def test_a_code_that_lands_on_a_real_event_names_that_event(self):
        self.assertIn("ls_alloc_mab_count", explained("genoa", "r7fe5f")[0]["description"])

    def test_an_event_number_above_0xff_typed_as_a_raw_code_is_set_right(self):
        raw, meant = explained("zen4", "r1c7", "cpu/event=0x1c7/")
        self.assertEqual((fields(raw)["event"], fields(raw)["umask"]), (0xC7, 1))
        self.assertIn("0x1000000c7", notes(raw, "likely-intent"))
        self.assertEqual(meant["config"], "0x1000000c7")

    def test_a_memory_controller_code_typed_as_a_raw_code_is_a_core_event(self):
        event, = explained("sandybridge-ep", "r304")
        self.assertEqual(event["pmu"], "cpu")
        self.assertIn("core event", notes(event, "raw-core-event"))
        self.assertIn("uncore_imc/event=0x4,umask=0x3/", notes(event, "likely-intent"))

    def test_each_tool_gets_its_spelling(self):
        event, = explained("skylake-sp", "mem_load_retired.l3_miss:u")
        self.assertEqual([event[tool] for tool in ("perf", "libpfm4", "likwid", "pcm", "wrmsr")],
                         ["cpu/event=0xd1,umask=0x20/u", "skx::MEM_LOAD_RETIRED:L3_MISS:u",
                          "MEM_LOAD_RETIRED_L3_MISS:PMC0", "core/config=0x4120d1/", "wrmsr -p 0 0x186 0x4120d1"])
        channel, = explained("genoa", "amd_df/event=0x11f,umask=0x7fe/")
        self.assertEqual(channel["likwid"], "DRAM_READS_LOCAL_CHANNEL_4:DFC0")
        self.assertIsNone(channel["libpfm4"])

    def test_the_manuals_examples_of_each_spelling_are_accepted(self):
        table = (harness.ROOT / "docs/events.md").read_text().split("| from | examples |")[1].split("\n\n")[0]
        examples = re.findall("`(.*?)`", table)
        self.assertGreater(len(examples), 20)
        for example in examples:
            self.assertTrue(any(explain(model, example, status=None).returncode == 0
                                for model in ("skylake-sp", "genoa", "sandybridge-ep")), example)

    def test_a_tool_that_cannot_say_the_event_gets_no_spelling(self):
        self.assertIsNone(explained("skylake-sp", "cycles:k")[0]["likwid"])
        self.assertIsNone(explained("sandybridge-ep", "uncore_pcu/event=0x103/")[0]["perf"])
        self.assertIsNone(explained("skylake-sp", "UNC_UPI_TxL_HDR_MATCH.LOC")[0]["perf"])

    def test_wrmsr_gets_the_merge_event_and_the_second_register(self):
        self.assertEqual(explained("genoa", "fp_ret_sse_avx_ops.all")[0]["wrmsr"],
                         "wrmsr -p 0 0xc0010202 0xf004000ff; wrmsr -p 0 0xc0010200 0x431f03")
        self.assertEqual(explained("haswell", "LLC-loads")[0]["wrmsr"],
                         "wrmsr -p 0 0x1a6 0x10001; wrmsr -p 0 0x186 0x4301b7")

    def test_reference_cycles_are_a_fixed_counter_and_ref_p_is_the_bus_clock(self):
        fixed, bus = explained("sandybridge-ep", "UNHALTED_REFERENCE_CYCLES", "CPU_CLK_UNHALTED:REF_P")
        self.assertEqual((fixed["counters"], fixed["wrmsr"]), ("fixed counter 2", "wrmsr -p 0 0x38d 0x300"))
        self.assertIn("100 MHz", json.dumps(bus["notes"]))

    def test_an_event_that_an_erratum_forbids_is_explained_and_is_a_finding(self):
        result = explain("phenom-9650", "L3_CACHE_MISSES:CORE_0_SELECT", status=1)
        self.assertIn("0x4004310e1", result.stdout)
        self.assertIn("437", result.stderr)
        explain("phenom-9650", "--force", "L3_CACHE_MISSES:CORE_0_SELECT")

    def test_a_register_write_is_decoded(self):
        event, = explained("genoa", "0xc0010242=0x10740fe1f")
        self.assertEqual((event["pmu"], event["event"]), ("amd_df", "local_processor_read_data_beats_cs4"))
        self.assertIn("control 1", event["write"])
        self.assertEqual([each["event"] for each in explained("skylake-sp", "909=0x303")],
                         ["INST_RETIRED.ANY", "CPU_CLK_UNHALTED.REF_TSC"])
        self.assertIn("global", explained("skylake-sp", "0x38f=0xf")[0]["write"])

    def test_a_write_with_the_interrupt_bit_is_warned_of(self):
        event, = explained("skylake-sp", "0x186=0x53003c")
        self.assertEqual(event["control"], "0x43003c")
        self.assertIn("interrupt", json.dumps(event["notes"]))

    def test_a_derived_preset_shows_its_formula_and_its_events(self):
        total, code, data = explained("sandybridge", "PAPI_L1_TCM")
        self.assertEqual(total["formula"], "{ICACHE.MISSES} + {L1D.REPLACEMENT}")
        self.assertEqual((data["event"], code["event"]), ("L1D.REPLACEMENT", "ICACHE.MISSES"))

    def test_bad_input_is_trouble_and_the_rest_is_still_explained(self):
        for bad, words in (("0x10000=1", "no counter unit"), ("0x186=banana", "ADDRESS=VALUE"), ("cylces", "cycles")):
            result = explain("skylake-sp", "--format", "csv", bad, "instructions", status=2)
            self.assertIn(words, result.stderr)
            self.assertEqual([row["control"] for row in result.csv()], ["0x4300c0"])
        self.assertIn("no event", explain("genoa", status=2).stderr)

    def test_a_name_cannot_drive_the_terminal(self):
        self.assertNotIn("\x1b", explain("genoa", "cpu/event=0xc0,name=\x1b[2J/").stdout)

    def test_the_output_files_ending_picks_the_format(self):
        path = self.folder() / "event.json"
        explain("genoa", "-o", path, "cycles")
        self.assertEqual(json.loads(path.read_text())["control"], "0x430076")

    def test_this_machines_events_need_no_register(self):
        machine = self.machine("turin")
        self.assertEqual(machine.msrstat("explain", "--format", "json", "0xc0010200=0x4300c0", status=0).json()["event"],
                         "ex_ret_instr")
        self.assertEqual(machine.writes(), [])


class PcmLine(harness.TestCase):
    words = shlex.split(PCM_LINE.read_text())
    spellings = [word for option, word in zip(words, words[1:]) if option == "-e"]

    def test_every_event_of_a_pcm_raw_command_is_read(self):
        found = [(each["name"], each["pmu"], each["control"] or each["wrmsr"], each["counters"])
                 for each in explained("skylake-sp", *self.spellings)]
        self.assertEqual(found, [("L3_LOAD_MISS", "cpu", "0x4320d1", "0-3"),
                                 ("core/fixed:0", "cpu", "0x3", "fixed counter 0"),
                                 ("core/fixed:1", "cpu", "0x30", "fixed counter 1"),
                                 ("core/fixed:2", "cpu", "0x300", "fixed counter 2"),
                                 ("CHA_READS", "uncore_cha", "0x400350", "0-3"),
                                 ("CAS_RD", "uncore_imc", "0x400304", "0-3"),
                                 ("DRAM_CLK", "uncore_imc", "0x400000", "fixed counter 0"),
                                 ("PKG_ENERGY", "power", "rdmsr -p 0 0x611", None)])

    def test_pcms_spellings_count_under_their_own_names(self):
        machine = self.machine("skylake-sp:clock=manual")
        options = [word for spelling in self.spellings for word in ("-e", spelling)]
        counts = machine.count("-C", "2", *options, workload=["inject cpu:2 0xd1/0x20 77"])
        self.assertEqual(counts.value("L3_LOAD_MISS"), 77)
        self.assertEqual(len([row for row in counts if row["status"] == "ok"]), 8)
        machine.assert_as_found()
