"""Set-ups as people write them: loops, housekeeping, pasted text, other machines' recipes and lists of events."""

from tests.e2e import harness
from tests.e2e.test_recipe import ALL, follow, writes

SETUPS = harness.ROOT / "tests/e2e/data/setups"
BRANCHES = "wrmsr 0xc0010200 0x4300c2"


def plan(name, model, status=0):
    return follow((SETUPS / f"recipe-{name}").read_text(), model=model, status=status)


def outline(planned):
    """What is written and counted, in order, with "wait" where the workload runs."""
    return [op["op"] if op["op"] == "wait" else f"{op['op']} {op['device']} {op['address']}"
            for op in planned["ops"] if op["op"] in ("write", "wait", "count")]


def notes(planned, code):
    return [note["text"] for note in planned["notes"] if note["code"] == code]


def counts(planned, *columns):
    return [tuple(count[column] for column in columns) for count in planned["counts"]]


class Samples(harness.TestCase):
    def test_a_helper_above_the_first_write_is_not_the_workloads_place(self):
        self.assertEqual(outline(plan("helper-first.sh", "milan").json()), [
            "write cpu2 0xc0010200", "write cpu2 0xc0010202", "wait", "count cpu2 0xc0010201", "count cpu2 0xc0010203"])
        machine = self.machine("milan")
        counted = machine.count("--recipe", SETUPS / "recipe-helper-first.sh",
                                workload=["inject cpu:self 0xc2 70", "inject cpu:self 0xc3 5"])
        self.assertEqual([row["value"] for row in counted], ["70", "5"])
        machine.assert_as_found()

    def test_housekeeping_is_passed_over_with_a_note(self):
        planned = plan("housekeeping.sh", "skylake-sp").json()
        self.assertEqual(writes(planned), [("cpu1", 0x186, 0x4100c4, ALL), ("cpu1", 0x38f, 1, ALL)])
        self.assertEqual(outline(planned)[2:], ["wait", "count cpu1 0xc1"])
        self.assertRegex("\n".join(notes(planned, "housekeeping")), "--rdpmc.*\n.*lines 2, 3, 4, 6, 7")

    def test_loops_over_fixed_lists_are_written_out(self):
        self.assertEqual(counts(plan("loops.sh", "skylake-sp").json(), "name", "pmu", "scope"), [
            *(("UNC_M_CAS_COUNT.RD", f"uncore_imc_{box}", "socket0") for box in range(3)),
            *(("MEM_LOAD_RETIRED.L3_MISS", "cpu", f"cpu{cpu}") for cpu in range(2))])

    def test_fences_and_printed_values_are_not_commands(self):
        planned = plan("pasted-session.txt", "skylake-sp").json()
        self.assertEqual(writes(planned)[1], ("cpu0", 0x187, 0x41412e, ALL))
        self.assertEqual(outline(planned), ["write cpu0 0x38f", "write cpu0 0x187", "wait", "count cpu0 0xc2"])

    def test_setpci_selects_an_id_of_any_vendor(self):
        self.assertEqual(counts(plan("any-vendor.sh", "broadwell-ep:sockets=2").json(), "name", "counter", "scope"),
                         [("UNC_M_CAS_COUNT.WR", "imc2 counter 1", f"socket{socket}") for socket in range(2)])
        machine = self.machine("broadwell-ep:sockets=2")
        counted = machine.count("--recipe", SETUPS / "recipe-any-vendor.sh", workload=["inject imc:all 4/0xc 21"])
        self.assertEqual(counted.value("UNC_M_CAS_COUNT.WR"), 42)

    def test_a_missing_uncore_is_called_msrstats_gap(self):
        message = plan("client-uncore.sh", "skylake", status=2).stderr
        self.assertIn("msrstat lacks support for this CPU's uncore", message)
        self.assertNotIn("meant for", message)

    def test_a_code_that_no_event_has_is_warned_of(self):
        [warning] = notes(plan("mistyped-code.sh", "skylake").json(), "unknown-code")
        self.assertRegex(warning, "0x18, but no known event")
        self.assertEqual(notes(follow("wrmsr 0x186 0x430f08", model="skylake").json(), "unknown-code"), [])


