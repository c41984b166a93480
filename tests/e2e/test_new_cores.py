"""Three core types, the registers of version 6, the second umask and fixed counters 4 to 6.

Addresses and codes are those of Linux's driver and Intel's event lists.
"""

from tests.e2e import dumps, harness

BIG, SMALL, LOW_POWER = "cpu_core", "cpu_atom", "cpu_lowpower"
IDLE = ["exit 0"]


def by_pmu(counts, name):
    return {row["pmu"]: row["value"] for row in counts.rows(name)}


def written(machine):
    return {write.address for write in machine.writes()}


class ThreeCoreTypes(harness.TestCase):
    """On the model of Arrow Lake-H, CPUs 0-5 are big, 6-13 small and 14-15 low-power."""

    WORK = ["inject cpu:0 0xc0 40", "inject cpu:6 0xc0 30", "inject cpu:7 0xc0 30", "inject cpu:15 0xc0 5",
            "inject cpu:0 0x3c 10", "inject cpu:6 0x3c 20", "inject cpu:15 0x3c 10"]
    IPC = {BIG: "4", SMALL: "3", LOW_POWER: "0.5"}

    def chosen(self, machine, cpus):
        return [int(row["cpu"]) for row in machine.msrstat("list", "cpus", cpus, "--format", "csv", status=0).csv()]

    def test_a_type_names_its_cpus(self):
        machine = self.machine(str(dumps.FOLDER / "core-ultra-285h.txt"))
        self.assertEqual(self.chosen(machine, "big"), [0, 1, 10, 11, 12, 13])
        self.assertEqual(self.chosen(machine, "small"), list(range(2, 10)))
        self.assertEqual(self.chosen(machine, "Big:2@lowpower"), [10, 14, 15])

    def test_only_the_cpus_of_the_chosen_type_are_counted(self):
        machine = self.machine("arrowlake")
        counts = machine.count("-C", "small", "-e", "instructions", workload=self.WORK)
        self.assertEqual(by_pmu(counts, "instructions"), {SMALL: "60"})
        self.assertEqual({write.where for write in machine.writes()}, {f"cpu:{cpu}" for cpu in range(6, 14)})

    def test_a_type_that_the_machine_lacks_is_refused(self):
        for model, name in ("genoa", "big"), ("core-ultra-285k", "lowpower"), ("bartlettlake", "small"):
            with self.subTest(model):
                refusal = self.machine(model).count("-C", name, "-e", "cycles", workload=IDLE, status=125)
                self.assertIn(f"no CPUs of the type {name}", refusal.result.stderr)

    def test_each_type_has_its_own_table(self):
        counts = self.machine("arrowlake").count("-a", "-e", "TOPDOWN_RETIRING.ALL_P", workload=[
            "inject cpu:6 0xc2/2 7", "inject cpu:6 0x72 100", "inject cpu:14 0x72 9", "inject cpu:14 0xc2/2 100"])
        self.assertEqual(by_pmu(counts, "TOPDOWN_RETIRING.ALL_P"), {BIG: "", SMALL: "7", LOW_POWER: "9"})

    def test_what_every_type_counts_alike_is_still_reported_apart(self):
        counts = self.machine("arrowlake").count("-a", "-e", "msr/aperf/", workload=[
            f"inject cpu:{cpu} msr=0xe8 {cpu + 1}" for cpu in (0, 6, 14)])
        self.assertEqual(by_pmu(counts, "msr/aperf/"), {BIG: "1", SMALL: "7", LOW_POWER: "15"})

    def test_the_types_stay_apart_in_every_stored_form_and_in_a_comparison(self):
        machine = self.machine("arrowlake")
        paths = [str(self.folder() / f"result.{ending}") for ending in ("json", "jsonl", "csv")]
        machine.msrstat("run", "-a", "-g", "ipc", *(word for path in paths for word in ("-o", path)),
                        "--", harness.SIMCTL, *self.WORK, status=0)
        for path in paths:
            with self.subTest(path):
                self.assertEqual(by_pmu(harness.msrstat("report", path, "--format", "csv", status=0).csv(), "ipc"),
                                 self.IPC)
        compared = harness.msrstat("compare", paths[0], paths[1], "--format", "csv", status=0).csv()
        self.assertEqual([(row["perf"], row["b_value"]) for row in compared.rows(a="instructions")],
                         [(f"{pmu}/event=0xc0/", n) for pmu, n in ((BIG, "40"), (SMALL, "60"), (LOW_POWER, "5"))])

    def test_a_machine_file_keeps_the_types(self):
        machine = self.machine("arrowlake")
        path = self.folder() / "machine.json"
        path.write_text(machine.msrstat("doctor", "--dump", status=0).stdout)
        listed = harness.msrstat("list", "cpus", "--machine", str(path), "--format", "csv", status=0).csv()
        self.assertEqual([row["type"] for row in listed], ["big"] * 6 + ["small"] * 8 + ["lowpower"] * 2)

    def test_selftest_checks_each_type_that_the_machine_has_and_names_no_other(self):
        for model, pmus in ("arrowlake", {BIG, SMALL, LOW_POWER}), ("core-ultra-285k", {BIG, SMALL}):
            rows = self.machine(model + ":clock=eager", exact=False).msrstat("selftest", "--format", "csv", status=0)
            self.assertEqual({row["pmu"] for row in rows.csv() if row["pmu"].startswith("cpu")}, pmus)

    def test_only_the_type_without_an_l3_is_warned_of(self):
        counts = self.machine("arrowlake").count("-a", "-e", "cache-misses", workload=IDLE)
        self.assertEqual([row["pmu"] for row in counts if "no-l3" in row["notes"].split()], [LOW_POWER])


