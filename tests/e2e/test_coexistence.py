"""msrstat beside perf, the NMI watchdog and the rest of the kernel, and under a site's msr-safe allowlist."""

import signal

from tests.e2e import harness
from tests.e2e.test_plan import counters, plan

WORK = ["inject cpu:1 0xc0 3000", "inject cpu:1 0x3c 2000", "inject cpu:1 0x76 2000", "inject cpu:1 0xc4 500",
        "inject cpu:1 0xc2 500"]


def pokes(registers):
    return [f"poke cpu:1 {address:#x} {value:#x}" for address, value in registers.items()]


def perf_stat(vendor, watchdog):
    """What Linux writes for `perf stat -e branches,cycles` (arch/x86/events/core.c): a fixed counter if there is one to
    spare, else the lowest. Returns the writes that start it, its two counters, and the writes that stop it."""
    if vendor == "amd":
        first = 0xc0010200 + 2 * watchdog
        running, counting = {first: 0x5300c2, first + 2: 0x530076}, (first + 1, first + 3)
    elif watchdog:
        running, counting = {0x186: 0x5300c4, 0x187: 0x53003c}, (0xc1, 0xc2)
    else:
        running, counting = {0x186: 0x5300c4, 0x38d: 0xb0}, (0xc1, 0x30a)
    stopped = {address: 0 if address == 0x38d else value & ~(1 << 22) for address, value in running.items()}
    return pokes({**dict.fromkeys(counting, 0), **running}), counting, pokes(stopped)


class Perf(harness.TestCase):
    def test_both_tools_get_right_counts(self):
        for vendor, models in (("amd", ["rome", "milan", "genoa", "turin"]),
                               ("intel", ["sandybridge-ep", "broadwell", "skylake-sp", "icelake-sp", "graniterapids",
                                          "sierraforest", "intel-unknown"])):
            for model, watchdog in ((model, on) for model in models for on in (False, True)):
                with self.subTest(model, watchdog=watchdog):
                    start, counting, stop = perf_stat(vendor, watchdog)
                    machine = self.machine(f"{model}:watchdog={'on' if watchdog else 'off'}")
                    counts = machine.count("-C", "1", "-e", "instructions,cycles", workload=[
                        *start, *WORK, *(f"peek cpu:1 {address:#x}" for address in counting), *stop])
                    self.assertEqual((counts.value("instructions"), counts.value("cycles")), (3000, 2000))
                    self.assertEqual([int(line, 16) for line in counts.result.stdout.split()], [500, 2000])

    def placed(self, model, *events):
        found = counters(plan(model, "-C", "0", *(word for event in events for word in ("-e", event))))
        return [next(counter for (name, _), counter in found.items() if name == event) for event in events]

    def test_every_unit_is_filled_from_its_highest_counter(self):
        for model, event, counter in (("genoa", "amd_df/event=0x1f/", "df counter 15"),
                                      ("genoa", "amd_l3/event=4,umask=0xff/", "l3 counter 5"),
                                      ("genoa", "amd_umc_0/event=0xa/", "umc0 counter 3"),
                                      ("nehalem", "uncore/event=0x2c,umask=7/", "uncore counter 7"),
                                      ("skylake-sp", "uncore_imc_0/event=4,umask=3/", "imc0 counter 3"),
                                      ("sapphirerapids", "uncore_cha_0/event=1/", "cha0 counter 3")):
            self.assertEqual(self.placed(model, event), [counter])

    def test_fixed_counters_are_taken_when_the_general_ones_run_out_or_by_name(self):
        taken = self.placed("skylake", "instructions", "cycles", "branches", "branch-misses", "cache-misses")
        self.assertEqual(sorted(taken), [f"core counter {n}" for n in range(4)] + ["core fixed counter 0"])
        self.assertEqual(self.placed("skylake", "INST_RETIRED.ANY", "CPU_CLK_UNHALTED_CORE:FIXC1"),
                         ["core fixed counter 0", "core fixed counter 1"])

    def test_fixed_counters_come_first_where_linux_overwrites_all_general_ones(self):
        self.assertEqual(self.placed("westmere", "instructions", "cycles"),
                         ["core fixed counter 0", "core fixed counter 1"])

    def test_modes_and_any_thread_mean_on_a_general_counter_what_they_do_on_the_fixed_one(self):
        work = ["inject cpu:0 0x3c 1", "inject cpu:0 0x3c,mode=kernel 20", "inject cpu:4 0x3c 300"]
        for model, modifier, expected in (("skylake", ":u", 1), ("skylake", ":k", 20), ("skylake", ":any=1", 321),
                                          ("broadwell:threads=1", ":u", 1), ("broadwell:threads=1", ":k", 20)):
            counts = self.machine(model).count("-C", "0", "-e", f"cycles{modifier},CPU_CLK_UNHALTED.THREAD{modifier}",
                                               workload=work if model == "skylake" else work[:2])
            self.assertEqual([row["value"] for row in counts], [str(expected)] * 2, (model, modifier))

    def test_a_code_that_no_table_lists_stays_on_the_counters_that_count_everything(self):
        self.assertEqual(self.placed("sapphirerapids", "cycles", "r7799"), ["core counter 7", "core counter 3"])

    def test_a_counter_named_as_in_likwid_is_kept_if_it_is_free(self):
        self.assertEqual(self.placed("genoa", "branches", "RETIRED_INSTRUCTIONS:PMC5", "CPU_CLOCKS_UNHALTED:PMC0",
                                     "RETIRED_SSE_AVX_FLOPS_ALL:PMC2"),
                         ["core counter 4", "core counter 5", "core counter 0", "core counter 2"])
        self.assertEqual(self.placed("skylake-sp", "CAS_COUNT_RD:MBOX2C1"), ["imc2 counter 1"])
        counts = self.machine("genoa:watchdog=on").count("-C", "1", "-e", "RETIRED_INSTRUCTIONS:PMC0", workload=WORK)
        self.assertEqual(counts.value(), 3000)


