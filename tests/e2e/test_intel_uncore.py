"""Intel's uncore, on every simulated server. A socket has eight cores, so CPUs 0 and 8 are on sockets 0 and 1."""

from tests.e2e import harness
from tests.e2e.test_intel_core import event_options

CBO = ["cbox", "imc", "ha", "qpi", "pcu", "ubox"]
CHA = ["cha", "imc", "upi", "pcu", "ubox"]
UNITS = {
    "nehalem": ["uncore"], "westmere": ["uncore"],
    "sandybridge-ep": CBO, "ivybridge-ep": CBO, "haswell-ep": CBO, "broadwell-ep": CBO,
    "broadwell-de": ["cbox", "imc", "ha", "pcu", "ubox"],
    "skylake-sp": CHA, "cascadelake": CHA, "icelake-sp": CHA, "icelake-d": ["cha", "imc", "pcu", "ubox"],
    "sapphirerapids": CHA, "emeraldrapids": CHA, "graniterapids": CHA, "sierraforest": CHA,
}

# Where memory traffic is injected, its codes for reads and for writes, and perf's numbers of the channels.
MEMORY = {
    "nehalem": ("uncore", ["0x2c/0x07"], ["0x2f/0x07"], [0]),
    "sandybridge-ep": ("imc", ["0x04/0x03"], ["0x04/0x0c"], range(4)),
    "haswell-ep": ("imc", ["0x04/0x03"], ["0x04/0x0c"], range(8)),
    "skylake-sp": ("imc", ["0x04/0x03"], ["0x04/0x0c"], range(6)),
    "icelake-sp": ("imc", ["0x04/0x0f"], ["0x04/0x30"], [0, 1, 3, 4, 6, 7, 9, 10]),
    "sapphirerapids": ("imc", ["0x05/0xcf"], ["0x05/0xf0"], range(8)),
    "graniterapids": ("imc", ["0x05/0xcf", "0x06/0xcf"], ["0x05/0xf0", "0x06/0xf0"], range(12)),
}


def boxes(counts, name):
    """{(scope, pmu): value} of a run with -A."""
    return {(row["scope"], row["pmu"]): int(row["value"]) if row["value"] else None
            for row in counts.rows(name) if row["scope"] != "total"}


