"""`plan`: what is scheduled where, what is refused, and the formats."""

import csv
import errno
import os

from tests.e2e import harness

TRACES = harness.ROOT / "tests" / "unit" / "data" / "traces"


def plan(model, *arguments, **options):
    return harness.msrstat("plan", "--model", model, "--format", "json", *arguments, status=0, **options).json()


def refusal(model, *arguments):
    result = harness.msrstat("plan", "--model", model, *arguments, status=2)
    assert result.stdout == ""
    return result.stderr


def writes(planned):
    return [(op["device"], op["address"], op["bytes"], op["value"], op["mask"])
            for op in planned["ops"] if op["op"] == "write"]


def settings(planned):
    """What the writes leave in controls that start at 0."""
    registers = {}
    for device, address, _, value, mask in writes({"ops": [op for op in planned["ops"] if "start high" not in op["meaning"]]}):
        key = device, int(address, 16)
        registers[key] = registers.get(key, 0) & ~int(mask, 16) | int(value, 16)
    return {key: value for key, value in registers.items() if value}


def counters(planned):
    return {(count["name"], count["scope"]): count["counter"] for count in planned["counts"]}


def events(pattern, codes):
    return ",".join(pattern % code for code in codes)


def models():
    return {row["generation"]: row["units"].split()
            for row in harness.msrstat("list", "models", "--format", "csv", status=0).csv()}


class Scheduling(harness.TestCase):
    def test_occupancy_gets_counter_0_whatever_the_order(self):
        ticks, inserts, occupancy = ("uncore_cha_0/event=%s/" % code for code in ("0x1", "0x35,umask=1", "0x36,umask=1"))
        placed = counters(plan("sapphirerapids", "-C", "0", "-e", f"{ticks},{inserts},{occupancy}"))
        self.assertEqual(placed[occupancy, "socket0"], "cha0 counter 0")
        self.assertEqual(len(set(placed.values())), 3)

    def test_a_refusal_names_only_the_events_that_conflict_and_the_reason(self):
        offcore = events("cpu/event=0xb7,umask=1,offcore_rsp=%d/", (1, 2, 4))
        for model, innocent, culprits, reason in [
            ("sapphirerapids", "uncore_cha/event=1/", events("uncore_cha/event=0x36,umask=%d/", (1, 4)), "only counter 0"),
            ("skylake", "rc4", offcore, "3 different values of offcore_rsp"),
            ("skylake-sp", "uncore_cha/event=0/", events("uncore_cha/event=0x34,umask=3,filter_state=%d/", (1, 2)), "filter"),
            ("genoa", "amd_df/event=0x1f/", "r103,r203,r403,r803", "takes a pair"),
            ("haswell", "instructions", "r1d1,r2d1,r4d1", "other thread"),
        ]:
            with self.subTest(model):
                message = refusal(model, "-a", "-e", f"{innocent},{culprits}")
                for part in reason, "--passes", "--multiplex", culprits[-4:]:
                    self.assertIn(part, message)
                self.assertNotIn(innocent, message)

    def test_reference_cycles_never_reach_an_event_select(self):
        self.assertEqual(settings(plan("sandybridge-ep", "-C", "0", "-e", "ref-cycles")),
                         {("cpu0", 0x38d): 0x300, ("cpu0", 0x38f): 1 << 34})

    def test_a_merged_pair_starts_even_and_its_odd_control_is_written_first(self):
        planned = plan("genoa", "-C", "0", "-e", "rc0,r1f03")
        controls = [(address, value) for _, address, _, value, _ in writes(planned) if int(value, 16) not in (0, 2**46)]
        self.assertEqual(controls, [("0xc0010206", "0x4300c0"), ("0xc001020a", "0xf004000ff"),
                                    ("0xc0010208", "0x431f03"), ("0xc0000301", "0x38")])

    def test_a_second_offcore_value_takes_the_other_register_and_the_other_code(self):
        found = settings(plan("skylake", "-C", "0", "-e", events("cpu/event=0xb7,umask=1,offcore_rsp=%d/", (1, 2))))
        self.assertEqual({address: value for (_, address), value in found.items()},
                         {0x1a6: 1, 0x1a7: 2, 0x189: 0x4301b7, 0x188: 0x4301bb, 0x38f: 0xc})

    def test_two_spellings_of_one_event_share_a_counter(self):
        self.assertEqual(set(counters(plan("genoa", "-C", "0", "-e", "rc0,ex_ret_instr")).values()), {"core counter 5"})

    def test_a_northbridge_event_is_counted_from_one_core_of_each_node(self):
        planned = plan("opteron-6172", "-C", "1,2,7,8", "-e", "r40000f7e1")
        self.assertEqual(settings(planned), {("cpu1", 0xc0010003): 0x40043f7e1, ("cpu7", 0xc0010003): 0x40043f7e1})
        self.assertEqual([count["scope"] for count in planned["counts"]], ["node0", "node1"])

    def test_each_core_type_gets_its_own_counters(self):
        placed = plan("alderlake", "-C", "0,12", "-e", "branches")["counts"]
        self.assertEqual({(count["pmu"], count["scope"]) for count in placed}, {("cpu_core", "cpu0"), ("cpu_atom", "cpu12")})

    def test_busy_counters_are_avoided_on_each_cpu_and_named_in_a_refusal(self):
        machine = self.machine("milan")
        machine.poke("cpu:1", 0xc001020a, 0x4300c2)
        placed = counters(machine.msrstat("plan", "-C", "0,1", "-e", "rc0", "--format", "json", status=0).json())
        self.assertEqual(placed, {("rc0", "cpu0"): "core counter 5", ("rc0", "cpu1"): "core counter 4"})
        six = ["plan", "-C", "0,1", "-e", events("rc%d", range(6))]
        self.assertRegex(machine.msrstat(*six, status=2).stderr, "0xc001020a on CPU 1 .*event=0xc2")
        self.assertIn("counter-borrowed", machine.msrstat(*six, "--force", status=0).stdout)
        self.assertEqual(machine.writes(), [])

    def test_passes_keep_a_metric_together_and_have_cycles_and_instructions_where_they_are_free(self):
        planned = plan("nehalem", "-C", "0", "--passes", "-e", events("r%d24", range(1, 9)), "--metric", "ratio=r124/r924")
        passes = [{count["name"] for count in planned["counts"] if count["pass"] == number} for number in (1, 2, 3)]
        self.assertEqual(planned["passes"], 3)
        self.assertTrue(any({"r124", "r924"} <= names for names in passes))
        self.assertTrue(all({"cycles", "instructions"} <= names for names in passes))

    def test_an_event_that_fits_nowhere_is_refused_even_with_passes(self):
        for model, event, reason in [("skylake-sp", "uncore_imc_9/event=4/", "0-5"),
                                     ("skylake", "cpu/event=0,umask=3,cmask=2/", "fixed counter"),
                                     ("skylake", "cpu/event=0xb7,umask=1,offcore_rsp=0x4000/", "reserved")]:
            with self.subTest(event):
                self.assertIn(reason, refusal(model, "--passes", "-e", event))

    def test_every_one_of_768_cpus_is_planned(self):
        planned = plan("turin-dense:sockets=2,cores=192", "-a", "-e", "cycles,instructions")
        self.assertEqual(len(counters(planned)), 2 * 768)


