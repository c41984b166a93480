"""Recipes: how they are read, what is refused, the traps, and `run --recipe`."""

import csv

from tests.e2e import harness

SAMPLE_MODELS = {"script-skylake-sp.sh": "skylake-sp", "script-genoa-df.sh": "genoa"}
ALL = (1 << 64) - 1


def follow(recipe, *options, model="skylake-sp", status=0):
    return harness.msrstat("plan", "--model", model, "--recipe", "-", "--format", "json", *options, input=recipe, status=status)


def writes(planned):
    return [(op["device"], *(int(op[column], 16) for column in ("address", "value", "mask")))
            for op in planned["ops"] if op["op"] == "write"]


def fields(text):
    return {name: int(value, 0) for name, _, value in (term.partition("=") for term in text.split(","))}


class Samples(harness.TestCase):
    SAVED = {
        "as it is": lambda text: text,
        "CRLF and a byte order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        "blank lines and blanks": lambda text: "\n\n" + text.replace("\n", " \t\n\n  "),
        "no last newline": str.rstrip,
        "from a web page": lambda text: text.replace("\nwrmsr ", "\n$ wrmsr\u00a0"),
    }

    def check(self, planned, expected):
        address = hex(int(expected["event"].partition(":")[2], 16))
        reads = [op for op in planned["ops"] if op["op"] == "count"]
        [count] = [count for count, read in zip(planned["counts"], reads)
                   if (read["device"], read["address"]) == (expected["scope"], address)]
        unit = expected["unit"]
        self.assertRegex(count["counter"], f"^core fixed counter {unit[-1]}$" if "fixed" in unit else rf"^{unit} counter \d$")
        wanted = fields(expected["fields"].replace("usr", "user").replace("os", "kernel"))
        for number, address in enumerate((0xe05, 0xe06)):
            if f"filter{number}" in wanted:
                self.assertIn(("cpu0", address, wanted.pop(f"filter{number}"), ALL), writes(planned))
        ignored = {"enable", "filter_state", *(["umask"] if "fixed" in unit else [])}
        self.assertEqual({name: value for name, value in fields(count["fields"]).items() if name not in ignored}, wanted)

    def test_every_expected_value_is_read_however_the_file_was_saved(self):
        with open(harness.SAMPLES / "expected-setup.tsv", newline="") as table:
            rows = list(csv.DictReader(table, delimiter="\t"))
        for name, model in SAMPLE_MODELS.items():
            expected = [row for row in rows if row["file"] == name]
            for how, save in self.SAVED.items():
                with self.subTest(name=name, how=how):
                    planned = follow(save((harness.SAMPLES / name).read_text()), model=model).json()
                    self.assertEqual(len(planned["counts"]), len(expected))
                    for row in expected:
                        self.check(planned, row)

    def test_text_around_a_recipe_is_named_and_not_taken_for_the_workload(self):
        text = (harness.SAMPLES / "script-genoa-df.sh").read_text()
        planned = follow("Try this:\n" + text + "Good luck\n", model="genoa").json()
        self.assertEqual(writes(planned), writes(follow(text, model="genoa").json()))
        self.assertEqual([note["text"].split(" is passed")[0] for note in planned["notes"] if note["code"] == "line-not-run"],
                         ["standard input:1: 'Try this:'", "standard input:18: 'Good luck'"])


