"""What real parts do that their generation's server does not."""

from tests.e2e import dumps, harness

RYZENS = ["ryzen-2700x", "ryzen-3700x", "ryzen-5800x", "ryzen-7950x", "ryzen-9950x"]
MARKS = harness.workload_program("marks")


class Ryzen(harness.TestCase):
    def test_two_channels_take_one_pass_and_the_fabrics_other_ports_are_not_memory(self):
        for name in "ryzen-2700x", "ryzen-3700x", "ryzen-5800x", *map(dumps.path, ["steam-deck", "amd-4800s"]):
            with self.subTest(name):
                counts = self.machine(name).count("-C", "0", "-g", "mem", workload=[
                    "inject df:0 0x07/0x38 1000000", "inject df:0 0x47/0x38 500000", "inject df:0 0xc7/0x38 999"])
                self.assertEqual(counts.value("mem_volume"), 0.096)

    def test_a_named_ryzen_has_the_same_plan_on_the_model_and_for_model(self):
        for name in RYZENS:
            with self.subTest(name):
                plan = ["plan", "-C", "0,15", "-g", "mem,cache", "--format", "csv"]
                self.assertEqual(harness.msrstat(*plan, "--model", name, status=0).csv().rows(op="write"),
                                 self.machine(name).msrstat(*plan, status=0).csv().rows(op="write"))

    def test_it_is_warned_of_the_servers_table_and_gets_no_socket_links(self):
        for name in [*RYZENS, "milan", "genoa"]:
            with self.subTest(name):
                machine = self.machine(name)
                counts = machine.count("-C", "0", "-g", "numa", "-e", "amd_df/event=0x42/", "--passes", workload=[])
                self.assertEqual("server-table" in counts.codes("amd_df/event=0x42/"), name in RYZENS)
                self.assertEqual(bool(counts.rows("link_bandwidth")), name not in RYZENS)


class Clock(harness.TestCase):
    """This Threadripper states 4000 MHz. Its source measured the TSC at 3493 MHz and the core at 3991."""

    def overclocked(self, clock="manual"):
        path = dumps.changed(self.folder(), "threadripper-1920x", "msr all e7 0 3493000000", "msr all e8 0 3991000000")
        return self.machine(f"{path}:clock={clock}", exact=False)

    def assert_clocks(self, rows, count):
        self.assertEqual([round(float(row["value"]), 1) for row in rows], [3991] * count)

    def test_it_follows_the_measured_tsc_in_totals_intervals_and_regions(self):
        counts = self.overclocked().count("-C", "0", "-g", "clock", "-I", "1000", "--", MARKS,
                                          "begin=work", f"sh={harness.SIMCTL} advance 2s", "end=work")
        self.assert_clocks([row for row in counts.rows("clock") if row["time"]], 2)
        self.assert_clocks(counts.rows("clock", time="", region=""), 1)
        self.assert_clocks(counts.rows("clock", region="work"), 1)

    def test_it_does_so_between_start_and_stop_and_in_a_stored_result(self):
        machine = self.overclocked()
        machine.msrstat("start", "-C", "0", "-g", "clock", status=0)
        machine.simctl("advance 1s")
        self.assert_clocks(machine.msrstat("read", "--format", "csv", status=0).csv().rows("clock"), 1)
        machine.msrstat("stop", "-o", "result.json", status=0)
        self.assert_clocks(machine.msrstat("report", "result.json", "--format", "csv", status=0).csv().rows("clock"), 1)

    def test_a_skylake_server_whose_crystal_runs_a_quarter_percent_slow_is_not_taken_at_its_word(self):
        path = dumps.changed(self.folder(), "xeon-8160-2s", "msr all 10 0 2094750000")
        counts = self.machine(f"{path}:clock=manual").count("-C", "0", "-g", "clock", workload=[
            "inject cpu:0 0x3c 1000", "inject cpu:0 0/3 1000", "advance 1s"])
        self.assertEqual(counts.value("clock"), 2094.75)

    def test_the_stated_rate_stands_where_the_tsc_cannot_be_read(self):
        machine = self.overclocked()
        machine.simctl("set broken=0x10")
        self.assertEqual(machine.msrstat("doctor", "--dump").json()["tsc_hz"], 4_000_000_000)


