"""An event counts what its name says, and one name means one event."""

import json

from tests.e2e import harness


def explained(model, *spellings):
    return harness.msrstat("explain", "--model", model, "--format", "csv", *spellings, status=0).csv()


def second_register(row):
    return int(row["config1"], 16)


class GenericCacheNames(harness.TestCase):
    # Intel's perfmon tables: OCR.DEMAND_DATA_RD and OCR.DEMAND_RFO, with ANY_RESPONSE, L3_MISS and *_DRAM.
    MASKS = {
        ("icelake-sp", "cpu"): {"LLC-loads": 0x10001, "LLC-load-misses": 0x3fbfc00001, "LLC-stores": 0x3f3ffc0002,
                                "LLC-store-misses": 0x3f3fc00002, "node-loads": 0x104000001,
                                "node-load-misses": 0x730000001, "node-stores": 0x104000002},
        ("graniterapids", "cpu"): {"node-loads": 0x104000001, "node-load-misses": 0x730000001},
        ("meteorlake", "cpu_core"): {"LLC-stores": 0x10002, "LLC-store-misses": 0x3fbfc00002},
        ("alderlake", "cpu_atom"): {"LLC-load-misses": 0x3f84400001, "LLC-store-misses": 0x3f84400002},
        ("sierraforest", "cpu"): {"LLC-load-misses": 0x3fbfc00001, "LLC-store-misses": 0x3fbfc00002},
    }

    def test_they_take_intels_masks_and_say_that_an_older_perf_does_not(self):
        for (model, pmu), masks in self.MASKS.items():
            rows = explained(model, *masks)
            for name, mask in masks.items():
                with self.subTest(model=model, name=name):
                    self.assertEqual(second_register(rows.row(name, pmu=pmu)), mask)
                    self.assertIn("name-differs", rows.codes(name, pmu=pmu))

    def test_a_mask_that_was_right_has_no_note(self):
        self.assertEqual(explained("sapphirerapids", "LLC-load-misses").codes("LLC-load-misses"), set())

    def test_a_client_has_no_nodes(self):
        harness.msrstat("explain", "--model", "alderlake", "node-loads", status=2)

    def test_offcore_counts_in_a_perf_file_are_not_taken_for_load_latency(self):
        rows = harness.msrstat("report", "--model", "skylake", "--format", "csv", harness.SAMPLES / "perf-llc.txt",
                               status=0).csv()
        self.assertEqual((rows.value("LLC-loads"), rows.value("LLC-load-misses")), (41207733, 9850114))
        self.assertNotIn("needs-pebs", rows.codes("LLC-loads") | rows.codes("LLC-load-misses"))


class Numa(harness.TestCase):
    def codes(self, machine):
        counts = self.machine(machine, exact=False).count("-a", "-g", "numa", workload=["sleep 2ms"])
        return counts.codes("remote_share")

    def test_the_share_on_sandy_bridge_ep_carries_the_warning_of_its_load_events(self):
        self.assertIn("needs-workaround", self.codes("sandybridge-ep:threads=1,sockets=2"))

    def test_under_sub_numa_clustering_local_is_said_to_mean_the_socket(self):
        self.assertIn("numa-clusters", self.codes("sapphirerapids:snc=4"))
        self.assertIn("numa-clusters", self.codes("haswell-ep:sockets=2,snc=2"))
        self.assertNotIn("numa-clusters", self.codes("sapphirerapids:sockets=2"))


class MissesInFlight(harness.TestCase):
    def test_they_are_counted_in_full_on_a_merged_pair(self):
        for model in "milan", "genoa":
            counts = self.machine(model).count("-C", 0, "-e", "ls_alloc_mab_count", workload=["inject cpu:0 0x5f 4000"])
            self.assertEqual(counts.value("ls_alloc_mab_count"), 4000)
            self.assertIn("merged-unlike-perf", counts.codes("ls_alloc_mab_count"))