class Language(harness.TestCase):
    def test_each_way_to_say_a_write_means_the_same(self):
        for recipe in [
            "wrmsr -p 2 0x186 0x4300c0", "wrmsr -p2 390 4391104", "wrmsr 0X186 0x4300C0 -p 0x2", "wrmsr --cpu=2 0606 020600300",
            "wrmsr --proc 2 -- 0x186 0x4300c0", "sudo -E /usr/sbin/wrmsr -p 2 '0x186' \"0x4300c0\" >/dev/null 2>&1  # it's on",
            "wrmsr -p 2 \\ \n  0x186 0x4300c0", "CPU=2; export R=186\nwrmsr -p $CPU 0x${R} 0x4300c0",
            'W="sudo wrmsr -p 2"\n$W 0x186 0x4300c0', "CPU=${1:-2}\nwrmsr -p \"$CPU\" 0x186 0x4300c0",
            "EN=$((1 << 22)); wrmsr -p 2 $((0x185 + 1)) $((EN | 3 * 65536 | $((0xff & ~0x3f))))",
            "put() { wrmsr -p 2 \"$@\"; }\nset_up()\n{\n put $1 0x4300c0\n}\nset_up 0x186",
            "set -euo pipefail\nmodprobe msr && wrmsr -p 2 0x186 0x4300c0 || exit 1\necho \"done at $(date)\"\nexit\nwrmsr 0x187 1",
            "taskset -c 1 wrmsr -p 2 0x186 0x4300c0",
        ]:
            with self.subTest(recipe):
                self.assertEqual(writes(follow(recipe).json()), [("cpu2", 0x186, 0x4300c0, ALL)])

    def test_all_cpus_and_several_values_are_written_in_order(self):
        self.assertEqual([write[::2] for write in writes(follow("wrmsr -a 0x186 1 2", model="skylake:cores=1").json())],
                         [("cpu0", 1), ("cpu0", 2), ("cpu1", 1), ("cpu1", 2)])

    def test_setpci_has_hexadecimal_numbers_widths_lists_and_masks(self):
        planned = follow("setpci -v -s3a:0a.2 d0+8.L=400304,10 0xF5.b=0:1 -s 0:3a:a.6 d8.w=304 a0.l=1 a4.l=2").json()
        self.assertEqual(writes(planned), [("0000:3a:0a.2", 0xd8, 0x400304, 0xffffffff), ("0000:3a:0a.2", 0xdc, 0x10, 0xffffffff),
                                           ("0000:3a:0a.2", 0xf5, 0, 1), ("0000:3a:0a.6", 0xd8, 0x304, 0xffff),
                                           ("0000:3a:0a.6", 0xa0, 0x200000001, ALL)])

    def test_read_change_write_is_a_masked_write_and_writing_back_is_left_to_the_undoing(self):
        planned = follow("old=`rdmsr 0x38f`\nwrmsr 0x38f $((0x$old & ~0xc | 1))\nsleep 1\nwrmsr 0x38f 0x$old").json()
        self.assertEqual(writes(planned), [("cpu0", 0x38f, 1, 0xd)])

    def test_an_exit_trap_is_followed_after_the_workload(self):
        planned = follow("trap 'wrmsr 0x186 0' EXIT\nwrmsr 0x186 0x4300c0\nnumactl -m 0 -C 1,3 ./app >log").json()
        self.assertEqual([(op["op"], op["line"]) for op in planned["ops"] if op["op"] in ("write", "wait")],
                         [("write", 2), ("wait", 3), ("write", 1)])
        self.assertIn("CPUs 1,3", next(op["meaning"] for op in planned["ops"] if op["op"] == "wait"))

    def test_what_cannot_be_followed_is_refused_with_its_line(self):
        for line, cause in [
            ("while :; do wrmsr 0x186 0; done", "'while' loops"), ("case $1 in a) :;; esac", "'case'"),
            ("if true; then wrmsr 0x186 0; fi", "depends on the condition"), ("./app &", "background"),
            ("(wrmsr 0x186 0)", "round brackets"), (". ./more.sh", "the shell's '.'"), ("cat <<END", "here-document"),
            ("echo 'oops", "not closed"), ("sleep 1; wrmsr 0x186 0; sleep 1; rdmsr 0xc1", "but so is"), ("sleep soon", "not a duration"),
            ("sh -c 'wrmsr 0x186 0'", "access registers"), ("$SUDO wrmsr 0x186 0", "access registers"),
            ("wrmrs 0x186 0", "write wrmsr"), ("echo wrmsr 0x186 0 | sh", "pipe anything into"),
            ("x=$(./app)", "use the output of"), ("wrmsr -p $CPU 0x186 0", "$CPU is not known"), ("wrmsr 0x186 4300c0", "put 0x before"),
            ("wrmsr 0x186 0x1ffffffffffffffff", "64-bit"), ("wrmsr 0x186", "given 1"), ("wrmsr -u 0x186 0", "no option '-u'"),
            ("wrmsr -p 99 0x186 0", "CPU 99"), ("rdmsr -f 3:9 0xc1", "range of bits"), ("wrmsr 0x186 $((1 / 0))", "by zero"),
            ("wrmsr 0x186 $(rdmsr 0x186)", "number base"), ("wrmsr 0x186 $(rdmsr -c 0x187)", "comes from"),
            ("wrmsr 0x186 $(($(rdmsr -c 0x186) + 1))", "not known"),
            ("a=$(rdmsr -c 0x186); wrmsr 0x186 1; wrmsr 0x186 $a; sleep 1", "before the workload"),
            ("setpci -s 3a:0a.2 d8=1", "no width"), ("setpci -s 3a:0a.2 d9.l=1", "unaligned"), ("setpci -s 3a:0a.2 d8.b=100", "fit"),
            ("setpci -s 3a:0a.2 COMMAND=0", "by name"), ("setpci -s 0a.2 d8.l=0", "any PCI device"), ("setpci -D -s 3a:0a.2 d8.l=0", "-D"),
            ("setpci -s 3a:0a.2 a0.l=0:ff", "some bits"), ("devmem 0x1002 32 0", "aligned"),
            ("wrmsr 0x1a4 0xf", "--allow-any-register"), ("setpci -s 3a:0a.2 4.w=0", "--allow-any-register"),
            ("devmem 0x1000 32 0", "--allow-any-register"), ("wrmsr 0xe8 0", "cannot be undone"),
            ("f() { f; }; f", "nested"), ("echo $((" + "(" * 99 + "1" + ")" * 99 + "))", "nested"),
            ("a=0123456789; " + "a=$a$a; " * 20, "limit"),
        ]:
            with self.subTest(line):
                message = follow(f"# first\nwrmsr 0x38f 0\n{line}\n", status=2).stderr
                self.assertIn("standard input:3: ", message)
                self.assertIn(cause, message)

    def test_a_recipe_without_registers_is_refused(self):
        self.assertIn("touches no register", follow("# wrmsr 0x186 0\nsleep 1\n", status=2).stderr)
        self.assertIn("where it is called", harness.unwrapped(follow("start() { wrmsr 0x186 0; }\n", status=2).stderr))

    def test_calls_that_multiply_meet_a_limit(self):
        recipe = "f0() { :; }\n" + "".join(f"f{n + 1}() {{ {f'f{n}; ' * 10}}}\n" for n in range(20)) + "f20"
        self.assertIn("limit", follow(recipe, status=2).stderr)