class EveryServer(harness.TestCase):
    def test_every_unit_gives_what_was_injected_on_each_socket(self):
        for model, units in UNITS.items():
            events = {f"{unit if unit == 'uncore' else 'uncore_' + unit}/event=0x42/": unit for unit in units}
            with self.subTest(model):
                machine = self.machine(f"{model}:sockets=2")
                counts = machine.count("-C", "0,8", "--per-socket", *event_options(events), workload=[
                    f"inject {unit}:{socket}.0 0x42 {10**10 * (index + 1) + socket}"
                    for index, unit in enumerate(units) for socket in (0, 1)])
                self.assertEqual(
                    [counts.value(event, scope=f"socket{socket}") for event in events for socket in (0, 1)],
                    [10**10 * (index + 1) + socket for index in range(len(units)) for socket in (0, 1)])
                machine.assert_as_found()

    def test_a_fixed_clock_counts_beside_the_general_counters(self):
        for model, unit, pmu in [("westmere", "uncore", "uncore"), ("ivybridge-ep", "ubox", "uncore_ubox"),
                                 ("skylake-sp", "imc", "uncore_imc_0"), ("icelake-sp", "imc", "uncore_imc_0"),
                                 ("sapphirerapids", "imc", "uncore_imc_0"), ("sapphirerapids", "ubox", "uncore_ubox")]:
            with self.subTest(model, unit=unit):
                machine = self.machine(model)
                counts = machine.count("-C", "0", "-e", f"{pmu}/event=0xff/", workload=[f"inject {unit}:0.0 0xff 800"])
                self.assertEqual(counts.value(f"{pmu}/event=0xff/"), 800)
                machine.assert_as_found()

    def test_a_freeze_that_another_tool_left_is_lifted_and_put_back(self):
        for model, box_freeze, address, socket_freeze in [
                ("ivybridge-ep", (0xf4, 0x10100), 0xc00, 1 << 31), ("skylake-sp", (0xf4, 0x10100), 0x700, 1 << 63),
                ("sapphirerapids", (0, 1), 0x2ff0, 1)]:
            with self.subTest(model):
                machine = self.machine(model)
                machine.poke("imc:0.0", *box_freeze)
                machine.poke("cpu:0", address, socket_freeze)
                machine.remember()
                counts = machine.count("-C", "0", "-e", "uncore_imc_0/event=0x42/", workload=["inject imc:0.0 0x42 5"])
                self.assertEqual(counts.value("uncore_imc_0/event=0x42/"), 5)
                machine.assert_as_found()

    def test_a_freeze_that_reads_as_zero_is_lifted_too(self):
        for model, where, address, freeze in [
                ("sandybridge-ep", "imc:0.0", 0xf4, 0x10100), ("skylake-sp", "imc:0.0", 0xf4, 0x30100),
                ("haswell-ep", "cpu:0", 0x700, 1 << 31), ("sapphirerapids", "imc:0.0", 0, 1),
                ("sapphirerapids", "cpu:0", 0x2ff0, 1)]:
            with self.subTest(model, where=where):
                machine = self.machine(f"{model}:freeze=hidden")
                machine.poke(where, address, freeze)
                counts = machine.count("-C", "0", "-e", "uncore_imc_0/event=0x42/", workload=["inject imc:0.0 0x42 5"])
                self.assertEqual(counts.value("uncore_imc_0/event=0x42/"), 5)

    def test_a_haswell_or_broadwell_control_is_written_first_without_its_enable(self):
        for model in "haswell-ep", "broadwell-ep":
            with self.subTest(model):
                machine = self.machine(model)
                machine.count("-C", "0", "-e", "uncore_imc_0/event=4,umask=3/", workload=["exit 0"])
                controls = [write.value for write in machine.writes() if write.address == 0xe4]
                self.assertEqual(controls[:2], [0x304, 0x400304])
                machine.assert_as_found()


class CacheSlices(harness.TestCase):
    def test_an_ice_lake_socket_is_counted_by_its_own_fuses_on_the_bus_after_its_ubox(self):
        for cpu, device in ("0", "pci:0000:3f:1e.3"), ("8", "pci:0000:7f:1e.3"):
            with self.subTest(cpu=cpu):
                machine = self.machine("icelake-sp:sockets=2")
                machine.count("-C", cpu, "-e", "uncore_cha/event=0x42/", workload=["exit 0"])
                self.assertEqual({access.where for access in machine.log() if access.address == 0x9c}, {device})

    def test_a_lookup_counts_without_the_user_naming_states(self):
        for model, unit in [("sandybridge-ep", "cbox"), ("ivybridge-ep", "cbox"), ("broadwell-ep", "cbox"),
                            ("cascadelake", "cha")]:
            event = f"uncore_{unit}/event=0x34,umask=3/"
            with self.subTest(model):
                machine = self.machine(model)
                counts = machine.count("-C", "0", "-e", event, workload=[f"inject {unit}:0 0x34/3 100"])
                self.assertEqual(counts.value(event), 800)
                machine.assert_as_found()

    def test_a_request_is_matched_by_the_second_filter_or_the_extended_umask(self):
        for model, event, what in [
                ("haswell-ep", "uncore_cbox/event=0x35,umask=3,filter_opc=0x182/", "0x35/3,filter1=0x18200000"),
                ("skylake-sp", "UNC_CHA_TOR_INSERTS.IA_MISS", "0x35/0x21,filter1=0x3b"),
                ("skylake-sp", "UNC_CHA_TOR_INSERTS.IA_MISS_DRD", "0x35/0x21,filter1=0x40433"),
                ("icelake-sp:cores=40", "UNC_CHA_TOR_INSERTS.IA_MISS_DRD", "0x35/0xc817fe01"),
                ("graniterapids", "UNC_CHA_TOR_INSERTS.IA_MISS", "0x35/0xc001fe01")]:
            with self.subTest(model, event=event):
                machine = self.machine(model)
                counts = machine.count("-C", "0", "-e", event, workload=[f"inject cha:0 {what} 100"])
                self.assertEqual(counts.value(event), 4000 if "cores=40" in model else 800)
                machine.assert_as_found()

    def test_occupancy_gets_counter_0_though_it_is_asked_for_last(self):
        machine = self.machine("sapphirerapids")
        events = {"UNC_CHA_CLOCKTICKS": ("0x01", 9000), "UNC_CHA_TOR_INSERTS.IA_MISS_DRD": ("0x35/0xc817fe01", 10),
                  "UNC_CHA_TOR_OCCUPANCY.IA_MISS_DRD": ("0x36/0xc817fe01", 2000)}
        counts = machine.count("-C", "0", *event_options(events),
                               workload=[f"inject cha:0 {what} {n}" for what, n in events.values()])
        self.assertEqual([(counts.value(event), counts.status(event)) for event in events],
                         [(8 * n, "ok") for _, n in events.values()])
        self.assertEqual({write.address for write in machine.writes() if write.value == 0xc817fe00000136},
                         {0x2002 + 0x10 * box for box in range(8)})

    def test_two_occupancy_events_are_said_to_conflict_over_counter_0(self):
        events = ["UNC_CHA_TOR_OCCUPANCY.IA_MISS_DRD", "UNC_CHA_TOR_OCCUPANCY.IA_MISS_RFO"]
        result = self.machine("sapphirerapids").msrstat("run", "-C", "0", *event_options(events), workload=["exit 0"])
        for words in *events, "counter 0":
            self.assertIn(words, result.stderr)