class TheWorkloadsPlace(harness.TestCase):
    def test_it_is_where_the_counters_run(self):
        stop = "wrmsr 0xc0010200 0"
        for before, after in [
            (["./prepare", BRANCHES], []), (["sleep 2", BRANCHES], []), ([stop, "make", BRANCHES], []),
            (["rdmsr 0xc0010201", BRANCHES], ["rdmsr 0xc0010201"]), ([BRANCHES], [stop, "rdmsr 0xc0010201"]),
            ([BRANCHES], [stop, "rdmsr 0xc0010201", "python3 plot.py"]), ([BRANCHES], [stop, "python3 plot.py"]),
            ([BRANCHES, "rdmsr 0xc0010201", "wrmsr 0xc0010202 0x4300c3"], ["rdmsr 0xc0010203"]),
            (["make", BRANCHES, "make app", "./app"], [stop, "./report"]),
        ]:
            with self.subTest(before=before, after=after):
                planned = follow("\n".join(before + after), model="milan").json()
                steps = outline(planned)
                self.assertEqual(steps.index("wait"), sum(line.startswith("wrmsr") for line in before))
                self.assertIn("count cpu0 0xc0010201", steps)

    def test_a_command_that_is_passed_over_is_named(self):
        [warning] = notes(follow(f"./prepare\n{BRANCHES}\nsleep 1", model="milan").json(), "line-not-run")
        self.assertIn(":1: './prepare'", warning)

    def test_a_counter_that_is_started_after_it_is_warned_of(self):
        planned = follow(f"{BRANCHES}\n./app\nwrmsr 0xc0010202 0x4300c3", model="milan").json()
        self.assertIn(":3: core control 1", notes(planned, "started-too-late")[0])

    def test_a_run_that_counts_nothing_says_so(self):
        for recipe in "wrmsr 0xc0010200 0", "wrmsr 0xc0010200 0x300c2\nsleep 1\nrdmsr 0xc0010201":
            done = self.machine("milan").msrstat("run", "--recipe", "-", workload=["mark"], input=recipe)
            self.assertIn("standard input counts nothing", harness.unwrapped(done.stderr))


class Loops(harness.TestCase):
    def cpus(self, head, before=""):
        planned = follow(f"{before}\n{head}\ndo\n wrmsr -p $c 0x186 0\ndone", model="skylake:cores=2").json()
        return [int(write[0][3:]) for write in writes(planned)]

    def test_each_way_to_write_a_list_or_range_gives_the_shells_values(self):
        for head, before, expected in [
            ("for c in 3 0 '1'", "", [3, 0, 1]), ("for c in $L 3", "L='0 2'", [0, 2, 3]),
            ("for c in {0..3}", "", [0, 1, 2, 3]), ("for c in {3..0..2}", "", [3, 1]),
            ("for c in 0x{1,3}", "", [1, 3]),
            ("for c in `seq 2`", "", [1, 2]), ("for c in $(seq 0 2 $N)", "N=3", [0, 2]),
            ("for c in $(seq 3 -1 2) $(seq 1 0)", "", [3, 2]),
            ("for c in $(seq 0 $(($(nproc) - 1)))", "", [0, 1, 2, 3]),
            ("for c in `seq 1 $M`", "N=`grep -c ^processor /proc/cpuinfo`; M=`expr $N - 1`", [1, 2, 3]),
            ("for ((c = 0; c < 3; c++))", "", [0, 1, 2]), ("for (( c=1; c<=$N; c+=2 ))", "N=3", [1, 3]),
            ("for ((c=2;c>=0;--c))", "", [2, 1, 0]), ('for c in "${A[@]}"', "A=(2 # first\n {0..1})", [2, 0, 1]),
            ("for c in ${!A[@]} ${#A[@]} ${A[1]}", "A=(9 3)", [0, 1, 2, 3]),
            ("for c in ${A[@]}", "A=(0 1); A=2", [2, 1]),
        ]:
            with self.subTest(head):
                self.assertEqual(self.cpus(head, before), expected)

    def test_loops_nest(self):
        planned = follow("E=(0xc4 0xc5)\nfor c in 0 1; do for i in 0 1; do\n"
                         "wrmsr -p $c $((0x186 + i)) $((0x430000 | ${E[$i]})); done; done").json()
        self.assertEqual([write[:3] for write in writes(planned)], [
            ("cpu0", 0x186, 0x4300c4), ("cpu0", 0x187, 0x4300c5), ("cpu1", 0x186, 0x4300c4), ("cpu1", 0x187, 0x4300c5)])

    def test_what_is_not_fixed_or_is_past_the_limit_is_refused(self):
        for loop, cause in [
            ("for c in $(cat cpus)", "the loop on line 1"), ("for c in /dev/cpu/*", "the loop on line 1"),
            ("for c in {0..$N}", "the loop on line 1"), ("for ((c = 0; c < $1; c++))", "the loop on line 1"),
            ("for c", "form of loop"), ("for ((;;))", "form of loop"), ("for c in {0..99999999}", "65536 rounds"),
            ("for c in $(seq 99999999)", "65536 rounds"), ("for ((c = 0; c < 1; c += 0))", "65536 rounds"),
        ]:
            with self.subTest(loop):
                self.assertIn(cause, follow(f"{loop}; do wrmsr 0x186 0; done", status=2).stderr)
        self.assertIn("not closed", follow("for c in 0; do wrmsr 0x186 0", status=2).stderr)
        self.assertIn("'break'", follow("for c in 0 1; do wrmsr 0x186 0; break; done", status=2).stderr)
        self.assertIn("one measurement", follow("for e in 0x4300c4 0x4300c5; do wrmsr 0x186 $e; sleep 1; rdmsr 0xc1; "
                                                "done", status=2).stderr)