class Traps(harness.TestCase):
    def test_each_trap_is_named_with_its_line(self):
        enable = "wrmsr 0x38f 0xf"
        for model, code, line, recipe in [
            ("skylake", "no-global-enable", 3, ["wrmsr 0x186 0x4300c0", "sleep 1", "rdmsr 0xc1"]),
            ("skylake", "no-global-enable", 3, ["wrmsr 0x186 0x4300c0; wrmsr 0x38f 2", "sleep 1", "rdmsr 0xc1"]),
            ("genoa", "no-global-enable", 1, ["wrmsr 0xc0010200 0x4300c0"]),
            ("skylake", "interrupt-bit", 2, [enable, "wrmsr 0x186 0x5300c0"]),
            ("skylake", "interrupt-bit", 1, ["wrmsr 0x38d 0xb0"]),
            ("skylake", "reserved-bits", 2, [enable, "wrmsr 0x186 0x80004300c0"]),
            ("genoa", "reserved-bits", 1, ["wrmsr 0xc0010240 0x47fe1f"]),
            ("skylake", "no-mode", 2, [enable, "wrmsr 0x186 0x4000c0"]),
            ("skylake", "not-enabled", 3, [enable, "wrmsr 0x186 0x300c0", "rdmsr 0xc1"]),
            ("skylake", "not-programmed", 2, [enable, "rdmsr 0xc1"]),
            ("skylake", "wrong-counter", 2, [enable, "wrmsr 0x186 0x4301c0"]),
            ("skylake", "filter-not-set", 2, [enable, "wrmsr 0x186 0x4301b7"]),
            ("skylake", "octal-number", 1, ["wrmsr 0x38f 017"]),
            ("milan", "not-merged", 1, ["wrmsr 0xc0010200 0x430f03"]),
            ("milan", "selects-nothing", 1, ["wrmsr 0xc0010230 0x40ff04"]),
            ("skylake-sp", "selects-nothing", 2, ["wrmsr 0xe05 0", "wrmsr 0xe01 0x400334"]),
            ("skylake-sp", "frozen", 2, ["wrmsr 0xe00 0x100", "wrmsr 0xe01 0x400000"]),
            ("phenom-9650", "node-slot-shared", 1, ["wrmsr -a 0xc0010000 0x4307e0"]),
            ("icelake", "shares-not-reset", 2, ["wrmsr 0x38d 0x3000; wrmsr 0x38f 0x1000800000000", "rdmsr 0x329"]),
        ]:
            with self.subTest(code=code, recipe=recipe):
                notes = follow("\n".join(recipe), model=model).json()["notes"]
                self.assertIn((code, f"standard input:{line}"), [(note["code"], note["text"].split(": ")[0]) for note in notes])

    def test_a_sound_recipe_gets_no_warning(self):
        notes = follow((harness.SAMPLES / "script-genoa-df.sh").read_text(), model="genoa").json()["notes"]
        self.assertEqual([note for note in notes if note["level"] == "warning"], [])