class MemoryChannels(harness.TestCase):
    def check_volume(self, model, options="", missing=None):
        unit, reads, writes, channels = MEMORY[model]
        places = [f"{unit}:{socket}.{channel}" for socket in (0, 1) for channel in channels if channel != missing]
        lines = {place: 1_000_000 + 1000 * index for index, place in enumerate(places)}
        machine = self.machine(f"{model}:sockets=2{options}" + ("" if missing is None else f",missing={missing}"))
        counts = machine.count("-a", "-g", "mem", workload=[
            *(f"inject {place} {code} {3 * n}" for place, n in lines.items() for code in reads),
            *(f"inject {place} {code} {n}" for place, n in lines.items() for code in writes)])
        written = 64 * sum(lines.values()) * len(writes)
        self.assertEqual([round(counts.value(metric) * 1e9) for metric in
                          ("mem_read_volume", "mem_write_volume", "mem_volume")], [3 * written, written, 4 * written])
        machine.assert_as_found()

    def test_the_mem_group_gives_exactly_the_injected_bytes(self):
        for model in MEMORY:
            with self.subTest(model):
                self.check_volume(model)

    def test_the_mem_group_is_exact_with_sub_numa_clustering_and_with_a_channel_missing(self):
        for model in "icelake-sp", "sapphirerapids", "graniterapids":
            for options, missing in (",snc=2", None), ("", 4), (",snc=2", 4):
                with self.subTest(model, options=options, missing=missing):
                    self.check_volume(model, options, missing)

    def test_r304_is_explained_as_a_core_event(self):
        explained = harness.msrstat("explain", "--model", "sandybridge-ep", "r304")
        self.assertIn("core event", explained.stdout)
        self.assertRegex(explained.stdout, "(?i)unc_m_cas_count.rd")

    def test_one_code_goes_into_each_channel_of_each_socket_and_each_is_reported(self):
        event = "uncore_imc/event=0x04,umask=0x03/"
        for buses in "normal", "reversed", "domains":
            with self.subTest(buses):
                machine = self.machine(f"sandybridge-ep:sockets=2,pci={buses}")
                reads = {(socket, box): 100 + 10 * socket + box for socket in (0, 1) for box in range(4)}
                counts = machine.count("-a", "-A", "-e", event, workload=[
                    f"inject imc:{socket}.{box} 4/3 {n}" for (socket, box), n in reads.items()])
                self.assertEqual(boxes(counts, event),
                                 {(f"socket{socket}", f"uncore_imc_{box}"): n for (socket, box), n in reads.items()})
                self.assertEqual(len({write.where for write in machine.writes() if write.value == 0x400304}), 8)

    def test_a_numbered_pmu_names_one_channel(self):
        event = "uncore_imc_2/event=4,umask=3/"
        counts = self.machine("sandybridge-ep").count("-C", "0", "-e", event,
                                                      workload=["inject imc:0 4/3 10", "inject imc:0.2 4/3 1"])
        self.assertEqual(counts.value(event), 11)

    def test_channels_that_read_zero_or_all_ones_are_absent_and_left_out_of_the_total(self):
        """A Xeon E5-2690 v4 has four channels, but shows devices for six."""
        machine = self.machine("broadwell-ep:phantom=2+3,missing=6+7")
        event, workload = "UNC_M_CAS_COUNT.RD", ["inject imc:0.0,1,4,5 4/3 1000"]
        self.assertEqual(machine.count("-C", "0", "-e", event, workload=workload).value(event), 4000)
        self.assertEqual(list(boxes(machine.count("-C", "0", "-A", "-e", event, workload=workload), event).values()),
                         [1000, 1000, None, None, 1000, 1000])
        report = machine.msrstat("run", "-C", "0", "-e", event, workload=workload, status=0).stderr
        self.assertRegex(report, r"\b4\b.*summed|summed.*\b4\b")
        machine.assert_as_found()

    def test_with_sub_numa_clustering_every_controller_shows_its_traffic(self):
        """Two Xeon Gold 6148 as four nodes, with one streaming thread in each."""
        machine = self.machine("skylake-sp:sockets=2,cores=20,snc=2")
        event = "UNC_M_CAS_COUNT.RD"
        run = ["-C", "0,10,20,30", "-e", event]
        workload = [f"inject imc:{socket}.{channels} 4/3 {n}"
                    for socket, channels, n in ((0, "0-2", 1), (0, "3-5", 20), (1, "0-2", 300), (1, "3-5", 4000))]
        by_socket = machine.count(*run, "--per-socket", workload=workload)
        self.assertEqual([by_socket.value(event, scope=f"socket{socket}") for socket in (0, 1)], [63, 12900])
        self.assertEqual(list(boxes(machine.count(*run, "-A", workload=workload), event).values()),
                         [n for n in (1, 20, 300, 4000) for _ in range(3)])

    def test_a_carry_between_the_halves_of_a_pci_counter_does_not_add_2_to_the_32(self):
        machine = self.machine("haswell-ep")
        event = "uncore_imc_0/event=4,umask=3/"
        counts = machine.count("-C", "0", "-e", event, workload=["inject imc:0.0 4/3 0xfffffff0", "set torn=on"])
        self.assertIn(counts.value(event), range(0xfffffff0, 0x100001000))


