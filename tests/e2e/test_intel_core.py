"""Intel's core counters, clocks and energy, on every simulated generation."""

from tests.e2e import harness

NEHALEM = ["nehalem", "westmere"]
CLIENTS = ["sandybridge", "ivybridge", "haswell", "broadwell", "skylake", "icelake", "tigerlake", "rocketlake",
           "alderlake-n"]
SERVERS = ["sandybridge-ep", "ivybridge-ep", "haswell-ep", "broadwell-de", "broadwell-ep", "skylake-sp", "cascadelake",
           "icelake-sp", "icelake-d", "sapphirerapids", "emeraldrapids", "graniterapids", "sierraforest"]
HYBRIDS = ["alderlake", "meteorlake"]

EVENT_SELECTS = range(0x186, 0x18e)
FIXED_CONTROL = 0x38d


def event_options(events):
    return [word for event in events for word in ("-e", event)]


class EveryGeneration(harness.TestCase):
    def check_core(self, model, pmu, cpu):
        injected = {
            f"{pmu}/event=0xc0/": ("0xc0", 10**12 + 1),
            f"{pmu}/event=0x3c/": ("0x3c", 2 * 10**12 + 2),
            f"{pmu}/event=0,umask=1/": ("0xc0", 10**12 + 1),
            f"{pmu}/event=0,umask=2/": ("0x3c", 2 * 10**12 + 2),
            f"{pmu}/event=0,umask=3/": ("0/3", 3003),
            f"{pmu}/event=0xc4/": ("0xc4", 4004),
            f"{pmu}/event=0x2e,umask=0x41/": ("0x2e/0x41", 5005),
            "msr/aperf/": ("msr=0xe8", 6006),
            "msr/mperf/": ("msr=0xe7", 7007),
        }
        machine = self.machine(model)
        counts = machine.count("-C", cpu, *event_options(injected),
                               workload=[f"inject cpu:{cpu} {what} {n}" for what, n in set(injected.values())]
                               + ["inject cpu:0 0xc4 99"])
        self.assertEqual({event: counts.value(event) for event in injected},
                         {event: n for event, (_, n) in injected.items()})
        machine.assert_as_found()

    def test_general_fixed_and_free_counters_give_what_was_injected(self):
        for model in NEHALEM + CLIENTS + SERVERS + ["intel-unknown"]:
            with self.subTest(model):
                self.check_core(model, "cpu", 1)
        for model in HYBRIDS:
            for pmu, cpu in ("cpu_core", 1), ("cpu_atom", 13):
                with self.subTest(model, pmu=pmu):
                    self.check_core(model, pmu, cpu)

    def test_energy_comes_out_in_joules_whatever_the_unit_of_its_register(self):
        for model in CLIENTS + SERVERS + HYBRIDS:
            domains = {"power/energy-pkg/": 0x611}
            if model in SERVERS:
                domains["power/energy-ram/"] = 0x619
            if model in ("skylake", "sapphirerapids", "emeraldrapids"):
                domains["power/energy-psys/"] = 0x64d
            with self.subTest(model):
                counts = self.machine(model).count("-C", "0", *event_options(domains), workload=[
                    f"inject cpu:0 joules={address:#x} 160" for address in domains.values()])
                self.assertEqual([counts.value(event) for event in domains], [160] * len(domains))


