"""The built-in catalogue: what it has, where that came from, and finding and describing its events."""

import json

from tests.e2e import harness

PERFMON = "SPR/events"
LINUX = "tools/perf/pmu-events/arch/x86"


def listed(model, *arguments, topic="events"):
    return harness.msrstat("list", topic, "--model", model, "--format", "csv", *arguments, status=0).csv()


def names(rows):
    return [row["name"] for row in rows]


def explained(model, *arguments):
    return harness.msrstat("explain", "--model", model, "--format", "csv", *arguments, status=0).csv()


class Contents(harness.TestCase):
    """The values are those of Intel's perfmon files and of Linux's for AMD."""

    def test_events_have_their_vendors_codes(self):
        for model, name, perf in (
                ("alderlake-n", "OCR.DEMAND_DATA_RD.L3_HIT", "cpu/event=0xb7,umask=0x1,offcore_rsp=0x1f803c0001/"),
                ("alderlake-n", "OCR.DEMAND_RFO.L3_HIT", "cpu/event=0xb7,umask=0x1,offcore_rsp=0x1f803c0002/"),
                ("graniterapids", "FRONTEND_RETIRED.LATE_SWPF", "cpu/event=0xc6,umask=0x3,frontend=0xa/"),
                ("zen6", "l2_sys_bw.local_dram_fill", "cpu/event=0x175,umask=0x1/"),
                ("zen6", "fp_nsq_read_stalls.k_prf", "cpu/event=0x13,umask=0x4/"),
                ("zen6", "fp_ret_sse_avx_ops.packed_double_flops", "cpu/event=0x3,umask=0xaf/")):
            with self.subTest(name):
                self.assertEqual(listed(model, name).row(name)["perf"], perf)

    def test_zen_6_has_neither_zen_5s_fabric_events_nor_the_misprinted_ones(self):
        rows = listed("zen6")
        self.assertEqual([name for name in names(rows) if "half_flops" in name or "data_beats_dram" in name], [])

    def test_small_cores_branch_counts_carry_their_errata(self):
        for model, pmu, errata in ("sierraforest", "cpu", "SRF6,SRF7"), ("meteorlake", "cpu_atom", "MTL012,MTL013"):
            self.assertEqual(listed(model).row("BR_INST_RETIRED.ALL_BRANCHES", pmu=pmu)["errata"], errata)
        result = self.machine("sierraforest").msrstat("run", "-C0", "-g", "branch", "--", "true", status=0)
        self.assertIn("SRF6,SRF7", result.stdout + result.stderr)

    def test_names_that_their_source_has_dropped_still_work(self):
        for model, name in (("graniterapids", "UNC_UPI_TxL_INSERTS"), ("skylake-sp", "UPI_DATA_BANDWIDTH_TX"),
                            ("zen5", "ls_any_fills_from_sys.all_dram_io")):
            self.assertEqual(listed(model, name).row(name)["deprecated"], "yes")
            self.assertTrue(explained(model, name)[0]["config"])

    def test_each_source_is_listed_with_its_version(self):
        rows = listed("sapphirerapids", topic="sources")
        self.assertEqual([(row["name"], row["part"]) for row in rows],
                         [("Linux", f"{LINUX}/sapphirerapids"), ("perfmon", PERFMON)])
        self.assertRegex(rows.row("perfmon")["version"], r"^V1\.\d+$")
        self.assertRegex(listed("fam10h", topic="sources").row("libpfm4")["version"], r"^4\.\d+")


class Words(harness.TestCase):
    def test_list_takes_words_in_any_order_and_in_one_operand_or_several(self):
        for words in ["underfill", "cas"], ["CAS underfill"], ["underfill", "unc_m_cas*"], ["imc", " Underfill  cas "]:
            with self.subTest(words):
                self.assertEqual(names(listed("sandybridge-ep", *words)), ["UNC_M_CAS_COUNT.RD_UNDERFILL"])

    def test_words_may_be_spread_over_name_and_description(self):
        self.assertEqual(names(listed("genoa", "umc", "writes", "wr", "cas", ".wr")), ["umc_cas_cmd.wr"])

    def test_a_pattern_with_a_wildcard_keeps_its_blanks(self):
        self.assertEqual(names(listed("genoa", "branch instructions*")), ["ex_ret_brn"])

    def test_one_word_that_nothing_has_finds_nothing(self):
        self.assertIn("no events match", harness.msrstat("list", "cas", "zebra", "--model", "genoa", status=1).stderr)

    def test_cpus_takes_one_list(self):
        self.assertIn("too many", harness.msrstat("list", "cpus", "0", "1", "--model", "genoa", status=2).stderr)

    def test_explain_finds_events_by_words(self):
        for words in ["underfill", "cas"], ["cas underfill"]:
            self.assertEqual(names(explained("sandybridge-ep", *words)), ["UNC_M_CAS_COUNT.RD_UNDERFILL"])

    def test_words_that_are_all_events_stay_events(self):
        self.assertEqual(names(explained("skylake", "cycles", "instructions")), ["cycles", "instructions"])

    def test_explain_asks_for_more_words_where_many_events_have_them(self):
        self.assertRegex(harness.msrstat("explain", "--model", "skylake", "l3", "miss", status=2).stderr,
                         r"\d+ events have these words")

    def test_a_name_with_its_words_out_of_order_gets_the_right_suggestion(self):
        refusal = harness.msrstat("explain", "--model", "sandybridge-ep", "UNDERFILL_RD.CAS", status=2).stderr
        self.assertIn("did you mean UNC_M_CAS_COUNT.RD_UNDERFILL", refusal)


class VendorsTexts(harness.TestCase):
    def checkout(self, folder, *events, file="events.json"):
        top = self.folder()
        (top / folder).mkdir(parents=True)
        entries = [{"EventName": name, "EventCode": "0xee", "BriefDescription": text} for name, text in events]
        (top / folder / file).write_text(json.dumps({"Events": entries}))
        return top

    def test_a_checkout_gives_texts_and_changes_nothing_else(self):
        top = self.checkout(PERFMON, ("ASSISTS.FP", "Zebra crossings"), ("INST_RETIRED.ANY_P", "Theirs"), ("NEW", "No"))
        plain, described = listed("sapphirerapids"), listed("sapphirerapids", "--descriptions", top)
        plain.row("ASSISTS.FP")["description"] = "Zebra crossings"
        self.assertEqual(described, plain)

    def test_the_texts_are_searched_and_explained(self):
        top = self.checkout(f"{LINUX}/amdzen4", ("ex_div_busy", "Zebra crossings"))
        row, = explained("genoa", "--descriptions", top, "crossings", "zebra")
        self.assertEqual((row["name"], row["description"], row["perf"]),
                         ("ex_div_busy", "Zebra crossings", "cpu/event=0xd3/"))

    def test_a_text_is_for_its_own_type_of_core(self):
        top = self.checkout("ADL/events", ("BACLEARS.ANY", "Zebra"), file="alderlake_gracemont_core.json")
        self.assertEqual([row["pmu"] for row in listed("alderlake", "zebra", "--descriptions", top)], ["cpu_atom"])

    def test_a_checkout_without_this_cpu_is_refused(self):
        top = self.checkout(f"{LINUX}/amdzen5", ("ex_div_busy", "Zebra"))
        for model, folder, words in (("zen6", top, f"has no folder {LINUX}/amdzen6"),
                                     ("zen5", top / "no", "cannot open"),
                                     ("fam10h", top, "neither perfmon nor Linux")):
            self.assertIn(words, harness.msrstat("list", "--model", model, "--descriptions", folder, status=2).stderr)