class Running(harness.TestCase):
    def count(self, machine, recipe, *options, workload=("mark",), status=0):
        (machine.folder / "recipe.sh").write_text(recipe)
        return machine.count("--recipe", "recipe.sh", *options, workload=workload, status=status)

    def test_the_genoa_sample_writes_its_values_in_order_counts_and_is_undone(self):
        machine = self.machine("genoa")
        machine.simctl("poke cpu:0 0xc0010241 77", "poke cpu:0 0xc0010242 0x1f")
        machine.remember()
        counts = self.count(machine, (harness.SAMPLES / "script-genoa-df.sh").read_text(), workload=[
            "mark", "inject df:0 0x1f/0x7fe 100", "inject df:0 0x11f/0x7fe 20", "inject df:0 0x1f/0x7ff 3"])
        self.assertEqual([(row["name"], row["value"]) for row in counts], [
            ("local_processor_read_data_beats_cs0", "100"), ("local_processor_read_data_beats_cs4", "20"),
            ("local_processor_write_data_beats_cs0", "3")])
        self.assertEqual([(access.address & 0xff, access.value) for access in machine.log() if access.op != "R"][:10], [
            (0x41, 0), (0x43, 0), (0x45, 0), (0x40, 0x740fe1f), (0x42, 0x10740fe1f), (0x44, 0x740ff1f), (0, 0),
            (0x40, 0), (0x42, 0), (0x44, 0)])
        machine.assert_as_found()

    def test_the_skylake_sample_counts_and_what_its_resets_wiped_comes_back(self):
        machine = self.machine("skylake-sp")
        machine.simctl("poke cha:0.0 0xe0b 5", "poke cha:0.0 0xe04 0x37", "poke imc:0.0 0xb8 6", "poke imc:0.0 0xe4 0x1",
                       "poke cpu:2 0xc1 0x123456789abc")
        machine.remember()
        device = machine.msrstat("plan", "-e", "uncore_imc_0/event=4/", "--format", "csv", status=0).csv()[0]["device"]
        recipe = (harness.SAMPLES / "script-skylake-sp.sh").read_text().replace("3a:0a.2", device[5:])
        counts = self.count(machine, recipe, workload=[
            "inject cpu:self 0xd1/0x20 1", "inject cpu:2 0xa3/4,cmask=4 2", "inject cpu:2 0xc0 3", "inject cpu:2 0x3c 4",
            "inject cpu:2 0/3 5", "inject cha:0.0 0x34/3 6", "inject imc:0.0 4/3 7", "inject imc:0.0 4/0xc 8"])
        self.assertEqual([int(row["value"]) for row in counts], [1, 2, 3, 4, 5, 6, 7, 8])
        self.assertEqual(counts.value("UNC_M_CAS_COUNT.WR"), 8)
        machine.assert_as_found()

    def test_a_plans_script_counts_as_run_does(self):
        for model, spellings, workload in [
            ("icelake-sp:sockets=2", "UNC_M_CAS_COUNT.RD,slots,cpu/event=0,umask=0x80/",
             ["inject imc:all 4/0xf 10", "inject cpu:1 0/4 2550", "inject cpu:1 0/0x80 510"]),
            ("genoa:global=0", "r1f03,amd_umc/event=0xa,rdwrmask=1/", ["inject cpu:1 3/0x1f 1000000000000000", "inject umc:0 0xa/1 5"]),
            ("nehalem", "rc4", ["inject cpu:1 0xc4 9"]),
        ]:
            with self.subTest(model):
                machine = self.machine(model)
                script = machine.msrstat("plan", "-a", "-e", spellings, "--format", "sh", status=0).stdout
                direct = [int(row["value"]) for row in machine.count("-a", "-e", spellings, workload=workload)]
                by_recipe = [int(row["value"]) for row in self.count(machine, script, workload=workload)]
                self.assertNotIn(0, direct)
                self.assertEqual(sorted(value for value in by_recipe if value), sorted(direct))
                machine.assert_as_found()

    def test_one_event_on_two_counters_is_not_summed(self):
        counts = self.count(self.machine("milan"), "wrmsr -a 0xc0010200 0x4300c0\nwrmsr -a 0xc0010202 0x4300c0\n",
                            workload=["inject cpu:0-1 0xc0 5"])
        self.assertEqual([(row["name"], row["value"]) for row in counts], [("ex_ret_instr", "10"), ("ex_ret_instr#2", "10")])

    def test_a_counter_that_the_recipe_leaves_stopped_has_no_number(self):
        counts = self.count(self.machine("skylake"), "wrmsr 0x38f 1\nwrmsr 0x186 0x4300c4\nwrmsr 0x187 0x4300c5\nsleep 1\n"
                                                     "rdmsr 0xc1\nrdmsr 0xc2\n", workload=["inject cpu:0 0xc4 7"])
        self.assertEqual([row["value"] for row in counts], ["7", ""])
        self.assertIn("no-global-enable", counts[1]["notes"])

    def test_a_trap_is_said_once_with_its_line_and_marks_its_count(self):
        machine = self.machine("genoa")
        (machine.folder / "r.sh").write_text("wrmsr 0xc0010200 0x4300c0\n")
        printed = machine.msrstat("run", "--recipe", "r.sh", "--", "true", status=0).stderr
        self.assertEqual(printed.count("core counter 0 counts only while"), 1)
        self.assertIn("r.sh:1: core counter 0", printed)
        self.assertRegex(printed, r"ex_ret_instr +\[no-global-enable\]")

    def test_a_missing_global_enable_stops_the_run_where_it_matters(self):
        machine = self.machine("genoa:global=0")
        self.assertIn("0xc0000301", self.count(machine, "wrmsr 0xc0010200 0x4300c0\n", status=125).result.stderr)
        machine.assert_as_found()

    def test_others_are_disturbed_only_by_force_and_get_their_counters_back(self):
        for recipe in "wrmsr 0x38f 1\nwrmsr 0x186 0x4300c4", "wrmsr 0x38d 3", "wrmsr 0x30a 0; wrmsr 0x186 0x4300c4", \
                "wrmsr 0xe00 0x3; wrmsr 0xe02 0x400000", "wrmsr 0xe05 0; wrmsr 0xe02 0x400000", \
                "wrmsr 0x700 0x8000000000000000 0x2000000000000000; wrmsr 0xe12 0x400000":
            with self.subTest(recipe):
                machine = self.machine("skylake-sp:watchdog=on")
                machine.simctl("poke cha:0.0 0xe05 0x20000", "poke cha:0.0 0xe01 0x400334")
                machine.remember()
                self.assertRegex(self.count(machine, recipe, status=125).result.stderr, "recipe.sh:1: .* disturbs someone else")
                self.assertEqual(machine.writes(), [])
                self.assertIn("counter-borrowed", self.count(machine, recipe, "--force")[0]["notes"])
                machine.assert_as_found()

    def test_a_clash_with_another_core_of_the_node_or_the_other_thread_is_refused(self):
        for description, theirs, clashing, harmless in (
                ("phenom-9650", "cpu:1 0xc0010000 0x4307e0", "wrmsr 0xc0010000 0x4307e0", "wrmsr 0xc0010001 0x4307e0"),
                ("phenom-9650", "cpu:1 0xc0010000 0x4307e0", "wrmsr 0xc0010000 0x4307e0", "wrmsr 0xc0010000 0x4300c0"),
                ("haswell", "cpu:4 0x186 0x4300c4", "wrmsr 0x186 0x4301d1", "wrmsr 0x186 0x4300c5"),
                ("haswell", "cpu:4 0x186 0x4301d1", "wrmsr 0x186 0x4300c4", "wrmsr 0x187 0x4300c4"),
                ("westmere", "cpu:8 0x186 0x4301b7", "wrmsr 0x1a6 0x4001; wrmsr 0x187 0x4301b7",
                 "wrmsr 0x1a7 0x4001; wrmsr 0x187 0x4301bb")):
            with self.subTest(description, recipe=clashing):
                machine = self.machine(description)
                machine.simctl(f"poke {theirs}")
                refusal = self.count(machine, clashing, status=125).result.stderr
                self.assertRegex(refusal, f"recipe.sh:1: .* disturbs someone else.* CPU {theirs[4]}")
                self.assertEqual(machine.writes(), [])
                self.assertEqual(self.count(machine, harmless).status(), "ok")

    def test_a_socket_that_a_recipe_leaves_frozen_is_released(self):
        machine = self.machine("haswell-ep")
        self.count(machine, "wrmsr 0xe01 0x400000\nsleep 1\nwrmsr 0x700 0x80000000\nrdmsr 0xe08\n")
        machine.assert_as_found()

    def test_a_recipe_may_freeze_what_reads_as_zero_and_it_is_released(self):
        for model, control, select, counter, freeze, thaw in [
                ("haswell-ep", 0xe00, "0xe01 0x400042", 0xe08, 0x10100, 0x10000),
                ("haswell-ep", 0x700, "0xe01 0x400042", 0xe08, 1 << 31, 1 << 29),
                ("sapphirerapids", 0x2000, "0x2002 0x42", 0x2008, 1, 0)]:
            with self.subTest(model, control=control):
                machine = self.machine(f"{model}:freeze=hidden")
                counts = self.count(machine, f"wrmsr {control} {freeze}\nwrmsr {select}\nwrmsr {control} {thaw}\nsleep 1\n"
                                    f"wrmsr {control} {freeze}\nrdmsr {counter}\n", workload=["inject cha:0.0 0x42 5"])
                self.assertEqual([row["value"] for row in counts], ["5"])
                machine.assert_as_found()

    def test_a_recipe_that_keeps_clear_of_the_watchdog_runs_beside_it(self):
        machine = self.machine("skylake:watchdog=on")
        counts = self.count(machine, "wrmsr 0x38d 0xb3\nsleep 1\nrdmsr 0x309\n", workload=["inject cpu:0 0xc0 12"])
        self.assertEqual(counts.value("INST_RETIRED.ANY"), 12)

    def test_setpci_selects_by_id_on_the_machine_itself(self):
        machine = self.machine("sandybridge-ep:sockets=2")
        counts = self.count(machine, "setpci -d 8086:3cb0 d8.l=400304\nsleep 1\nsetpci -d 8086:3cb0 a0.l a4.l\n",
                            workload=["inject imc:all 4/3 21"])
        self.assertEqual(counts.value("UNC_M_CAS_COUNT.RD"), 42)
        machine.assert_as_found()

    def test_another_register_is_touched_only_when_allowed_and_is_put_back(self):
        machine = self.machine("milan")
        recipe = "wrmsr 0xc0010015 0\nwrmsr 0xc0010200 0x4300c0\nsleep 1\nrdmsr 0xc0010015\n"
        self.assertIn("--allow-any-register", self.count(machine, recipe, status=125).result.stderr)
        self.assertEqual(machine.writes(), [])
        self.count(machine, recipe, "--allow-any-register")
        self.assertEqual((machine.writes()[0].address, machine.writes()[0].value), (0xc0010015, 0))
        machine.assert_as_found()

    def test_no_line_of_a_recipe_is_ever_run(self):
        machine = self.machine("milan")
        recipe = "wrmsr 0xc0010200 0x4300c0\ntouch ran\n"
        self.assertIn("workload-line", machine.msrstat("run", "--recipe", "-", workload=["mark"], input=recipe, status=0).stderr)
        self.count(machine, "wrmsr 0xc0010200 0x4300c0\necho $(touch ran)\n", status=125)
        self.assertFalse((machine.folder / "ran").exists())