class Counters(harness.TestCase):
    def test_without_smt_eight_general_counters_count_at_once(self):
        events = {f"r{umask:02x}24": umask for umask in range(1, 9)}
        counts = self.machine("haswell-ep:threads=1").count("-C", "0", *event_options(events), workload=[
            f"inject cpu:0 0x24/{umask} {umask}00" for umask in events.values()])
        self.assertEqual([(counts.value(event), counts.status(event)) for event in events],
                         [(100 * umask, "ok") for umask in events.values()])

    def test_a_stopped_counter_gets_all_48_bits_of_its_value_back(self):
        machine = self.machine("skylake-sp")
        for counter in range(4):
            machine.poke("cpu:0", 0xc1 + counter, 0x7654_8000_0000 + counter)
        machine.remember()
        counts = machine.count("-C", "0", "-e", "r00c4", workload=["inject cpu:0 0xc4 12"])
        self.assertEqual(counts.value("r00c4"), 12)
        machine.assert_as_found()

    def test_two_offcore_events_get_a_register_each(self):
        for model, code in ("westmere", 0xb7), ("skylake-sp", 0xb7), ("sapphirerapids", 0x2a), ("sierraforest", 0xb7):
            events = {f"cpu/event={code:#x},umask=1,offcore_rsp={value:#x}/": value for value in (0x101, 0x202)}
            with self.subTest(model):
                machine = self.machine(model)
                counts = machine.count("-C", "0", *event_options(events), workload=[
                    f"inject cpu:0 {code:#x}/1,extra={value:#x} {value}" for value in events.values()])
                self.assertEqual([counts.value(event) for event in events], list(events.values()))
                self.assertLessEqual({0x1a6, 0x1a7}, {write.address for write in machine.writes()})
                machine.assert_as_found()

    def test_a_front_end_event_is_chosen_by_its_register(self):
        for model, umask in ("skylake", 1), ("icelake-sp", 1), ("sapphirerapids", 1), ("graniterapids", 3):
            with self.subTest(model):
                machine = self.machine(model)
                counts = machine.count("-C", "0", "-e", "FRONTEND_RETIRED.L1I_MISS", workload=[
                    f"inject cpu:0 0xc6/{umask},extra=0x12 700", f"inject cpu:0 0xc6/{umask},extra=0x13 11"])
                self.assertEqual(counts.value("FRONTEND_RETIRED.L1I_MISS"), 700)
                machine.assert_as_found()

    def test_perf_metrics_divides_the_slots(self):
        for model, shares in ("icelake-sp", [102, 51, 34, 68]), ("sapphirerapids", [102, 51, 34, 68, 17, 40, 20, 60]):
            events = {f"cpu/event=0,umask={0x80 + byte:#x}/": 1000 * share for byte, share in enumerate(shares)}
            with self.subTest(model):
                machine = self.machine(model)
                counts = machine.count("-C", "0", "-e", "slots", *event_options(events), workload=[
                    "inject cpu:0 0/4 255000",
                    *(f"inject cpu:0 0/{0x80 + byte:#x} {slots}" for byte, slots in enumerate(events.values()))])
                self.assertEqual(counts.value("slots"), 255000)
                self.assertEqual({event: counts.value(event) for event in events}, events)
                machine.assert_as_found()

    def test_a_hybrids_big_core_has_perf_metrics_without_announcing_it(self):
        for model in HYBRIDS:
            with self.subTest(model):
                machine = self.machine(model)
                self.assertFalse(machine.peek("cpu:0", 0x345) & 1 << 15)
                counts = machine.count("-C", "0", "-e", "cpu_core/event=0,umask=0x80/",
                                       workload=["inject cpu:0 0/4 255000", "inject cpu:0 0/0x80 51000"])
                self.assertEqual(counts.value("cpu_core/event=0,umask=0x80/"), 51000)

    def test_slots_and_perf_metrics_are_written_in_that_order_and_only_while_both_are_stopped(self):
        both = 1 << 35 | 1 << 48
        machine = self.machine("sapphirerapids:clock=manual")
        machine.simctl("poke cpu:0 0x30c 255000", "poke cpu:0 0x329 0x44223366", "clear-log")
        machine.remember()
        machine.count("-C", "0", "-I", "1000", "-e", "topdown-retiring", workload=["await", "advance 2500ms"])
        enabled, loads = both, []
        for write in machine.writes():
            if write.address == 0x38f:
                enabled = write.value & both
            elif write.address in (0x30c, 0x329):
                loads.append((write.address, write.value, enabled))
        self.assertEqual(loads, [(0x30c, 0, 0), (0x329, 0, 0)] * 3 + [(0x30c, 255000, 0), (0x329, 0x44223366, 0)])
        machine.assert_as_found()

    def test_slots_are_read_right_before_they_are_zeroed_however_many_cpus_count(self):
        machine = self.machine("sapphirerapids:clock=manual")
        machine.count("-C", "0-7", "-I", "1000", "-e", "instructions,topdown-retiring",
                      workload=["await", "mark", "advance 1500ms", "mark"])
        uncounted, zeroings = {}, 0
        for access in machine.between_marks():
            for places in uncounted.values():
                places.add(access.where)
            if (access.op, access.address) == ("R", 0x30c):
                uncounted[access.where] = set()
            elif (access.op, access.address) == ("W", 0x30c):
                self.assertEqual(uncounted[access.where], {access.where})
                zeroings += 1
        self.assertEqual(zeroings, 8)

    def test_a_run_that_zeroes_slots_says_what_that_leaves_out(self):
        for options, zeroed in ([], False), (["-I", "1000"], True):
            machine = self.machine("sapphirerapids:clock=manual")
            counts = machine.count("-C", "0", *options, "-e", "instructions", "--metric",
                                   "share={topdown-retiring}/slots",
                                   workload=["inject cpu:0 0/4 2550", "await", "advance 1500ms"])
            self.assertEqual({row["name"] for row in counts if "slots-zeroed" in row["notes"]},
                             {"slots", "topdown-retiring", "share"} if zeroed else set())

    def test_with_smt_off_an_event_that_needs_a_low_counter_gets_one(self):
        for model, code in ("haswell-ep", 0x9c), ("skylake-sp", 0xd3):
            events = [f"cpu/event={event:#x},umask=1/" for event in (0x08, 0x24, 0x51, 0x85, code)]
            with self.subTest(model):
                machine = self.machine(f"{model}:threads=1")
                counts = machine.count("-C", "0", *event_options(events), workload=[f"inject cpu:0 {code:#x}/1 77"])
                self.assertEqual(counts.value(events[-1]), 77)

    def test_top_down_before_ice_lake_gives_the_cores_shares_from_one_thread_or_both(self):
        # Of 4000 slots, the two threads retire 1000 + 600, lack 300 + 100 and waste 40 + 0, and 4 * (5 + 5) in recovery.
        work = {"0x3c": (1000, 0), "0xc2/2": (1000, 600), "0x0e/1": (1040, 600), "0x9c/1": (300, 100), "0x0d/1": (5, 5)}
        for cpus in "0", "8", "0,8":
            with self.subTest(cpus=cpus):
                counts = self.machine("skylake-sp").count("-C", cpus, "-g", "topdown", workload=[
                    f"inject cpu:{cpu} {event} {number}" for event, both in work.items() for cpu, number in zip((0, 8), both)])
                self.assertEqual([counts.value(share) for share in ("retiring", "frontend_bound", "bad_speculation",
                                                                    "backend_bound")], [40, 10, 2, 48])

    def test_bit_63_of_sierra_forests_offcore_registers_is_refused_before_any_write(self):
        machine = self.machine("sierraforest")
        result = machine.count("-C", "0", "-e", "cpu/event=0xb7,umask=2,offcore_rsp=0x8000000000010001/",
                               workload=["exit 0"], status=125).result
        self.assertIn("0x8000000000000000", result.stderr)
        self.assertEqual(machine.writes(), [])

    def test_a_skylake_clients_tsc_rate_comes_from_its_crystal(self):
        described = self.machine("skylake").msrstat("doctor", "--dump", status=0).json()
        self.assertEqual(int(described["tsc_hz"]), 24_000_000 * 142)