class Gates(harness.TestCase):
    """A gate that was found closed is closed again, unless perf has begun to count behind it."""

    def test_the_global_bit_of_a_counter_that_perf_has_taken_stays_set(self):
        for model, events, taken, gate, left in (
                ("genoa", "instructions,cycles", {0xc001020a: 0x530076, 0xc0000301: 0x3f}, 0xc0000301, 0x2f),
                ("genoa", "r1f03", {0xc001020a: 0x530076, 0xc0000301: 0x3f}, 0xc0000301, 0x2f),
                ("genoa", "instructions", {0xc001020a: 0x130076}, 0xc0000301, 0),  # perf has come and gone
                ("skylake", "branches,ref-cycles", {0x38d: 0xb00, 0x38f: 0x70000000f}, 0x38f, 0x700000007),
                ("icelake", "topdown-retiring", {0x38d: 0xb000, 0x38f: 0x1000f000000ff}, 0x38f, 0x1000f000000ff),
                ("nehalem", "uncore/event=0x2c,umask=7/", {0x3c7: 0x400101}, 0x391, 0x80)):
            for ending, status in ("true", 125), ("kill -9 $PPID; sleep 600", -signal.SIGKILL):
                with self.subTest(model, events=events, ending=ending):
                    machine = self.machine(f"{model}:global=0")
                    machine.count("-C", "1", "-e", events, "--", "sh", "-c",
                                  f"{harness.SIMCTL} {' '.join(pokes(taken))}; {ending}", status=status)
                    self.assertEqual(machine.peek("cpu:1", gate), left)

    def test_so_does_one_that_a_recipe_set(self):
        machine = self.machine("genoa:global=0")
        (machine.folder / "recipe").write_text("wrmsr -p 1 0xc0010200 0x4300c0\nwrmsr -p 1 0xc0000301 0x3f\n")
        machine.count("--recipe", "recipe", workload=pokes({0xc0010202: 0x530076}))
        self.assertEqual(machine.peek("cpu:1", 0xc0000301), 0x2)

    def test_a_box_in_which_perf_has_begun_to_count_is_not_frozen_again(self):
        for workload, left in ([], 0x100), (["poke imc:0.0 0xd8 0x400304"], 0):
            machine = self.machine("skylake-sp")
            machine.poke("imc:0.0", 0xf4, 0x100)
            machine.count("-C", "0", "-e", "uncore_imc_0/event=4,umask=0xc/", workload=workload)
            self.assertEqual(machine.peek("imc:0.0", 0xf4), left)