class Version6(harness.TestCase):
    def count_ten(self, machine):
        events = [f"cpu_core/event=0xc4,umask={umask}/" for umask in range(1, 11)]
        counts = machine.count("-C", "0", "-e", ",".join(events) + ",ref-cycles", workload=[
            *(f"inject cpu:0 0xc4/{umask} {umask}" for umask in range(1, 11)), "inject cpu:0 0/3 11"])
        self.assertEqual([counts.value(event) for event in [*events, "ref-cycles"]], list(range(1, 12)))
        machine.assert_as_found()

    def test_ten_counters_count_at_the_new_addresses(self):
        for model in "core-ultra-285k", "lunarlake", "pantherlake":
            with self.subTest(model):
                machine = self.machine(model)
                self.count_ten(machine)
                self.assertLessEqual(set(range(0x1901, 0x1929, 4)), written(machine))
                self.assertFalse(written(machine) & set(range(0x186, 0x190)))

    def test_the_old_addresses_serve_where_cpuid_announces_version_5(self):
        for model in "arrowlake", "lunarlake:part=version-5":
            with self.subTest(model):
                machine = self.machine(model)
                self.count_ten(machine)
                self.assertLessEqual(set(range(0x186, 0x190)), written(machine))

    def test_a_recipe_may_use_the_old_addresses(self):
        machine = self.machine("lunarlake")
        recipe = self.folder() / "recipe.sh"
        recipe.write_text("wrmsr -p 0 0x38d 0x3\nwrmsr -p 0 0x186 0x4300c4\nrdmsr -p 0 0xc1\nrdmsr -p 0 0x309\n")
        counts = machine.count("--recipe", str(recipe), workload=["inject cpu:0 0xc4 5", "inject cpu:0 0xc0 9"])
        self.assertEqual(sorted(row["value"] for row in counts), ["5", "9"])
        machine.assert_as_found()

    def test_the_second_umask_and_the_equal_flag_select_other_events(self):
        events = {"BR_INST_RETIRED.COND": "0xc4/0x111", "cpu_core/event=0xc4,umask=0x11/": "0xc4/0x11",
                  "IDQ.DSB_UOPS:c8:eq1": "0x79/8,cmask=8,eq=1", "IDQ.DSB_UOPS:c8": "0x79/8,cmask=8"}
        counts = self.machine("lunarlake").count("-C", "0", "-e", ",".join(events), workload=[
            f"inject cpu:0 {what} {n}" for n, what in enumerate(events.values(), 1)])
        self.assertEqual([counts.value(event, pmu=BIG) for event in events], [1, 2, 3, 4])

    def test_a_code_with_a_second_umask_never_goes_on_a_fixed_counter(self):
        events = [f"cpu/event=0xc4,umask={umask}/" for umask in range(1, 9)]
        machine = self.machine("clearwaterforest")
        machine.count("-C", "0", "-e", ",".join([*events, "cpu/event=0xc0/"]), workload=IDLE)
        refusal = machine.count("-C", "0", "-e", ",".join([*events, "cpu/event=0xc0,umask=0x100/"]), workload=IDLE,
                                status=125)
        self.assertIn("counters 0-7", harness.unwrapped(refusal.result.stderr))

    def test_fixed_counters_4_to_6_count_slots_by_either_code(self):
        slots = {"BAD_SPECULATION": "0x73", "FE_BOUND": "0x9c/1", "RETIRING": "0xc2/2"}
        others = [f"cpu_atom/event=0xc4,umask={umask}/" for umask in range(1, 9)]
        for model in "arrowlake", "lunarlake", "pantherlake", "novalake":
            for ending in "ALL", "ALL_P":
                with self.subTest(model, ending=ending):
                    machine = self.machine(model)
                    events = [f"TOPDOWN_{name}.{ending}" for name in slots]
                    counts = machine.count("-C", "7", "-e", ",".join(events + others), workload=[
                        f"inject cpu:7 {what} {n}" for n, what in enumerate(slots.values(), 1)])
                    self.assertEqual([counts.value(event, pmu=SMALL) for event in events], [1, 2, 3])
                    machine.assert_as_found()

    def explained(self, model, event):
        return harness.msrstat("explain", "--model", model, "--format", "csv", event, status=0).csv()[0]

    def test_perf_is_given_the_general_code_of_a_slots_counter(self):
        self.assertEqual(self.explained("lunarlake", "cpu_atom/TOPDOWN_FE_BOUND.ALL/")["perf"],
                         "cpu_atom/event=0x9c,umask=0x1/")

    def test_no_name_is_offered_for_libpfm4_that_it_is_not_known_to_have(self):
        self.assertEqual(self.explained("lunarlake", "cpu_core/BR_INST_RETIRED.COND/")["libpfm4"],
                         "perf_raw::r100000011c4")
        self.assertEqual(self.explained("diamondrapids", "branches")["libpfm4"],
                         "ix86arch::BRANCH_INSTRUCTIONS_RETIRED")

    def test_small_cores_have_no_slots_counter(self):
        refusal = self.machine("clearwaterforest").count("-C", "0", "-e", "r400", workload=IDLE, status=125)
        self.assertIn("names no counter", refusal.result.stderr)

    def test_off_module_events_get_a_register_each(self):
        machine = self.machine("diamondrapids")
        counts = machine.count("-C", "0", "-e", "LLC-loads,LLC-load-misses", workload=[
            "inject cpu:0 0x2a/1,extra=0x4000000000000001 8", "inject cpu:0 0x2a/1,extra=0xfffff000000001 3"])
        self.assertEqual((counts.value("LLC-loads"), counts.value("LLC-load-misses")), (8, 3))
        self.assertLessEqual({0x3e0, 0x3e1}, written(machine))
        machine.assert_as_found()

    def test_a_bit_that_hides_a_fixed_counter_from_rdpmc_is_cleared_and_put_back(self):
        machine = self.machine("diamondrapids")
        machine.simctl(f"poke cpu:0 0x38d {1 << 41}")
        machine.count("-C", "0", "-e", "ref-cycles", workload=IDLE)
        self.assertIn(0x300, [write.value for write in machine.writes() if write.address == 0x38d])
        self.assertEqual(machine.peek("cpu:0", 0x38d), 1 << 41)


class Doubts(harness.TestCase):
    def codes(self, model, group):
        result = self.machine(model).msrstat("run", "-C", "0", "-g", group, "--format", "json", "-o", "-",
                                             "--duration", "1ms", status=0).json()
        return {note["code"] for note in result["notes"]}

    def test_a_cpu_that_rests_on_one_source_or_an_inference_says_so(self):
        for model in "zen6", "hygon", "bartlettlake", "novalake", "diamondrapids":
            with self.subTest(model):
                self.assertIn("few-sources", self.codes(model, "ipc"))
        self.assertNotIn("few-sources", self.codes("lunarlake", "ipc"))

    def test_so_do_formulas_that_intel_has_not_published(self):
        self.assertIn("topdown-inferred", self.codes("novalake", "topdown"))
        self.assertNotIn("topdown-inferred", self.codes("pantherlake", "topdown"))

    def test_the_cache_group_says_which_cache_is_lion_coves_l1(self):
        self.assertIn("l0-cache", self.codes("lunarlake", "cache"))