class Units(harness.TestCase):
    def finding(self, description, check):
        findings = self.machine(description).msrstat("doctor", "--format", "csv").csv()
        return findings.row(check=check)

    def units(self, name):
        return self.machine(dumps.path(name)).msrstat("list", "units", "--format", "csv", status=0).csv()

    def test_umc_counters_that_do_not_divide_are_warned_of(self):
        for name, warned in ("epyc-9754", True), ("epyc-9654-2s", False), ("ryzen-ai-max-395", False):
            counts = self.machine(dumps.path(name)).count("-C", "0", "-g", "mem", workload=["advance 1ms"])
            self.assertEqual("umc-layout" in counts.codes("mem_volume"), warned, name)

    def test_a_part_with_two_controllers_misses_a_channel_only_among_its_four(self):
        for model in "ivybridge-ep", "haswell-ep", "broadwell-ep":
            for missing, absent in ("2+3+6+7", False), ("2+3+5+6+7", True), ("1+2+3+6+7", True), ("2-7", True):
                with self.subTest(model, missing=missing):
                    self.assertEqual("absent" in self.finding(f"{model}:missing={missing}", "uncore_imc")["finding"],
                                     absent)

    def test_selftest_finds_all_traffic_on_the_channels_that_real_parts_have(self):
        for name in "core-i7-6800k", "xeon-e5-2697v4-2s", "ryzen-7950x":
            result = self.machine(dumps.path(name) + ":clock=manual").msrstat("selftest", status=0)
            self.assertNotIn("fabric-reads", result.stdout)

    def test_list_units_gives_the_machines_numbers(self):
        self.assertEqual(self.units("ryzen-7940h").row(pmu="amd_df")["counters"], "4")
        self.assertEqual(self.units("core-i5-12500").rows(pmu="cpu_atom"), [])
        self.assertEqual(self.units("xeon-w7-2475x").row(pmu="power")["terms"], "energy-pkg energy-psys")
        self.assertEqual(self.units("guest-firecracker-genoa").row(pmu="amd_umc")["available"], "no")

    def test_doctor_tells_unlike_sockets_apart(self):
        self.assertIn("1 instance with energy-pkg, energy-ram; 1 instance with energy-pkg",
                      self.finding(dumps.path("xeon-8160-2s"), "power")["finding"])

    def test_an_unknown_model_is_not_said_to_lack_fabric_counters_that_it_announces(self):
        path = dumps.changed(self.folder(), "ryzen-3700x", "cpuid all 1 0 8f0f00 100800 7ed8320b 178bfbff")
        self.assertIn("the layout of this model's Data Fabric counters is not known",
                      self.finding(path, "amd_df")["finding"])


class SkylakeWithTsxMicrocode(harness.TestCase):
    FLOPS = [f"inject cpu:0 0xc7/{umask:#x} 1000" for umask in (0x01, 0x04, 0x10, 0x40)]

    def setUp(self):
        self.box = self.machine(dumps.path("xeon-8160-2s") + ":clock=manual")

    def test_four_events_count_right_in_one_pass_with_transactions_aborted_meanwhile(self):
        result = self.box.msrstat("run", "-C", "0", "-g", "flops_dp", workload=[*self.FLOPS, "advance 1s"], status=0)
        self.assertEqual(result.stderr.count(" 1,000 "), 4)
        self.assertIn("[tsx-aborted]", result.stderr)
        self.box.assert_as_found()

    def test_transactions_are_left_alone_while_other_counters_will_do(self):
        self.box.count("-C", "0", "-e", "r01c7,r04c7,r10c7,instructions,cycles", workload=[])
        self.assertFalse({0x189, 0x10f} & {write.address for write in self.box.writes()})

    def test_counter_3_has_no_number_if_transactions_were_let_in_again(self):
        counts = self.box.count("-C", "0", "-e", "r01c7,r04c7,r10c7,r40c7", status=None,
                                workload=["poke cpu:0 0x10f 0", *self.FLOPS])
        self.assertEqual(sorted(count["value"] for count in counts), ["", "1000", "1000", "1000"])

    def test_a_stored_machine_gives_the_same_remedy(self):
        (self.box.folder / "machine.json").write_text(self.box.msrstat("doctor", "--dump", status=0).stdout)
        plan = self.box.msrstat("plan", "--machine", "machine.json", "-C", "0", "-g", "flops_dp", "--format", "csv")
        self.assertEqual(plan.csv().row(address="0x10f")["value"], "0x1")