class Housekeeping(harness.TestCase):
    def test_it_changes_nothing_in_the_plan(self):
        for line in [
            "[ $EUID -eq 0 ] || { echo 'not root' >&2; exit 1; }", '[[ $UID != 0 && -z "$X" ]] && exec sudo "$0" "$@"',
            "if (( EUID != 0 )); then exit; fi", "command -v wrmsr >/dev/null || apt install msr-tools",
            "die() { echo $1; exit 2; }; test -e /dev/cpu/0/msr || die 'no msr'", "sudo -i",
            "if ! lsmod | grep -q msr; then modprobe msr; sleep 1; elif true; then :; else exit 1; fi",
            "echo 0 | sudo tee /proc/sys/kernel/nmi_watchdog", "sysctl -w kernel.perf_event_paranoid=-1",
        ]:
            with self.subTest(line):
                planned = follow(f"{line}\n{BRANCHES}\nsleep 1\nrdmsr 0xc0010201 | tee -a log", model="milan").json()
                self.assertEqual(outline(planned), ["write cpu0 0xc0010200", "wait", "count cpu0 0xc0010201"])
                self.assertTrue(notes(planned, "housekeeping"))
                self.assertEqual(notes(planned, "setting-not-made"), [])

    def test_another_setting_is_not_made_and_that_is_a_warning(self):
        planned = follow(f"echo 1 >/sys/devices/system/cpu/intel_pstate/no_turbo\n{BRANCHES}", model="milan").json()
        self.assertIn("no_turbo", notes(planned, "setting-not-made")[0])

    def test_nothing_that_decides_a_write_is_passed_over(self):
        for lines, cause in [
            ("if [ $1 ]; then for r in 186; do wrmsr 0x$r 0; done; fi", "condition"),
            ("[ -n $1 ] && wrmsr 0x186 0", "condition"), ("grep -q Intel /proc/cpuinfo || wrmsr 0x186 0", "condition"),
            ("C=0; if [ $1 ]; then C=1; fi; wrmsr -p $C 0x186 0", "$C is not known"),
            ("wrmsr 0x186 1; [ $1 ] && exit; wrmsr 0x186 0", "condition"), ("V=1; V+=0; wrmsr 0x186 $V", "V+=0"),
            ("V=1; printf -v V 0x%x 196; wrmsr 0x186 $V", "'printf -v' is not supported"),
            ("command wrmsr 0x186 0; wrmsr 0x38f 1", "access registers"),
            ("write_msr 0x186 0x4300c0; wrmsr 0x38f 1", "access registers"),
            ("printf 1 >/dev/cpu/0/msr; wrmsr 0x38f 1", "access registers"),
        ]:
            with self.subTest(lines):
                self.assertIn(cause, follow(lines, status=2).stderr)


