"""msrstat run, from the command line to the registers and back."""

import os
import resource

from tests.e2e import harness

INSTRUCTIONS = "inject cpu:2 0xc0 1000"


class Channels(harness.TestCase):
    def check_twelve_channels(self, description):
        machine = self.machine(description)
        names = [f"DRAM_READS_LOCAL_CHANNEL_{channel}" for channel in range(12)]
        traffic = {(socket, channel): 10**9 * (socket + 1) + channel for socket in (0, 1) for channel in range(12)}
        workload = [f"inject df:{socket} {0x1F + 0x40 * channel:#x}/0x7fe {lines}"
                    for (socket, channel), lines in traffic.items()]
        workload += ["inject cpu:2 0xc0 123456789012", "inject cpu:18 0xc0 7", "inject cpu:3 0xc0 999"]

        counts = machine.count("-C", "2,3,18", "-A", "-e", ",".join([*names, "ex_ret_instr"]), workload=workload)

        for (socket, channel), lines in traffic.items():
            self.assertEqual(counts.value(names[channel], scope=f"node{socket}"), lines)
        self.assertEqual({row["scope"]: row["value"] for row in counts.rows("ex_ret_instr")},
                         {"cpu2": "123456789012", "cpu3": "999", "cpu18": "7"})
        machine.assert_as_found()

    def test_every_channel_of_two_genoa_sockets_comes_out_as_injected(self):
        self.check_twelve_channels("genoa:sockets=2")

    def test_every_channel_comes_out_as_injected_with_the_global_control_found_at_zero(self):
        self.check_twelve_channels("genoa:sockets=2,global=0")

    def test_channels_that_only_seem_to_be_there_are_left_out(self):
        machine = self.machine("broadwell-ep:phantom=2+3")
        counts = machine.count("-C", "0", "-e", "uncore_imc/event=4,umask=3/",
                               workload=["inject imc:0.0 4/3 100", "inject imc:0.1 4/3 20"])
        self.assertEqual([row["value"] for row in counts], ["120"])
        each = machine.count("-C", "0", "-A", "-e", "uncore_imc/event=4,umask=3/", workload=[])
        self.assertEqual([row["pmu"] for row in each.rows(status="unavailable")], ["uncore_imc_2", "uncore_imc_3"])
        machine.assert_as_found()