class Labels(harness.TestCase):
    def test_two_events_with_one_label_stay_apart_and_the_file_reads_back(self):
        machine = self.machine("icelake-sp")
        counts = machine.count("-C", 0, "-e", "cpu/event=0x0e,umask=1,cmask=2,name=issued/",
                               "-e", "cpu/event=0x0e,umask=1,cmask=4,name=issued/",
                               "-e", "uncore_imc/event=4,umask=3,name=issued/",
                               workload=["inject cpu:0 0x0e/1,cmask=2 20", "inject cpu:0 0x0e/1,cmask=4 4",
                                         "inject imc:0.0 4/3 7"])
        for rows in counts, machine.msrstat("report", "--format", "csv", "counts.csv", status=0).csv():
            self.assertEqual([rows.value(name) for name in ("issued", "issued #2", "issued #3")], [20, 4, 7])

    def test_a_label_does_not_swallow_the_event_of_that_name(self):
        counts = self.machine().count("-C", 0, "-e", "cpu/event=0xc2,name=cycles/,cycles",
                                      workload=["inject cpu:0 0xc2 5", "inject cpu:0 0x76 900"])
        self.assertEqual((counts.value("cycles"), counts.value("cycles #2")), (5, 900))
        self.assertIn("renamed", counts.codes("cycles #2"))

    def test_the_same_labelled_event_twice_is_one_row(self):
        counts = self.machine().count("-C", 0, "-e", "cpu/event=0xc2,name=b/,cpu/event=0xc2,name=b/",
                                      workload=["inject cpu:0 0xc2 5"])
        self.assertEqual([(row["name"], row["value"]) for row in counts], [("b", "5")])

    def test_on_a_hybrid_both_core_types_get_the_same_new_name(self):
        counts = self.machine("alderlake").count("-C", "0,12", "-A",
                                                 "-e", "cpu/event=0xc4,name=b/,cpu/event=0xc5,name=b/",
                                                 workload=["inject cpu:0,12 0xc4 9", "inject cpu:0,12 0xc5 2"])
        self.assertEqual(sorted((row["name"], row["value"]) for row in counts),
                         [("b", "9"), ("b", "9"), ("b #2", "2"), ("b #2", "2")])


class FilesForSeveralCores(harness.TestCase):
    def setUp(self):
        """UOPS_ISSUED.ANY as in Intel's tables for Arrow Lake."""
        self.events = self.folder()
        for design, code, umask in ("lioncove", "0xae", "0x01"), ("skymont", "0x0e", "0x00"):
            (self.events / f"arrowlake_{design}_core.json").write_text(
                json.dumps({"Events": [{"EventName": "MY_UOPS.ANY", "EventCode": code, "UMask": umask}]}))

    def plan(self, machine, path, cpus, status):
        return self.machine(machine).msrstat("plan", "--events-json", path, "-C", cpus, "-e", "MY_UOPS.ANY",
                                             status=status)

    def test_an_unknown_model_refuses_the_files_of_two_designs(self):
        refusal = harness.unwrapped(self.plan("alderlake:part=new-model", self.events, "0,12", 2).stderr)
        self.assertIn("is for skymont cores, but events for lioncove cores are loaded too", refusal)

    def test_one_designs_file_serves_only_cpus_of_its_type(self):
        big = self.events / "arrowlake_lioncove_core.json"
        self.assertIn("4301ae", self.plan("alderlake:part=new-model", big, "0", 0).stdout)
        self.assertIn("CPU 12 is of another type",
                      harness.unwrapped(self.plan("alderlake:part=new-model", big, "0,12", 2).stderr))

    def test_a_known_model_with_one_core_type_takes_that_types_file(self):
        self.assertIn("43000e", self.plan("alderlake-n", self.events, "0", 0).stdout)
        self.assertIn("4301ae", self.plan("sapphirerapids", self.events, "0", 0).stdout)


class Gaps(harness.TestCase):
    def refusal(self, spelling):
        return harness.unwrapped(harness.msrstat("plan", "--model", "sapphirerapids", "-C", 0, "-e", spelling,
                                                 status=2).stderr)

    def test_an_event_of_another_unit_names_that_unit_and_advises_no_raw_code(self):
        refusal = self.refusal("UNC_I_CLOCKTICKS")
        self.assertIn("msrstat does not program the IRP", refusal)
        self.assertNotIn("event=CODE", refusal)

    def test_a_name_that_msrstat_lacks_is_not_said_to_be_missing_from_the_cpu(self):
        refusal = self.refusal("QUITE_NEW_IN_THE_VENDORS_LIST.XYZZY")
        self.assertIn("msrstat knows no such event for Intel Sapphire Rapids", refusal)
        self.assertIn("--events-json", refusal)