class Watchdog(harness.TestCase):
    def test_it_is_not_paused_under_another_runs_fixed_counter(self):
        for model, event, what, status in (("skylake-sp", "ref-cycles", "0/3", 125), ("alderlake", "slots", "0/4", 125),
                                           ("skylake-sp", "instructions", "0xc0", 0), ("genoa", "cycles", "0x76", 0)):
            with self.subTest(model, event=event):
                machine = self.machine(f"{model}:watchdog=on")
                machine.msrstat("start", "-C", "2", "-e", event, status=0)
                paused = machine.count("-C", "5", "-e", "cycles", "--pause-watchdog", workload=[], status=status)
                self.assertEqual("'msrstat start' made uses one on CPU 2" in harness.unwrapped(paused.result.stderr),
                                 status != 0)
                machine.simctl(f"inject cpu:2 {what} 70")
                self.assertEqual(machine.msrstat("stop", "--format", "csv", status=0).csv().value(event), 70)

    def test_one_that_is_off_already_is_no_reason_to_refuse(self):
        machine = self.machine("skylake-sp")
        machine.msrstat("start", "-C", "2", "-e", "ref-cycles", status=0)
        machine.count("-C", "5", "-e", "cycles", "--pause-watchdog", workload=[])

    def test_top_down_fits_beside_it_on_zen(self):
        for model, width in ("genoa", 6), ("turin", 8):
            slots = {"0xc1": 40, "0xaa/7": 50, "0x1a0/1": 20, "0x1a0/0x1e": 25}
            counts = self.machine(f"{model}:watchdog=on").count("-C", "1", "-g", "topdown", workload=[
                "inject cpu:1 0x76 100", *(f"inject cpu:1 {what} {share * width}" for what, share in slots.items())])
            shares = "retiring", "bad_speculation", "frontend_bound", "backend_bound", "smt_contention"
            self.assertEqual([round(counts.value(name), 6) for name in shares], [40, 10, 20, 25, 5])

    def test_a_refusal_names_it_only_where_it_is_in_the_way(self):
        machine = self.machine("genoa:watchdog=on")
        five = ["-C", "1", "-e", "rc0,rc1,rc2,rc3,rc4"]
        self.assertIn("NMI watchdog holds", machine.count(*five, "-e", "rc5", workload=[], status=125).result.stderr)
        machine.poke("cpu:1", 0xc0010202, 0x5300c2)
        self.assertNotIn("NMI watchdog holds", machine.count(*five, workload=[], status=125).result.stderr)


class Zeroing(harness.TestCase):
    """Linux zeroes the counters that perf has used when RDPMC is next allowed, and leaves their controls alone."""

    def test_it_shows_whatever_the_counter_held(self):
        for model, event, address in (("opteron-6172", "cycles", 0xc0010007), ("milan", "cycles", 0xc001020b),
                                      ("genoa", "cycles", 0xc001020b), ("genoa", "r1f03", 0xc0010209),
                                      ("westmere", "rc4", 0xc4), ("skylake-sp", "cycles", 0x4c4),
                                      ("skylake-sp", "CPU_CLK_UNHALTED.THREAD", 0x30a)):
            for held in 0, 0x800100000001, 0xfffb00000000:
                with self.subTest(model, event=event, held=held):
                    machine = self.machine(model)
                    machine.poke("cpu:1", address, held)
                    counts = machine.count("-C", "1", "-e", event, status=125,
                                           workload=[*pokes({address: 0}), *WORK])
                    self.assertEqual((counts.value(), counts.status()), (None, "disturbed"))
                    self.assertIn("counter-changed", counts.codes())

    def test_it_shows_past_half_way_too_where_a_wrap_would_have_been_too_quick(self):
        fast = [f"flow cpu:1 0x76 {10**11}", "advance 1500s"]  # to 2^46 + 1.5e14, which is three quarters round
        counts = self.machine("milan:clock=manual").count("-C", "1", "-e", "cycles", "-I", "10000", status=125,
                                                          workload=[*fast, *pokes({0xc001020b: 0}), "advance 10s"])
        self.assertEqual([row["status"] for row in counts[-3:]], ["ok", "disturbed", "disturbed"])

    def test_a_real_wrap_is_still_counted(self):
        counts = self.machine("milan:clock=manual").count("-C", "1", "-e", "cycles",
                                                          workload=[f"flow cpu:1 0x76 {10**11}", "advance 6000s"])
        self.assertEqual(counts.value(), 6 * 10**14)

    def test_a_counter_that_takes_only_32_bits_does_not_start_negative(self):
        self.assertIn("0x7fffffff", [op["value"] for op in plan("nehalem", "-C", "0", "-e", "rc4")["ops"]])