class LikwidTraces(harness.TestCase):
    AMD = "ex_ret_instr:u,ls_not_halted_cyc:u"
    INTEL = "INST_RETIRED.ANY:u,CPU_CLK_UNHALTED.THREAD:u,ref-cycles:u"
    CASES = {
        "zen4-cpi": ("genoa", f"{AMD},ex_ret_ops:u,msr/aperf/,msr/mperf/"),
        "zen4-cpi-2cpu": ("genoa", f"{AMD},ex_ret_ops:u"),
        "zen4-mem-umc": ("genoa", f"{AMD},amd_umc/event=0xa,rdwrmask=1/,amd_umc/event=0xa,rdwrmask=2/"),
        "zen4-df-reads-local": ("genoa", events("DRAM_READS_LOCAL_CHANNEL_%d", range(12))),
        "zen4-df-writes-local": ("genoa", events("DRAM_WRITES_LOCAL_CHANNEL_%d", range(12))),
        "zen4-df-reads-remote": ("genoa", events("DRAM_READS_REMOTE_CHANNEL_%d", range(12))),
        "zen4-l3cache": ("genoa", f"{AMD},l3_lookup_state.all_coherent_accesses_to_l3,l3_lookup_state.l3_miss"),
        "zen4-energy": ("genoa", f"{AMD},power/energy-pkg/"),
        "zen3-cpi": ("milan", f"{AMD},ex_ret_ops:u"),
        "zen3-mem1": ("milan", f"{AMD}," + events("dram_channel_data_controller_%d", range(4))),
        "zen3-mem2": ("milan", f"{AMD}," + events("dram_channel_data_controller_%d", range(4, 8))),
        "snbep-branch": ("sandybridge-ep", f"{INTEL},branches:u,branch-misses:u"),
        "snbep-mem": ("sandybridge-ep", f"{INTEL},UNC_M_CAS_COUNT.RD,UNC_M_CAS_COUNT.WR"),
        "snbep-energy": ("sandybridge-ep", f"{INTEL},power/energy-pkg/,power/energy-ram/"),
        "nhm-branch": ("nehalem", f"{INTEL},BR_INST_RETIRED.ALL_BRANCHES:u,rc5:u"),
        "nhm-mem": ("nehalem", f"{INTEL}," + events("uncore/event=%d,umask=%d/", [(0x2c, 7), (0x2f, 7), (0x20, 4), (0x20, 8)])),
        "k10-cpi": ("opteron-6172", "RETIRED_INSTRUCTIONS:u,CPU_CLK_UNHALTED:u,RETIRED_UOPS:u"),
        "k10-mem": ("opteron-6172", "r76c:u,r16d:u,r7e0:u,r38e0:u"),
    }
    # Only LIKWID switches IRPERF on unasked and clears overflow flags; only msrstat drives AMD's global control.
    DIFFERENCES = {0xc0010015, 0x390, 0xc0000301}
    # LIKWID was given counters from the lowest up, and msrstat takes them from the highest down.
    CONTROLS = {
        "genoa": [range(0xc0010200, 0xc001020c, 2), range(0xc0010230, 0xc001023c, 2), range(0xc0010240, 0xc0010260, 2),
                  *(range(first, first + 8, 2) for first in range(0xc0010800, 0xc0010860, 8))],
        "milan": [range(0xc0010200, 0xc001020c, 2), range(0xc0010240, 0xc0010248, 2)],
        "sandybridge-ep": [range(0x186, 0x18a), range(0xd8, 0xe8, 4)],
        "nehalem": [range(0x186, 0x18a), range(0x3c0, 0x3c8)],
        "opteron-6172": [range(0xc0010000, 0xc0010004)],
    }
    GENERAL_ENABLES = {0x38f: 4, 0x391: 8}

    def mirrored(self, model, address, value):
        if address in self.GENERAL_ENABLES:
            width = self.GENERAL_ENABLES[address]
            return address, value >> width << width | int(f"{value % 2**width:0{width}b}"[::-1], 2)
        return next((row[-1 - row.index(address)] for row in self.CONTROLS[model] if address in row), address), value

    def as_the_workload_runs(self, name):
        registers = {}
        with open(TRACES / f"{name}.tsv", newline="") as trace:
            for row in csv.DictReader(trace, delimiter="\t"):
                if row["op"] == "T":
                    break
                if row["op"] == "W":
                    registers[row["cpu"].rpartition(":")[2], int(row["address"], 16)] = int(row["value"], 16)
        return {key: value for key, value in registers.items() if value and key[1] not in self.DIFFERENCES}

    def test_the_controls_hold_what_likwid_put_there(self):
        self.assertEqual(set(self.CASES), {path.stem for path in TRACES.glob("*.tsv")})
        for name, (model, spellings) in self.CASES.items():
            with self.subTest(name):
                ours = settings(plan(model, "-C", "0,1" if "2cpu" in name else "0", "-e", spellings))
                self.assertEqual({(device.rpartition(":")[2].replace("cpu", ""), address): value
                                  for (device, at), held in ours.items() if at not in self.DIFFERENCES
                                  for address, value in [self.mirrored(model, at, held)]},
                                 self.as_the_workload_runs(name))