class PastedText(harness.TestCase):
    def test_prompts_output_colours_and_prose_are_passed_over(self):
        session = f"@{BRANCHES}\n@./app\nIt's done (3 s)\n@rdmsr 0xc0010201\n1b3e70\n"
        for text in [
            *(session.replace("@", prompt) for prompt in (
                "$ ", "# ", "% ", "root@node1:~/a# ", "[ann@node1 my tests]$ ",
                "\x1b]0;title\a\x1b[01;32mann@node1\x1b[00m:~$ ")),
            f"Here's how:\n```sh\n{BRANCHES}\n```\nRun it (twice), and:\n~~~\nrdmsr 0xc0010201\n~~~\nThat's all",
            f"$ for c in 0; do\n> {BRANCHES}\n> done\n$ rdmsr \\\n  0xc0010201\n0x12\n",
        ]:
            with self.subTest(text):
                self.assertEqual(outline(follow(text, model="milan").json()),
                                 ["write cpu0 0xc0010200", "wait", "count cpu0 0xc0010201"])

    def test_a_line_that_was_commented_out_stays_a_comment(self):
        self.assertEqual(len(writes(follow(f"# wrmsr 0xc0010202 1\n{BRANCHES}", model="milan").json())), 1)


class Labels(harness.TestCase):
    def test_a_comment_beside_a_write_labels_its_count(self):
        recipe = ("put() { wrmsr $1 $2; }\n# above\nwrmsr 0xc0010200 0 # off\n"
                  f"{BRANCHES} # all branches\nput 0xc0010202 0x4300c3; ## missed\nwrmsr 0xc0010204 0x4300c0\n")
        self.assertEqual(counts(follow(recipe, model="milan").json(), "name", "label"),
                         [("ex_ret_brn", "all branches"), ("ex_ret_brn_misp", "missed"), ("ex_ret_instr", None)])
        done = self.machine("milan").msrstat("run", "--recipe", "-", workload=["mark"], input=recipe, status=0)
        self.assertRegex(done.stderr, "ex_ret_brn .*all branches|ex_ret_brn: all branches")

    def test_a_plans_own_script_has_no_labels(self):
        script = harness.msrstat("plan", "--model", "skylake-sp", "-C", "0", "-e", "cycles,r20d1,UNC_M_CAS_COUNT.RD",
                                 "--format", "sh", status=0).stdout
        self.assertEqual(set(counts(follow(script).json(), "label")), {(None,)})


class OtherMachines(harness.TestCase):
    def test_more_boxes_are_named_and_left_out_when_it_is_fitted(self):
        recipe = "for box in {0..27}; do wrmsr $((0xe01 + 16 * box)) 0x400000; done"
        self.assertRegex(follow(recipe, model="skylake-sp:cores=18", status=2).stderr, "more boxes.* cha18\n.*--fit")
        planned = follow(recipe, "--fit", model="skylake-sp:cores=18").json()
        self.assertEqual(counts(planned, "pmu"), [(f"uncore_cha_{box}",) for box in range(18)])
        self.assertEqual(len(notes(planned, "recipe-fitted")), 10)

    def test_more_cpus_likewise(self):
        recipe = "for c in {0..63}; do wrmsr -p $c 0x186 0x4300c4; done"
        self.assertIn("--fit", follow(recipe, model="skylake:cores=2", status=2).stderr)
        planned = follow(recipe, "--fit", model="skylake:cores=2").json()
        self.assertEqual(len(planned["counts"]), 4)
        self.assertIn("CPUs 4-63", notes(planned, "recipe-fitted")[0])

    def test_other_buses_are_named_and_mapped_in_order(self):
        recipe = "".join(f"setpci -s {bus}:0a.2 d8.l={control}\n"
                         for bus, control in (("02", "400c04"), ("01", "400304"), ("03", "400101")))
        machine = self.machine("skylake-sp:sockets=2")
        (machine.folder / "recipe.sh").write_text(recipe)
        refusal = machine.count("--recipe", "recipe.sh", workload=["mark"], status=125).result.stderr
        self.assertRegex(refusal, "other bus numbers.* imc0, which is at .*\n.*--fit")
        self.assertEqual(machine.writes(), [])
        counted = machine.count("--recipe", "recipe.sh", "--fit", workload=[
            "inject imc:0.0 4/3 7", "inject imc:1.0 4/0xc 8", "inject imc:1.0 4/3 100", "inject imc:0.0 4/0xc 100"])
        self.assertEqual({row["name"]: row["value"] for row in counted},
                         {"UNC_M_CAS_COUNT.RD": "7", "UNC_M_CAS_COUNT.WR": "8"})
        machine.assert_as_found()

    def test_a_register_of_no_box_is_not_fitted_away(self):
        self.assertIn("--allow-any-register", follow("wrmsr 0x186 0\nwrmsr 0x1a4 0xf", "--fit", status=2).stderr)