class Kvm(harness.TestCase):
    """An AMD counter that is confined to the host stands still until KVM sets EFER.SVME."""

    SVM_OFF, SVM_ON = pokes({0xc0000080: 0xd01}), pokes({0xc0000080: 0x1d01})

    def test_the_hosts_count_is_right_either_way_and_leaves_guests_out_where_there_can_be_any(self):
        for model in "opteron-6172", "milan", "genoa":
            for before, host_bit in (self.SVM_OFF, 0), (self.SVM_ON, 1):
                machine = self.machine(model)
                machine.simctl(*before)
                counts = machine.count("-C", "1", "-e", "cycles:H,instructions:GH", workload=WORK)
                self.assertEqual([(row["value"], "svm-off" in row["notes"]) for row in counts],
                                 [("2000", False), ("3000", False)])
                self.assertEqual([write.value >> 40 for write in machine.writes() if write.value & 0xff == 0x76],
                                 [2 * host_bit])

    def test_a_switch_during_the_run_spoils_only_the_hosts_count(self):
        for before, during in (self.SVM_OFF, self.SVM_ON), (self.SVM_ON, self.SVM_OFF):
            machine = self.machine()
            machine.simctl(*before)
            counts = machine.count("-C", "1", "-e", "cycles:H,instructions", workload=[*during, *WORK], status=125)
            self.assertEqual([row["status"] for row in counts], ["disturbed", "ok"])

    def test_a_warning_stands_where_a_count_may_not_be_what_was_meant(self):
        for options, before, event, value, warned in (("", self.SVM_OFF, "cycles:G", 0, True),
                                                      ("", self.SVM_ON, "cycles:G", 0, False),
                                                      (":broken=0xc0000080", self.SVM_OFF, "cycles:H", 2000, True)):
            machine = self.machine("genoa" + options)
            machine.simctl(*before)
            counts = machine.count("-C", "1", "-e", event, workload=WORK)
            self.assertEqual((counts.value(), "svm-off" in counts.codes()), (value, warned), event)
        self.assertIn("svm-off", harness.msrstat("plan", "--model", "genoa", "-e", "cycles:H", status=0).stdout)

    def test_a_recipe_that_would_count_nothing_is_refused(self):
        machine = self.machine()
        (machine.folder / "recipe").write_text("wrmsr -p 1 0xc0010200 0x20000430076\n")
        self.assertIn("0xc0000080", machine.count("--recipe", "recipe", workload=WORK, status=125).result.stderr)
        machine.simctl(*self.SVM_ON)
        self.assertEqual(machine.count("--recipe", "recipe", workload=WORK).value(), 2000)