class NoWayIn(harness.TestCase):
    def check_only_memory_is_lost(self, description, reason):
        machine = self.machine(description)
        run = ["-C", "0", "-e", "instructions", "-g", "mem"]
        counts = machine.count(*run, workload=["inject cpu:0 0xc0 1000"], status=None)
        self.assertEqual(counts.value("instructions"), 1000)
        self.assertEqual((counts.value("mem_volume"), counts.status("mem_volume")), (None, "unavailable"))
        self.assertIn(reason, machine.msrstat("run", *run, workload=["exit 0"]).stderr)
        self.assertEqual({write.where for write in machine.writes()}, {"cpu:0"})
        machine.assert_as_found()

    def test_closed_device_memory_makes_memory_metrics_unavailable_while_the_core_counts(self):
        for model in "icelake-sp", "sapphirerapids", "graniterapids":
            with self.subTest(model):
                self.check_only_memory_is_lost(f"{model}:mem=closed", "/dev/mem")

    def test_a_table_that_points_at_ram_costs_only_the_memory_metrics(self):
        self.check_only_memory_is_lost("sapphirerapids:discovery=wild", "System RAM")

    def test_hidden_devices_cost_only_the_memory_metrics(self):
        self.check_only_memory_is_lost("skylake-sp:pci=hidden", "uncore_imc")