class CoresWithoutL3(harness.TestCase):
    """CPUs 20 and 21 of this Meteor Lake."""

    def setUp(self):
        self.box = self.machine(dumps.path("core-ultra-155h"))

    def test_they_are_in_no_l3_domain(self):
        cpus = self.box.msrstat("list", "cpus", "--format", "csv", status=0).csv()
        self.assertEqual([cpu["cpu"] for cpu in cpus.rows(l3="")], ["20", "21"])
        self.assertEqual(len(self.box.msrstat("list", "cpus", "C0", "--format", "csv", status=0).csv()), 20)

    def test_their_l2_is_not_passed_off_as_an_l3(self):
        refusal = self.box.count("-C", "20,21", "-g", "cache", workload=[], status=125).result.stderr
        self.assertIn("have no L3", harness.unwrapped(refusal))
        for cpus, warned in ("2,20", True), ("2,3", False):
            counts = self.box.count("-C", cpus, "-g", "cache", workload=[])
            self.assertEqual("no-l3" in counts.codes("l3_miss_rate"), warned)


class Energy(harness.TestCase):
    def test_a_counter_stuck_just_above_zero_is_unavailable_however_short_the_run(self):
        machine = self.machine(dumps.path("xeon-658x") + ":clock=manual", exact=False)
        counts = machine.count("-C", "0", "-g", "energy", workload=["advance 1ms"])
        self.assertEqual((counts.status("package_power"), counts.status("dram_power")), ("ok", "unavailable"))

    def test_a_live_counter_that_has_just_wrapped_is_not(self):
        machine = self.machine("graniterapids:clock=manual")
        machine.simctl("flow cpu:0 joules=0x619 10", "poke cpu:0 0x619 2")
        self.assertEqual(machine.count("-C", "0", "-g", "energy", workload=["advance 1s"]).value("dram_power"), 10)

    def stuck(self):
        """Its DRAM energy stands still at a value that looks alive."""
        path = dumps.changed(self.folder(), "xeon-658x", "msr all 619 5e668d")
        return self.machine(f"{path}:clock=manual", exact=False)

    def assert_no_measurement(self, counts, **where):
        self.assertEqual((counts.value("dram_power", **where), counts.status("package_power", **where)), (None, "ok"))
        self.assertIn("energy-still", counts.codes("dram_power", **where))

    def test_one_that_stands_still_anywhere_is_no_measurement_in_totals_intervals_and_regions(self):
        counts = self.stuck().count("-C", "0", "-g", "energy", "-I", "1000", "--", MARKS,
                                    "begin=work", f"sh={harness.SIMCTL} advance 2s", "end=work")
        self.assert_no_measurement(counts, time="", region="")
        self.assert_no_measurement(counts, region="work")
        self.assertEqual([row["value"] for row in counts.rows("dram_power") if row["time"]], ["", ""])

    def test_nor_in_many_short_turns(self):
        counts = self.stuck().count("-C", "0", "-g", "energy,cache,tlb,branch,flops", "--multiplex", "--rotate", "5",
                                    workload=["advance 200ms"])
        self.assertEqual((counts.status("package_power"), counts.status("dram_power")), ("scaled", "unavailable"))

    def test_one_that_stops_for_an_interval_loses_only_that(self):
        counts = self.machine("graniterapids:clock=manual").count("-C", "0", "-g", "energy", "-I", "1000", workload=[
            f"flow cpu:0 joules=0x619 {watts} advance 1s" for watts in (9, 0, 9)])
        self.assertEqual([row["value"] for row in counts.rows("dram_power")], ["9", "", "9", "6"])

    def test_nor_between_start_and_stop(self):
        machine = self.stuck()
        machine.msrstat("start", "-C", "0", "-g", "energy", status=0)
        machine.simctl("advance 1s")
        self.assert_no_measurement(machine.msrstat("stop", "--format", "csv").csv())

    def test_a_window_too_short_for_a_tick_is_not_taken_for_that(self):
        counts = self.stuck().count("-C", "0", "-g", "energy", workload=["advance 500us"])
        self.assertEqual((counts.value("dram_power"), counts.codes("dram_power")), (0, {"energy-coarse", "simulated"}))
        whole_joules = self.machine("sapphirerapids:clock=manual").count(
            "-C", "0", "-e", "power/energy-psys/", workload=["flow cpu:0 joules=0x64d 5", "advance 100ms"])
        self.assertEqual(whole_joules.status("power/energy-psys/"), "ok")

    def test_a_sleeping_core_draws_nothing_but_a_package_never_does(self):
        counts = self.machine("ryzen-5800x:clock=manual").count("-C", "0,1", "-g", "energy", workload=[
            "flow cpu:1 joules=0xc001029a 3", "advance 1s"])
        self.assertEqual((counts.value("core_power"), counts.status("package_power")), (3, "unavailable"))

    def test_a_socket_that_lacks_a_domain_is_named(self):
        result = self.machine(dumps.path("xeon-8160-2s")).msrstat("run", "-a", "-g", "energy", workload=[])
        self.assertIn("socket 1 does not have that counter", harness.unwrapped(result.stderr))