class Allowlists(harness.TestCase):
    def site(self, model, leave_out, *selection, mask=None):
        """A machine with the list for `selection`, whose lines that hold one of `leave_out` go, or get `mask`."""
        machine = self.machine(f"{model}:msr-safe=on,permission=none,clock=manual")
        lines = harness.msrstat("plan", "--model", model, *selection, "--format", "allowlist", status=0).stdout
        (machine.folder / "list").write_text("\n".join(
            line if not any(word in line for word in leave_out) else "" if mask is None else f"{line[:10]} {mask:#x}"
            for line in lines.splitlines()))
        machine.simctl("allowlist list")
        return machine

    def test_counters_that_the_list_lacks_are_worked_around(self):
        for model, leave_out in (("skylake-sp", ["core control", "core counter"]), ("skylake-sp", ["0x00000189"]),
                                 ("skylake-sp", ["core counter"]), ("skylake-sp", ["0x000004C4"]),
                                 ("skylake-sp", ["fixed"]), ("genoa", [f"core counter {n}" for n in range(2, 6)])):
            with self.subTest(model, leave_out=leave_out):
                machine = self.site(model, leave_out, "-g", "ipc,energy")
                counts = machine.count("-C", "1", "-g", "ipc,energy", "--force", workload=WORK)
                self.assertEqual((counts.value("ipc"), counts.status("package_energy")), (1.5, "ok"))
                machine.assert_as_found()

    def test_counters_that_the_list_has_read_only_are_worked_around(self):
        for model, read_only, mask in (("skylake-sp", ["core control"], 0), ("icelake-sp", ["core counter"], 0),
                                       ("genoa", [f"core control {n}" for n in range(2, 6)], 0),
                                       ("genoa", ["global control"], 0x3), ("skylake-sp", ["global control"], 7 << 32)):
            with self.subTest(model, read_only=read_only):
                machine = self.site(model, read_only, "-g", "ipc", mask=mask)
                machine.poke("cpu:1", 0xc0000301 if model == "genoa" else 0x38f, 0)
                machine.remember()
                self.assertEqual(machine.count("-C", "1,2", "-g", "ipc", workload=WORK).value("ipc"), 1.5)
                self.assertIn("msr-safe", machine.count("-C", "1", "-e", "rc2,rc4,rc5", workload=[],
                                                        status=125).result.stderr)
                machine.assert_as_found()

    def test_an_event_that_needs_one_is_refused_by_the_address_and_the_list_can_still_be_printed(self):
        machine = self.site("skylake-sp", ["core control"], "-g", "ipc")
        for force in [], ["--force"]:
            said = machine.count("-C", "1", "-e", "branches", *force, workload=[], status=125).result.stderr
            self.assertRegex(harness.unwrapped(said), "branches .* allowlist .* 0x186.* --format allowlist")
        self.assertEqual(machine.writes(), [])
        self.assertIn("0x00000186", machine.msrstat("plan", "-e", "branches", "--format", "allowlist", status=0).stdout)

    def test_doctor_names_what_the_list_lacks(self):
        said = harness.unwrapped(self.site("skylake-sp", ["0x00000189"], "-g", "ipc").msrstat("doctor").stdout)
        self.assertRegex(said, "not all can be used, since .* 0x189")
        self.assertNotIn("others count", said)

    def test_too_few_counters_are_blamed_on_the_list_and_passes_use_the_rest(self):
        machine = self.site("skylake-sp", ["0x00000189"], "-g", "ipc")
        events = ["-C", "1", "-e", "rc4,rc5,r1c4,r2c4"]
        self.assertIn("0x189", machine.count(*events, workload=[], status=125).result.stderr)
        self.assertEqual(machine.count(*events, "--passes", workload=WORK).value("rc4"), 500)

    def test_a_control_that_cannot_be_read_is_worked_around_in_every_unit(self):
        for model, event, where, what, address in (
                ("genoa", "amd_df/event=0x1f,umask=0x7fe/", "df:0", "0x1f/0x7fe", 0xc001025e),
                ("genoa", "amd_l3/event=4,umask=0xff/", "l3:0", "4/0xff", 0xc001023a),
                ("genoa", "amd_umc_0/event=0xa/", "umc:0.0", "0xa", 0xc0010806),
                ("skylake-sp", "uncore_cha_0/event=1/", "cha:0.0", "1", 0xe04),
                ("skylake-sp", "uncore_cha_0/event=1/", "cha:0.0", "1", 0xe05),
                ("skylake-sp", "uncore_imc_0/event=4,umask=3/", "imc:0.0", "4/3", 0xe4)):
            with self.subTest(event, address=address):
                machine = self.machine(f"{model}:broken={address:#x}")
                if address == 0xe05:  # a filter, which is read only beside a busy counter
                    machine.poke(where, 0xe01, 0x400002)
                    machine.remember()
                counts = machine.count("-C", "0", "-e", event, workload=[f"inject {where} {what} 7"])
                self.assertEqual(counts.value(), 7)
                machine.assert_as_found()

    def test_a_second_register_that_an_unreadable_counter_may_rely_on_is_left_alone(self):
        machine = self.machine("skylake-sp:broken=0x186")
        event = ["-C", "1", "-e", "cpu/event=0xb7,umask=1,offcore_rsp=0x10001/"]
        self.assertEqual(machine.count(*event, workload=["inject cpu:1 0xb7/1 7"]).value(), 7)
        machine.poke("cpu:1", 0x1a6, 0x10002)
        self.assertIn("0x186", machine.count(*event, workload=[], status=125).result.stderr)