class Errata(harness.TestCase):
    def test_broadwell_counts_one_mode_alone_only_on_counters_0_to_3(self):
        codes = [0x08, 0x24, 0x51, 0x85, 0xc4]
        both, user = [f"cpu/event={code:#x},umask=1/" for code in codes[:4]], "cpu/event=0xc4,umask=1/u"
        machine = self.machine("broadwell-ep:threads=1")
        counts = machine.count("-C", "0", *event_options([*both, user, "cycles:u"]),
                               workload=["inject cpu:0 0xc4/1 77", "inject cpu:0 0x3c 99"])
        self.assertEqual((counts.value(user), counts.value("cycles:u")), (77, 99))
        for mode in "uk":
            machine.count("-C", "0", *event_options(f"cpu/event={code:#x},umask=1/{mode}" for code in codes),
                          workload=["exit 0"], status=125)

    def test_nehalems_counters_are_flushed_before_they_count(self):
        machine = self.machine("nehalem")
        machine.count("-C", "0", "-e", "r10cb", workload=["exit 0"])
        selects = [write.value for write in machine.writes() if write.address in EVENT_SELECTS and write.value]
        self.assertEqual(selects[:5], [0x4300b5, 0x4300d2, 0x4300b1, 0x4300b1, 0x4310cb])
        machine.assert_as_found()

    def test_sibling_threads_count_retired_loads_on_different_counters(self):
        machine = self.machine("ivybridge-ep")
        counts = machine.count("-C", "0,8", "-A", "-e", "r01d1",
                               workload=["inject cpu:0 0xd1/1 10", "inject cpu:8 0xd1/1 20"])
        self.assertEqual([counts.value("r01d1", scope=f"cpu{cpu}") for cpu in (0, 8)], [10, 20])
        self.assertEqual(len({write.address for write in machine.writes() if write.value == 0x4301d1}), 2)

    def test_the_counter_that_tsx_corrupts_is_not_programmed_while_another_will_do(self):
        machine = self.machine("skylake-sp:threads=1,tsx-abort=on")
        events = [f"r{umask:02x}24" for umask in range(1, 8)]
        counts = machine.count("-C", "0", *event_options(events), workload=["inject cpu:0 0x24/4 44"])
        self.assertEqual(counts.value("r0424"), 44)
        self.assertFalse({0x189, 0x10f} & {write.address for write in machine.writes()})