class Scripts(harness.TestCase):
    SPECIAL = {
        "fam10h": "r40000f7e1", "zen4": "r1f03,msr/irperf/", "zen5": "r4f03",
        "westmere": events("cpu/event=0xb7,umask=1,offcore_rsp=%d/", (0x101, 0x102)), "haswell": "r1d1",
        "haswell-ep": "uncore_cbox/event=0x34,umask=3/", "skylake-sp": "uncore_cha/event=0x35,umask=0x21/,uncore_imc/event=0xff/",
        "icelake-sp": "slots,cpu/event=0,umask=0x81/,uncore_imc/event=0xff/,uncore_upi/event=2,umask=0x10f/",
        "sapphirerapids": "slots,cpu/event=0,umask=0x87/",
        "lunarlake": "BR_INST_RETIRED.COND,TOPDOWN_RETIRING.ALL,slots", "diamondrapids": "LLC-loads,LLC-load-misses",
    }

    def test_on_every_model_a_script_read_back_as_a_recipe_gives_the_same_writes_and_counters(self):
        for generation, units in models().items():
            with self.subTest(generation):
                terms = {"power_core": "event=0x1", "frequency": "uncore-clock", "uncore_imc_free_running": "data_read"}
                spellings = ["cycles", "instructions", *(f"{unit}/{terms.get(unit, 'event=0x2')}/" for unit in units
                                                         if unit != "uncore_hbm")]  # which the plain part lacks
                one_node = generation not in ("fam10h", "fam15h", "zen1", "hygon")
                model = f"{generation}:sockets=2,cores=2" if "cpu" in units and one_node else generation
                selection = ["-a", "-e", ",".join(spellings), "-e", self.SPECIAL.get(generation, "cycles")]
                script = harness.msrstat("plan", "--model", model, *selection, "--format", "sh", status=0).stdout
                first, second = plan(model, *selection), plan(model, "--recipe", "-", input=script)
                self.assertEqual(writes(second), writes(first))
                read = [{(op["device"], op["address"]) for op in planned["ops"] if op["op"] == "count"
                         and op["device"] != "hwmon"} for planned in (first, second)]  # a recipe reads only registers
                self.assertEqual(*read)
                codes = [{note["code"] for note in planned["notes"]} for planned in (first, second)]
                self.assertLessEqual(codes[1] - {"nominal-address", "unknown-code", "housekeeping", "more-traps"}, codes[0])

    def stand_ins(self, machine):
        """The tools, as far as a script for memory-mapped boxes uses them, on the model."""
        folder = machine.folder / "bin"
        folder.mkdir()
        for name, body in {
            "busybox": 'if [ $# = 3 ]; then $S peek mem:$(($3 / 8)) $2; else $S poke mem:$(($3 / 8)) $2 $4; fi',
            "rdmsr": 'eval address=\\${$#}; $S peek cpu:$2 $address',
            "wrmsr": "$S poke cpu:$2 $3 $4",
        }.items():
            (folder / name).write_text(f"#!/bin/sh\nS='{harness.SIMCTL}'\n{body}\n")
            (folder / name).chmod(0o755)
        return {"PATH": f"{folder}:{os.environ['PATH']}"}

    def test_a_script_counts_through_devmem_and_restores_even_after_a_signal(self):
        machine = self.machine("sapphirerapids")
        machine.simctl("poke imc:0.1 0x8 0xfffffffffff0", "poke imc:0.1 0 1")
        machine.remember()
        machine.msrstat("plan", "-e", "uncore_imc_1/event=5,umask=0xcf/", "-o", "count.sh", status=0)
        tools = self.stand_ins(machine)
        result = machine.run(["sh", "count.sh", harness.SIMCTL, "inject imc:0.1 5/0xcf 1234", "exit 3"], env=tools, status=3)
        self.assertEqual(result.stdout, "1234\tuncore_imc_1/event=5,umask=0xcf/\tuncore_imc_1\tsocket0\n")
        machine.assert_as_found()
        result = machine.run(["sh", "count.sh", "sh", "-c", "kill -TERM $PPID"], env=tools, status=130)
        self.assertEqual(result.stdout, "")
        machine.assert_as_found()

    def guarded_script(self, events):
        """`date` gives the seconds that are in the file `now`."""
        machine = self.machine("genoa")
        machine.msrstat("plan", "-C", "0", "-e", events, "-o", "count.sh", status=0)
        tools = self.stand_ins(machine)
        (machine.folder / "now").write_text("0")
        (machine.folder / "bin/date").write_text("#!/bin/sh\ncat now\n")
        (machine.folder / "bin/date").chmod(0o755)
        return machine, lambda work, status: machine.run(["sh", "count.sh", "sh", "-c", work], env=tools, status=status)

    def test_a_script_refuses_a_counter_that_is_in_use(self):
        machine, count = self.guarded_script("instructions:PMC1")
        machine.poke("cpu:0", 0xC0010202, 0x530076)
        machine.remember()
        result = count("echo ran", 125)
        self.assertEqual(result.stdout, "")
        self.assertIn("core counter 1 is in use", result.stderr)
        machine.assert_as_found()

    def test_a_script_gives_no_number_for_a_counter_that_may_have_wrapped_or_was_taken(self):
        _, count = self.guarded_script("instructions:PMC1,power/energy-pkg/,amd_umc_0/event=0xa,rdwrmask=1/")
        for work, status, expected in (
                (f"{harness.SIMCTL} inject cpu:0 0xc0 5 inject umc:0.0 0xa/1 9; echo 29 >now", 0, ["5", "0", "9"]),
                ("echo 100 >now", 125, ["0", "overflowed", "0"]),
                (f"{harness.SIMCTL} inject umc:0.0 0xa/1 {2**48}", 125, ["0", "0", "overflowed"]),
                (f"{harness.SIMCTL} poke cpu:0 0xc0010202 0x530076", 125, ["disturbed", "0", "0"])):
            self.assertEqual([line.split()[0] for line in count(work, status).stdout.splitlines()], expected)

    def test_a_script_with_example_addresses_does_not_run_unchecked(self):
        machine = self.machine("sapphirerapids")
        machine.msrstat("plan", "--model", "sapphirerapids", "-e", "uncore_imc_0/event=5/", "-o", "count.sh", status=0)
        result = machine.run(["sh", "count.sh", "echo", "ran"], env=self.stand_ins(machine))
        self.assertIn("ADDRESSES_CHECKED", result.stderr)
        self.assertEqual(result.stdout, "")

    def test_an_events_name_stays_text(self):
        name = "$(touch x)'"
        script = harness.msrstat("plan", "--model", "genoa", "-C", "0", "--format", "sh", "-e",
                                 f"cpu/event=0xc0,name={name}/", status=0).stdout
        report = next(line for line in script.splitlines() if line.startswith("printf"))
        self.assertEqual(harness.run(["sh", "-c", report], cwd=self.folder(), status=0).stdout, f"0\t{name}\tcpu\tcpu0\n")

    def test_several_passes_make_a_script_each(self):
        selection = ["-C", "0", "--passes", "-e", events("r%d24", range(1, 6)), "--format", "sh"]
        self.assertIn("--only-pass", refusal("nehalem", *selection))
        second = harness.msrstat("plan", "--model", "nehalem", *selection, "--only-pass", "2", status=0).stdout
        self.assertIn("0x430524", second)
        self.assertNotIn("0x430124", second)