class Refusals(harness.TestCase):
    def test_bad_input_is_refused_before_any_write_and_before_the_workload(self):
        machine = self.machine()
        for arguments, cause in [
            (["-e", "ex_ret_instrr"], "ex_ret_instrr"),
            (["-C", "999"], "999"),
            (["--pin", "999"], "999"),
            (["-o", "missing/counts.csv"], "missing/counts.csv"),
            (["-I", "0"], "interval"),
            (["-r", "0"], "repeat"),
            (["--rotate", "5"], "--multiplex"),
            (["--allow-any-register"], "--recipe"),
            (["--passes", "--multiplex"], "--passes"),
            (["-e", "r1,r2,r4,r5,r6,r7,r8"], "--passes"),
        ]:
            with self.subTest(arguments):
                result = machine.msrstat("run", *arguments, "--", "touch", "ran", status=125)
                self.assertIn(cause, result.stderr)
        self.assertEqual(machine.writes(), [])
        self.assertFalse((machine.folder / "ran").exists())

    def test_there_must_be_a_command_or_a_duration(self):
        self.assertIn("nothing to measure", self.machine().msrstat("run", "-C", "2", status=125).stderr)

    def check_stops_before_the_workload(self, machine, cause, event="instructions"):
        result = machine.msrstat("run", "-C", "2", "-e", event, "-o", "counts.csv", "--", "touch", "ran", status=125)
        self.assertIn(cause, result.stderr)
        self.assertFalse((machine.folder / "ran").exists())
        self.assertFalse((machine.folder / "counts.csv").exists())
        self.assertEqual(list(machine.state_directory.glob("journal-*")), [])
        machine.assert_as_found()

    def test_writes_that_do_not_stick_are_found_before_the_workload_starts(self):
        self.check_stops_before_the_workload(self.machine("genoa:writes=dropped"), "does not stick")

    def test_lockdown_is_named_and_leaves_no_journal(self):
        self.check_stops_before_the_workload(self.machine("genoa:lockdown=on"), "lockdown")

    def test_bits_dropped_by_the_write_mask_of_msr_safe_are_caught_and_the_rest_undone(self):
        machine = self.machine("genoa:msr-safe=on,permission=none")
        allowed = machine.msrstat("plan", "-C", "2", "-e", "instructions", "--format", "allowlist", status=0).stdout
        lines = [line[:10] + " 0xffffffffffbfffff" if "core control" in line else line
                 for line in allowed.splitlines()]
        (machine.folder / "list").write_text("\n".join(lines) + "\n")
        machine.simctl("allowlist list")
        self.check_stops_before_the_workload(machine, "write mask")

    def test_no_register_is_written_without_a_journal(self):
        machine = self.machine()
        machine.simctl("dump")
        refusal = machine.msrstat("run", "-C", "2", "--", "touch", "ran", status=125,
                                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
        self.assertIn("journal", refusal.stderr)
        self.assertFalse((machine.folder / "ran").exists())
        self.assertEqual(machine.writes(), [])


class Disturbances(harness.TestCase):
    def check(self, description, interference, spoilt, note, status="disturbed"):
        """`spoilt` has the (event, scope) pairs that must lose their numbers; the others must keep theirs."""
        machine = self.machine(description)
        counts = machine.count("-C", "2,3", "-A", "-e", "rc4,rc5", status=125,
                               workload=["inject cpu:2,3 0xc4 100", "inject cpu:2,3 0xc5 100", *interference])
        self.assertEqual(len(counts), 4)
        for row in counts:
            lost = (row["name"], row["scope"]) in spoilt
            self.assertEqual((row["value"], row["status"]), ("", status) if lost else ("100", "ok"), row)
            self.assertEqual(note in row["notes"].split(), lost, row)
        return machine

    CPU_3 = {("rc4", "cpu3"), ("rc5", "cpu3")}
    ALL = CPU_3 | {("rc4", "cpu2"), ("rc5", "cpu2")}

    def test_a_rewritten_control_spoils_its_count_and_is_left_to_its_new_owner(self):
        machine = self.check("genoa", ["poke cpu:3 0xc001020a 0x530076", "poke cpu:3 0xc001020b 4242"],
                             {("rc4", "cpu3")}, "control-changed")
        self.assertEqual(machine.peek("cpu:3", 0xC001020A), 0x530076)
        self.assertEqual(machine.peek("cpu:3", 0xC001020B), 4242)
        self.assertEqual({key[1:] for key in machine.differences()}, {("cpu:3", "0xc001020a")})

    def test_a_cleared_global_enable_spoils_the_counts_of_that_cpu(self):
        self.check("genoa", ["poke cpu:3 0xc0000301 0"], self.CPU_3, "control-changed")
        self.check("skylake-sp", ["poke cpu:3 0x38f 0"], self.CPU_3, "control-changed")

    def test_one_cleared_enable_bit_spoils_one_count_and_the_other_bit_is_put_back(self):
        self.check("genoa:global=0", ["poke cpu:3 0xc0000301 0x20"], {("rc5", "cpu3")},
                   "control-changed").assert_as_found()

    def test_a_counter_that_perf_left_near_overflow_raises_no_status_for_the_kernel_to_warn_of(self):
        machine = self.machine("genoa:watchdog=on")
        machine.simctl(*(f"poke cpu:2 {0xC0010201 + 2 * counter:#x} {2**48 - 10:#x}" for counter in range(1, 6)))
        machine.remember()
        self.assertEqual(machine.count("-C", "2", "-e", "instructions", workload=[INSTRUCTIONS]).value(), 1000)
        self.assertEqual(machine.peek("cpu:2", 0xC0000300), 0)
        machine.assert_as_found()

    def test_a_counter_that_someone_set_back_has_no_number(self):
        machine = self.machine("milan")
        machine.poke("cpu:2", 0xC001020B, 5000)
        counts = machine.count("-C", "2", "-e", "instructions", workload=["poke cpu:2 0xc001020b 0"], status=125)
        self.assertEqual((counts.value(), counts.status()), (None, "disturbed"))

    def test_a_cpu_that_goes_offline_loses_its_counts_and_is_restored_when_it_is_back(self):
        machine = self.check("milan", ["offline 3"], self.CPU_3, "cpu-offline")
        self.assertIn("offline", machine.msrstat("restore", status=1).stdout)
        self.assertEqual(machine.count("-C", "2", "-e", "instructions", workload=[INSTRUCTIONS]).value(), 1000)
        machine.simctl("online 3")
        machine.msrstat("restore", status=0)
        machine.assert_as_found()

    def test_a_cpu_that_went_offline_and_came_back_loses_its_counts_too(self):
        self.check("milan", ["offline 3", "online 3"], self.CPU_3, "cpu-offline").assert_as_found()

    def test_suspend_spoils_every_count_even_if_the_registers_survive(self):
        self.check("genoa", ["nap 10s"], self.ALL, "suspended").assert_as_found()
        self.check("genoa", ["suspend 10s"], self.ALL, "suspended").assert_as_found()

    def test_a_failed_read_spoils_only_its_own_count(self):
        self.check("genoa", ["set fail=1"], {("rc4", "cpu2")}, "access-failed").assert_as_found()

    def test_a_saturated_counter_has_no_number_and_its_neighbour_has(self):
        machine = self.machine()
        counts = machine.count("-C", "2", "-e", "amd_umc_0/event=0xa/,amd_umc_1/event=0xa/", status=125,
                               workload=[f"inject umc:0.0 0xa {2**48 + 5}", "inject umc:0.1 0xa 5"])
        self.assertEqual([(row["value"], row["status"]) for row in counts], [("", "overflowed"), ("5", "ok")])
        machine.assert_as_found()

    def test_a_control_rewritten_between_samples_spoils_that_interval_and_the_total(self):
        machine = self.machine("skylake-sp:sockets=2,clock=manual")
        counts = machine.count("-C", "2", "-I", "1000", "-e", "rc4,rc5", status=125, workload=[
            "flow cpu:2 0xc4 1000", "flow cpu:2 0xc5 50", "advance 2500ms", "poke cpu:2 0x189 0x43003c", "advance 1s",
            "poke cpu:2 0x189 0x4300c4", "advance 1500ms"])
        self.assertEqual([row["value"] for row in counts.rows("rc4")], ["1000", "1000", "", "1000", "1000", ""])
        self.assertEqual([row["value"] for row in counts.rows("rc5")], ["50"] * 5 + ["250"])


class Wraps(harness.TestCase):
    def energy(self, *workload, status=0):
        machine = self.machine("cascadelake:clock=manual")
        return machine.count("-C", "0", "-e", "power/energy-pkg/", status=status, workload=workload)

    def test_energy_is_right_after_one_wrap_or_several_with_no_option(self):
        for seconds in (1795, 7000):  # the counter wraps at 262144 J
            counts = self.energy("flow cpu:0 joules=0x611 163", f"advance {seconds}s")
            self.assertAlmostEqual(counts.value(), 163 * seconds, delta=0.01)

    def test_a_gap_in_which_a_wrap_could_hide_gives_no_number(self):
        counts = self.energy("flow cpu:0 joules=0x611 163", "jump 1795s", status=125)
        self.assertEqual((counts.value(), counts.status()), (None, "overflowed"))

    def test_each_counter_is_differenced_at_its_own_width(self):
        machine = self.machine("cascadelake")
        machine.poke("cpu:0", 0x611, 0xFFFF0000)
        machine.poke("ubox:0", 0x704, 2**48 - 10)
        counts = machine.count("-C", "0", "-e", "power/energy-pkg/,uncore_ubox/event=0xff/",
                               workload=["poke cpu:0 0x611 0x10000", "inject ubox:0 0xff 25"])
        self.assertEqual(counts.value("power/energy-pkg/"), 131072 * 2**-14)
        self.assertEqual(counts.value("uncore_ubox/event=0xff/"), 25)

    def test_a_saturating_counter_is_zeroed_in_time(self):
        machine = self.machine("genoa:clock=manual")
        counts = machine.count("-C", "0", "-e", "amd_umc_0/event=0xa/",
                               workload=[f"flow umc:0.0 0xa {10**10}", "advance 60000s"])
        self.assertEqual(counts.value(), 6 * 10**14)  # twice what 48 bits hold
        machine.assert_as_found()

    def test_top_down_shares_are_those_of_each_interval(self):
        machine = self.machine("icelake-sp:clock=manual")
        counts = machine.count("-C", "2", "-I", "1000", "-e", "topdown-retiring", workload=[
            "inject cpu:2 0/4 255000", "inject cpu:2 0/0x80 51000", "advance 1s",
            "inject cpu:2 0/4 2550", "inject cpu:2 0/0x80 2040", "advance 1s"])
        self.assertEqual([row["value"] for row in counts], ["51000", "2040", "53040"])
        machine.assert_as_found()


class Lightness(harness.TestCase):
    def test_the_window_holds_one_read_of_each_counter_at_each_end_and_nothing_else(self):
        machine = self.machine()
        machine.count("-C", "2,3", "-e", "instructions,cycles", workload=["mark"])
        log = machine.log()
        mark = [access.op for access in log].index("M")
        counters = sorted(("R", f"cpu:{cpu}", address) for cpu in (2, 3) for address in (0xC0010209, 0xC001020B))
        for end in (log[mark - 4:mark], log[mark + 1:mark + 5]):
            self.assertEqual(sorted(access[1:4] for access in end), counters)
        self.assertLessEqual(len(log) - 1, 62)

    def test_nothing_wakes_msrstat_while_the_workload_runs(self):
        machine = self.machine("genoa:clock=manual")
        machine.count("-C", "2,3", "-e", "instructions,cycles", workload=["mark", "advance 60s", "mark"])
        self.assertIn("MM", "".join(access.op for access in machine.log()))
        self.assertLessEqual(machine.counts()["wakeups"], 1)

    def test_a_wrap_poll_reads_only_the_counters_that_need_it(self):
        machine = self.machine("genoa:clock=manual")
        machine.count("-C", "2", "-e", "instructions,power/energy-pkg/", workload=["mark", "advance 60s", "mark"])
        self.assertEqual({(access.op, access.address) for access in machine.between_marks()}, {("R", 0xC001029B)})

    def test_msrstat_itself_stays_off_the_measured_cpus(self):
        machine = self.machine()
        machine.count("-C", "0,1", "-e", "instructions", "-I", "1", workload=["sleep 20ms"])
        accesses = machine.counts()
        self.assertEqual(accesses["remote"], accesses["reads"] + accesses["writes"])

    def test_other_cpus_are_looked_at_only_for_events_that_they_can_disturb(self):
        for model, event, cpus in (("opteron-6172", "instructions", [0]), ("opteron-6172", "r3fe0", range(12)),
                                   ("nehalem", "instructions", [0]),
                                   ("nehalem", "cpu/event=0xb7,umask=1,offcore_rsp=0x4033/", [0, 8]),
                                   ("sandybridge-ep", "branches", [0, 8])):
            with self.subTest(model=model, event=event):
                machine = self.machine(model)
                machine.count("-C", "0", "-e", event, workload=["exit 0"])
                self.assertEqual({access.where for access in machine.log()}, {f"cpu:{cpu}" for cpu in cpus})

    def test_768_cpus_are_counted_under_a_limit_of_1024_descriptors(self):
        machine = self.machine("turin-dense:sockets=2,cores=192")
        counts = machine.count("-a", "-A", "-e", "instructions,cycles", "--", "sh", "-c",
                               f"ulimit -n; {harness.SIMCTL} 'inject cpu:all 0xc0 1000' 'inject cpu:767 0xc0 1'",
                               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024)))
        self.assertEqual(counts.result.stdout, "1024\n")
        self.assertEqual([row["value"] for row in counts.rows("instructions")], ["1000"] * 767 + ["1001"])
        machine.assert_as_found()


class Outcome(harness.TestCase):
    def test_the_exit_status_is_the_workloads(self):
        machine = self.machine()
        self.assertEqual(machine.count("-C", "2", "-e", "instructions", workload=[INSTRUCTIONS, "exit 42"],
                                       status=42).value(), 1000)

    def test_a_program_that_cannot_be_executed_gives_no_counts(self):
        machine = self.machine()
        program = machine.folder / "program"
        program.write_text("#!/no/such/interpreter\n")
        os.chmod(program, 0o755)
        self.assertEqual(machine.count("-C", "2", "-e", "instructions", "--", program, status=127), [])
        machine.assert_as_found()

    def test_pin_places_the_workload_elsewhere_than_what_is_counted(self):
        counts = self.machine().count("-C", "2", "--pin", "S0:5", "-e", "instructions",
                                      workload=["affinity", "inject cpu:self 0xc0 9", INSTRUCTIONS])
        self.assertEqual((counts.result.stdout, counts.value()), ("5\n", 1000))