class WithEvents(harness.TestCase):
    def count(self, machine, recipe, *options, **more):
        (machine.folder / "recipe.sh").write_text(recipe)
        return machine.count("--recipe", "recipe.sh", *options, **more)

    def test_a_group_is_counted_on_the_recipes_cpus_around_its_counters(self):
        for model, recipe in [
            ("milan", "for c in 0 2 4 a; do wrmsr -p 2 0xc001020$c 0x4300c4; done"),
            ("skylake", "wrmsr -p 2 0x38f 8; wrmsr -p 2 0x38d 0; wrmsr -p 2 0x189 0x4300c4"),
            ("skylake", "wrmsr -p 2 0x38d 0x22; wrmsr -p 2 0x189 0x4300c4; wrmsr -p 2 0x38f 0x300000008"),
        ]:
            with self.subTest(model=model, recipe=recipe):
                machine = self.machine(model)
                counted = self.count(machine, recipe, "-g", "ipc", "--force", "-r", "2", workload=[
                    "inject cpu:self 0xc4 9", "inject cpu:2 0xc0 300", "inject cpu:1 0xc0 5000",
                    f"inject cpu:2 {'0x76' if model == 'milan' else '0x3c'} 200"])
                self.assertEqual([counted.value("ipc", repeat=repeat) for repeat in (1, 2)], [1.5, 1.5])
                self.assertIn("9", {row["value"] for row in counted})
                self.assertEqual({row["status"] for row in counted.rows(repeat=2) if row["pmu"]}, {"ok"})
                machine.assert_as_found()

    def test_memory_bandwidth_is_counted_on_both_sockets_beside_it(self):
        machine = self.machine("skylake-sp:sockets=2,clock=manual")
        counted = self.count(machine, "wrmsr 0x186 0x4300c4; wrmsr 0x38f 1", "-g", "mem", workload=[
            "inject cpu:0 0xc4 9", "inject imc:0.0 4/3 1000", "inject imc:1.0 4/3 3000", "advance 1s"])
        self.assertEqual(counted.value("BR_INST_RETIRED.ALL_BRANCHES"), 9)
        self.assertEqual(counted.value("UNC_M_CAS_COUNT.RD"), 1000)
        self.assertAlmostEqual(counted.value("mem_bandwidth_elsewhere"), 3000 * 64 / 1e9)
        machine.assert_as_found()

    def test_a_recipe_may_only_change_a_setting(self):
        machine = self.machine("milan")
        counted = self.count(machine, "wrmsr -p 1 0xc0010015 0", "--allow-any-register", "-C", "1", "-e", "r00c0",
                             workload=["inject cpu:self 0xc0 4"])
        self.assertEqual(counted.value("r00c0"), 4)
        self.assertNotIn("counts-nothing", counted.codes("r00c0"))
        machine.assert_as_found()

    def test_the_recipes_filter_and_second_register_are_left_alone(self):
        offcore = "wrmsr 0x1a6 0x10001; wrmsr 0x186 0x4301b7; wrmsr 0x38f 1"
        planned = follow(offcore, "-e", "cpu/event=0xb7,umask=1,offcore_rsp=0x10002/").json()
        self.assertEqual([write[1:3] for write in writes(planned) if write[1] in (0x1a6, 0x1a7)],
                         [(0x1a6, 0x10001), (0x1a7, 0x10002)])
        refusal = follow("wrmsr 0xe05 0x20000; wrmsr 0xe01 0x400334", "--force", "-e",
                         "uncore_cha/event=0x34,umask=3,filter_state=0xf0/", status=2)
        self.assertIn("beside the counters that standard input uses", refusal.stderr)

    def test_they_can_be_started_together(self):
        machine = self.machine("milan")
        machine.msrstat("start", "--recipe", "-", "-e", "r00c0", input=BRANCHES, status=0)
        machine.simctl("inject cpu:0 0xc0 4", "inject cpu:0 0xc2 3")
        stopped = machine.msrstat("stop", "--format", "csv", status=0).csv()
        self.assertEqual({row["name"]: row["value"] for row in stopped}, {"r00c0": "4", "ex_ret_brn": "3"})
        machine.assert_as_found()