class Formats(harness.TestCase):
    def test_a_warning_reaches_every_format(self):
        for name in "text", "csv", "json", "sh", "allowlist":
            with self.subTest(name):
                self.assertIn("simulated", self.machine().msrstat("plan", "-C", "0", "--format", name, status=0).stdout)

    def test_what_is_printed_is_what_run_writes(self):
        machine = self.machine("genoa:global=0")
        selection = ["-C", "2", "-e", "r1f03,cycles,amd_umc_3/event=0xa/"]
        planned = writes(machine.msrstat("plan", *selection, "--format", "json", status=0).json())
        machine.count(*selection, workload=["mark"])
        log = machine.log()
        written = [(access.address, access.value) for access in log[:[access.op for access in log].index("M")] if access.op == "W"]
        self.assertEqual(written, [(int(address, 16), int(value, 16)) for _, address, _, value, _ in planned])

    def test_the_allowlist_lets_an_ordinary_user_run_the_same_events(self):
        for model, spellings in [("genoa", "r1f03,amd_df/event=0x1f,umask=0x7fe/,amd_umc/event=0xa/,power/energy-pkg/"),
                                 ("opteron-6172", "r40000f7e1"), ("nehalem", "rc4,uncore/event=0x2c,umask=7/"),
                                 ("icelake", "cpu/event=0xb7,umask=1,offcore_rsp=1/,slots,power/energy-pkg/")]:
            with self.subTest(model):
                machine = self.machine(f"{model}:msr-safe=on,permission=none,clock=manual")
                selection = ["-C", "1", "-e", spellings, "-g", "clock"]
                machine.msrstat("plan", "--model", model, *selection, "--format", "allowlist", "-o", "list", status=0)
                machine.simctl("allowlist list")
                counts = machine.count(*selection, workload=["mark"])
                self.assertEqual({row["status"] for row in counts if row["pmu"]}, {"ok"})
                self.assertEqual([access for access in machine.log() if access.errno == errno.EACCES], [])
                machine.assert_as_found()
