"""`run --cross-check` and `run --like` with the real perf and Linux's drivers, on the model. Each vendor boots once."""

import re
import shlex

from tests.e2e import harness
from tests.guest import on_model

CHECK = "msrstat run --cross-check --tolerance 0 -o counts.csv"


def step(options, *traffic):
    """Prints how often the workload ran. Its Nth run retires N thousand instructions, so two runs never agree."""
    injections = "".join(f" inject {each}" for each in ["cpu:1 0xc0 $(($(wc -l <runs) * 1000))", *traffic])
    workload = shlex.quote(f"echo >>runs; simctl{injections}")
    return f": >runs; {CHECK} {options} -- sh -c {workload}; status=$?; wc -l <runs; exit $status"


def recipe(control, counter):
    return f"wrmsr -p 1 {counter:#x} 0\nwrmsr -p 1 {control:#x} 0x4300c0\ntaskset -c 1 ./app\nrdmsr -p 1 {counter:#x}\n"


class Booted:
    """The NMI watchdog is on."""

    @classmethod
    def setUpClass(cls):
        cls.model = on_model.Machine(f"{cls.name}:cores=2,threads=1")
        cls.addClassCleanup(cls.model.close)
        steps = {"group": step("-C 0,1 -r 2 -g ipc", f"cpu:0 {cls.cycles} 700"),
                 "wrong": step("-C 1 -e instructions,cpu/event=0x24,umask=0x3/ --perf-event instructions,r2403"),
                 "recipe": step("--recipe highest.sh")}
        cls.steps = cls.model.boot({**steps, **cls.script()}, files={"highest.sh": recipe(*cls.highest)})

    def printed(self, name, status=0, runs=1):
        result = self.steps[name].expect(status)
        self.assertEqual(result.stdout.split(), [str(runs)], result)
        return re.sub(r"\s+", " ", result.stderr)

    def assert_agreed(self, printed, *values):
        for value in values:
            self.assertRegex(printed, rf" {value} \S+ {value} (J )?1\.0000 agree")

    def test_a_group_agrees_exactly_over_repeats_that_differ(self):
        printed = self.printed("group", runs=2)
        self.assert_agreed(printed, "1,500", 700)
        self.assertIn("perf programmed 2 events just as msrstat does", printed)

    def test_a_string_with_event_and_umask_exchanged_has_its_bits_named(self):
        printed = self.printed("wrong", status=1)
        self.assert_agreed(printed, "1,000")
        self.assertIn("r2403 0 other-event other-bits", printed)
        self.assertIn("event is 0x3 and not 0x24 (bits 0-2,5), umask is 0x24 and not 0x3 (bits 8-10,13)", printed)

    def test_a_recipe_on_the_highest_counter_needs_one_run(self):
        self.assert_agreed(self.printed("recipe"), "1,000")


class Genoa(Booted, harness.TestCase):
    name, cycles, highest = "genoa", 0x76, (0xC001020A, 0xC001020B)
    FABRIC = "amd_df/event=0x11f,umask=0x7fe/"

    @classmethod
    def script(cls):
        return {
            "units": step(f"-C 0,1 -e {cls.FABRIC},amd_umc/event=0xa/,amd_l3/event=4,umask=0xff/,power/energy-pkg/",
                          "df:0 0x11f/0x7fe 33", "umc:0 0xa 2", "l3:0 4/0xff 44", "cpu:0 joules=0xc001029b 5"),
            "pasted": step(f"-C 1 -e {cls.FABRIC} --perf-event amd_df/r7fe11f/"),
            "too many": step("-C 1 -e rc0,rc2,rc3"),
            "caller": f"SUDO_UID=7 SUDO_GID=7 {CHECK} --as-caller --pin-threads -C 1 -e instructions -- id -u",
            "refused": step("-C 1 -e instructions --perf-event no_such_event"),
            "like": "perf stat -x, -A -C 1 -o perf.csv -e page-faults,instructions:u simctl inject cpu:1 0xc0 5000\n"
                    "msrstat run --like perf.csv --tolerance 100 --format csv -o - -- "
                    "simctl inject cpu:0-1 0xc0 5000 inject cpu:1 0xc0,mode=kernel 9",
        }

    def test_shared_units_and_energy_agree_from_several_cpus(self):
        self.assert_agreed(self.printed("units"), 33, 24, 44, r"5\.00")

    def test_a_pasted_fabric_code_is_seen_to_lose_its_high_bits(self):
        self.assertIn("event is 0x1f and not 0x11f (bit 32)", self.printed("pasted", status=1))

    def test_three_events_twice_do_not_fit_beside_the_watchdog(self):
        printed = self.printed("too many", status=1, runs=2)
        self.assertIn("rc0 1,000 cpu/event=0xc0/ 2,000 2.0000 differ", printed)
        self.assertIn("[two-runs]", printed)

    def test_the_command_runs_once_and_as_the_caller(self):
        self.assertEqual(self.steps["caller"].expect(0).stdout, "7\n")

    def test_what_perf_refuses_is_reported_before_the_command_runs(self):
        self.assertRegex(self.printed("refused", status=125, runs=0), "perf stat ended early, saying: .*no_such_event")

    def test_like_counts_what_perf_counted(self):
        result = self.steps["like"].expect(0)
        self.assertEqual([(row["name"], row["value"]) for row in result.csv()], [("instructions:u", "5000")])
        self.assertIn("as software events: page-faults", result.stderr)


class SapphireRapids(Booted, harness.TestCase):
    name, cycles, highest = "sapphirerapids", 0x3C, (0x18D, 0xC8)
    OFFCORE = "cpu/event=0x2a,umask=0x1,offcore_rsp=0x10001/"

    @classmethod
    def script(cls):
        shares = (f"cpu:1 0/{0x80 + index:#x} {slots}" for index, slots in enumerate([10000, 5000, 5500, 5000]))
        return {
            "units": step(f"-C 0,1 -e uncore_imc/event=5,umask=0xcf/,uncore_cha/event=0x42/,{cls.OFFCORE}",
                          "imc:0.3 5/0xcf 33", "cha:0 0x42 22", "cpu:1 0x2a/1,extra=0x10001 40"),
            "wrong offcore": step(f"-C 1 -e {cls.OFFCORE} --perf-event {cls.OFFCORE.replace('0x10001', '0x10002')}"),
            "fixed": step("-C 1 -e INST_RETIRED.ANY"),
            "topdown": step("-C 1 -e slots,topdown-retiring,topdown-fe-bound", "cpu:1 0/4 25500", *shares),
        }

    def test_boxes_and_a_shared_second_register_agree(self):
        self.assert_agreed(self.printed("units"), 33, 44, 40)

    def test_a_wrong_second_register_has_its_bits_named(self):
        self.assertIn("offcore_rsp is 0x10002 and not 0x10001 (bits 0-1)", self.printed("wrong offcore", 1, runs=2))

    def test_a_fixed_counter_gets_two_runs_and_is_the_same_event(self):
        printed = self.printed("fixed", status=1, runs=2)
        self.assertIn("both need fixed counter 0", printed)
        self.assertIn("perf programmed 1 event just as msrstat does", printed)

    def test_perf_gets_the_shares_in_a_group_with_their_slots(self):
        self.assert_agreed(self.printed("topdown", runs=2), "25,500", "10,000", "5,500")