class Brief(harness.TestCase):
    def test_it_has_a_line_for_each_counter(self):
        recipe = (SETUPS / "recipe-loops.sh").read_text().replace("0x4320d1", "0x4320d1 # to DRAM")
        text = harness.msrstat("plan", "--model", "skylake-sp", "--recipe", "-", "--format", "brief", input=recipe,
                               status=0).stdout
        self.assertEqual([" ".join(line.split()) for line in text.split("\n\n")[1].splitlines()], [
            "where counter control event label", "imc 0-2 of socket 0 counter 0 0x400304 UNC_M_CAS_COUNT.RD",
            "cpu 0-1 counter 0 0x4320d1 MEM_LOAD_RETIRED.L3_MISS to DRAM"])

    def test_a_second_offcore_event_is_shown_with_the_code_that_is_written(self):
        plan = ["plan", "--model", "broadwell", "-C", "0", "-e", "cpu/event=0xb7,umask=1,offcore_rsp=0x10001/",
                "-e", "cpu/event=0xb7,umask=1,offcore_rsp=0x10002/", "--format"]
        brief = harness.msrstat(*plan, "brief", status=0).stdout
        self.assertCountEqual([word for word in brief.split() if word.startswith("0x43")], ["0x4301b7", "0x4301bb"])
        listed = harness.msrstat(*plan, "json", status=0).json()
        self.assertCountEqual([count["control"] for count in listed["counts"]], ["0x4301b7", "0x4301bb"])


class EventLists(harness.TestCase):
    def listed(self, text, model="skylake-sp", status=0):
        return harness.msrstat("plan", "--model", model, "-C", "0", "--event-list", "-", "--format", "json", "--passes",
                               input=text, status=status)

    def named(self, text, model="skylake-sp"):
        return {name: (int(control, 16), int(extra, 16))
                for name, control, extra in counts(self.listed(text, model).json(), "name", "control", "extra")}

    def test_one_a_line_with_comments(self):
        self.assertEqual(list(self.named((SETUPS / "event-list.txt").read_text(), "sapphirerapids"))[:3],
                         ["L3_MISSED", "instructions", "BR_MISP_RETIRED.ALL_BRANCHES"])

    def test_pcm_raws(self):
        found = self.named("# group 1\nUNC_M_CAS_COUNT.RD,\ncore/config=0x4320d1,name=FAR\n;\n"
                           "imc/config=0x400c04,name=WR/;\nMSR_EVENT:msr=0x611:type=FREERUN:scope=package\n")
        self.assertIn("MSR_EVENT:msr=0x611:type=FREERUN:scope=package", found)
        self.assertEqual([found[name][0] for name in ("UNC_M_CAS_COUNT.RD", "FAR", "WR")],
                         [0x400304, 0x4320d1, 0x400c04])

    def test_nanobenchs_give_the_values_that_it_writes(self):
        found = self.named("# comment\n\nD1.20 far loads\n0E.01.CMSK=10.INV.EDG.AnyT STALLS\n48.01.CTR=2\n"
                           "\x1b[32mB7.01.MSR_RSP0=0x10001.TakenAlone ANY\nmsr_611 PKG\n")
        self.assertEqual([found[name] for name in ("far loads", "STALLS", "48.01.CTR=2", "ANY")],
                         [(0x4320d1, 0), (0xae7010e, 0), (0x430148, 0), (0x4301b7, 0x10001)])
        self.assertIn("PKG", found)
        self.assertEqual(self.named("1C1.00 FUSED\n", "rome")["FUSED"], (0x1004300c1, 0))

    def test_a_bad_list_is_refused(self):
        for text, cause in [("# nothing\n;\n", "lists no event"), ("C0.00\nC0.00.EDGE X\n", ":2: 'EDGE'"),
                            ("C0.00.CMSK=x", "not a number"), ("msr_700=0x1.msr_e01=0x2 msr_706 X", "--recipe"),
                            ("cycles\nNO_SUCH\n", "NO_SUCH"), ("cycles\n" * 5000, "limit")]:
            with self.subTest(text[:40]):
                self.assertIn(cause, self.listed(text, status=2).stderr)
