"""msrstat list."""

from tests.e2e import harness


def listed(*arguments, status=0):
    return harness.msrstat("list", *arguments, status=status)


class Events(harness.TestCase):
    def test_an_event_comes_with_its_perf_string_and_our_description(self):
        row = listed("events", "--model", "genoa", "--format", "csv").csv().row("local_processor_read_data_beats_cs4")
        self.assertEqual(row["perf"], "amd_df/event=0x11f,umask=0x7fe/")
        self.assertIn("DRAM channel", row["description"])

    def test_a_pattern_ignores_case_and_separators(self):
        for pattern in ("unc_m_cas_count.rd_underfill", "CAS_COUNT:RD_UNDERFILL", "*cas_count_rd_u*"):
            with self.subTest(pattern):
                self.assertEqual(listed("events", pattern, "--model", "sandybridge-ep", "--names").stdout,
                                 "UNC_M_CAS_COUNT.RD_UNDERFILL\n")

    def test_constraints_and_errata_are_shown(self):
        rows = listed("events", "--model", "haswell-ep", "--format", "json").json()
        by_name = {row["name"]: row for row in rows}
        self.assertEqual(by_name["L1D_PEND_MISS.PENDING"]["counters"], "2")
        self.assertIn("HSD78", by_name["L2_RQSTS.MISS"]["errata"])

    def test_counters_that_need_no_programming_are_events_too(self):
        self.assertIn("power/energy-pkg/", listed("events", "energy", "--model", "genoa", "--names").stdout.split())

    def test_a_name_of_both_core_types_is_one_name_with_two_rows(self):
        arguments = ("events", "LONGEST_LAT_CACHE.MISS", "--model", "alderlake")
        self.assertEqual([row["pmu"] for row in listed(*arguments, "--format", "csv").csv()], ["cpu_atom", "cpu_core"])
        self.assertEqual(listed(*arguments, "--names").stdout, "LONGEST_LAT_CACHE.MISS\n")

    def test_no_match_is_a_finding(self):
        result = listed("events", "zzz", "--model", "genoa", status=1)
        self.assertEqual(result.stdout, "")
        self.assertIn("no events match 'zzz'", result.stderr)
        self.assertEqual(listed("events", "zzz", "--model", "genoa", "--format", "json", status=1).json(), [])


class OtherTopics(harness.TestCase):
    def test_a_group_that_the_cpu_cannot_give_comes_with_the_reason(self):
        self.assertRegex(listed("groups", "--model", "opteron-6172").stdout, r"energy +no +it has no energy counters")

    def test_units_show_how_they_are_reached_and_shared(self):
        rows = listed("units", "--model", "sandybridge-ep", "--format", "csv").csv()
        self.assertEqual([rows.row(pmu="uncore_imc")[key] for key in ("access", "scope", "counters")], ["pci", "socket", "4"])

    def test_every_listed_model_is_taken_by_name_and_by_identity(self):
        rows = listed("models", "--format", "csv").csv()
        self.assertLessEqual({"genoa", "zen4", "opteron-6172", "sandybridge-ep"}, {row["name"] for row in rows})
        for row in rows:
            with self.subTest(row["name"]):
                for model in (row["name"], row["identity"]):
                    self.assertEqual(listed("units", "--model", model, "--names").stdout.split(), row["units"].split())

    def test_a_restricted_job_sees_the_true_numbers_and_layout(self):
        result = self.machine("genoa:sockets=2,cores=32,cpuset=3+40").msrstat("list", "cpus", "--format", "csv", status=0)
        self.assertEqual(len(result.csv()), 128)
        self.assertEqual([(row["cpu"], row["socket"]) for row in result.csv().rows(allowed="yes")], [("3", "0"), ("40", "1")])
        self.assertIn("128 CPUs are online, and this process may use 2: 3,40", result.stderr)

    def test_cpus_show_their_core_type(self):
        rows = self.machine("alderlake").msrstat("list", "cpus", "11-12", "--format", "csv", status=0).csv()
        self.assertEqual([row["type"] for row in rows], ["big", "small"])

    def test_listing_needs_no_privilege(self):
        machine = self.machine("genoa:permission=none")
        for topic in ("events", "groups", "units", "cpus", "models"):
            self.assertTrue(machine.msrstat("list", topic, "--names", status=0).stdout)

    def test_a_misspelt_topic_gets_the_right_one(self):
        self.assertIn("msrstat list events", listed("evnts", "dram", status=2).stderr)