class ReferenceCycles(harness.TestCase):
    """On a Xeon E5-2680, libpfm4's reference cycles read 3, and REF_P was twelve times below the core cycles."""

    def setUp(self):
        self.xeon = self.machine("sandybridge-ep")
        self.counts = self.xeon.count(
            "-C", "0", "-e", "UNHALTED_CORE_CYCLES,UNHALTED_REFERENCE_CYCLES,CPU_CLK_UNHALTED:REF_P",
            "--metric", "mhz=2700 * UNHALTED_CORE_CYCLES / UNHALTED_REFERENCE_CYCLES",
            workload=["inject cpu:0 0x3c 10876957", "inject cpu:0 0/3 24238953", "inject cpu:0 0x3c/1 897739"])

    def test_reference_cycles_land_on_fixed_counter_2_and_never_in_an_event_select(self):
        writes = self.xeon.writes()
        self.assertEqual(self.counts.value("UNHALTED_REFERENCE_CYCLES"), 24238953)
        self.assertTrue(any(write.address == FIXED_CONTROL and write.value & 0xf00 == 0x300 for write in writes))
        self.assertNotIn(0x300, [write.value & 0xffff for write in writes if write.address in EVENT_SELECTS])
        self.assertAlmostEqual(self.counts.value("mhz"), 1211.6, places=1)

    def test_ref_p_is_said_to_tick_at_the_bus_clock(self):
        self.assertEqual(self.counts.value("CPU_CLK_UNHALTED:REF_P"), 897739)
        report = self.xeon.msrstat("run", "-C", "0", "-e", "CPU_CLK_UNHALTED:REF_P", workload=["exit 0"], status=0)
        self.assertRegex(report.stderr, r"100\s+MHz")


class Hybrid(harness.TestCase):
    """A Core i7-12700H: CPUs 0-11 are big, 12-19 small."""

    def test_each_core_type_is_encoded_from_its_own_table_and_reported_apart(self):
        machine = self.machine("alderlake")
        event = "BR_INST_RETIRED.COND"  # 0xc4/0x11 on a big core, 0xc4/0x7e on a small one
        counts = machine.count("-C", "10-13", "-e", event,
                               workload=["inject cpu:10-13 0xc4/0x11 100", "inject cpu:10-13 0xc4/0x7e 7"])
        self.assertEqual(counts.value(event, pmu="cpu_core"), 200)
        self.assertEqual(counts.value(event, pmu="cpu_atom"), 14)
        machine.assert_as_found()

    def test_an_event_that_one_type_lacks_is_unavailable_there_and_not_zero(self):
        event = "FP_ARITH_INST_RETIRED.SCALAR_DOUBLE"
        counts = self.machine("alderlake").count("-C", "11,12", "-e", event, workload=["inject cpu:11,12 0xc7/1 5"])
        self.assertEqual(counts.value(event, pmu="cpu_core"), 5)
        self.assertEqual((counts.value(event, pmu="cpu_atom"), counts.status(event, pmu="cpu_atom")),
                         (None, "unavailable"))

    def test_each_type_uses_all_of_its_own_counters(self):
        events = [f"{pmu}/event=0xc4,umask={umask}/" for pmu, counters in (("cpu_core", 8), ("cpu_atom", 6))
                  for umask in range(1, counters + 1)]
        counts = self.machine("alderlake").count("-C", "0,19", *event_options(events), workload=[
            f"inject cpu:0,19 0xc4/{umask} 9" for umask in range(1, 9)])
        self.assertEqual({(counts.value(event), counts.status(event)) for event in events}, {(9, "ok")})

    def test_an_unknown_model_counts_architectural_and_raw_events(self):
        counts = self.machine("intel-unknown").count("-C", "0", "-e", "instructions,branch-misses,r01d1", workload=[
            "inject cpu:0 0xc0 1000", "inject cpu:0 0xc5 20", "inject cpu:0 0xd1/1 3"])
        self.assertEqual([counts.value(event) for event in ("instructions", "branch-misses", "r01d1")], [1000, 20, 3])
