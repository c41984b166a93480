"""Endless input, deep nesting and huge products in small files are refused, at the limits that the manual states."""

import json
import subprocess

from tests.e2e import harness, stored_results
from tests.e2e.stored_results import count, event, result

PLAN = ["plan", "--model", "genoa:cores=1"]
RECIPE, GROUP, EVENTS = [*PLAN, "--recipe"], [*PLAN, "-C0", "-g"], [*PLAN, "--events-json"]
MACHINE, REPORT = ["plan", "--machine"], ["report"]
HEADER = "host,rank,repeat,pass,time,region,scope,pmu,name,value,unit,seconds,status,notes"
MIB = 1 << 20


class Limits(stored_results.TestCase):
    def assert_refused(self, arguments, words, **options):
        self.assertIn(words, harness.msrstat(*arguments, status=2, **options).stderr)

    def assert_endless_refused(self, command, start, line, words):
        feed = ["sh", "-c", 'echo "$0"; exec yes "$1"', start, line]
        with self.subTest(start=start, line=line[:40]), subprocess.Popen(feed, stdout=subprocess.PIPE) as source:
            self.assert_refused([*command, "/dev/stdin"], words, stdin=source.stdout)

    def test_no_reader_goes_on_with_endless_zeros(self):
        for command in (RECIPE, GROUP, EVENTS, MACHINE, REPORT):
            with self.subTest(command):
                self.assert_refused([*command, "/dev/zero"], "binary")

    def test_a_file_beyond_its_size_is_refused_unread(self):
        path = self.save("")
        for command, size in ((RECIPE, 16 * MIB), (GROUP, MIB), (EVENTS, 64 * MIB), (MACHINE, 64 * MIB),
                              (REPORT, MIB * MIB)):
            with self.subTest(command), open(path, "wb") as sparse:
                sparse.truncate(size + 1)
                self.assert_refused([*command, path], f"limit of {size} bytes")

    def test_a_snapshot_beyond_its_size_is_refused_unread(self):
        machine = self.machine("genoa")
        machine.msrstat("start", "-C", "2", "-e", "instructions", status=0)
        with open(machine.folder / "huge", "wb") as sparse:
            sparse.truncate(64 * MIB + 1)
        self.assertIn(f"limit of {64 * MIB} bytes", machine.msrstat("read", "--since", "huge", status=2).stderr)

    def test_endless_lines_that_say_nothing_are_refused(self):
        self.assert_endless_refused(RECIPE, "", "#" * 1000, f"limit of {16 * MIB} bytes")
        self.assert_endless_refused(GROUP, "", "#" * 1000, f"limit of {MIB} bytes")
        self.assert_endless_refused(REPORT, HEADER, "", "more lines than the limit of 1000000")
        self.assert_endless_refused(REPORT, "{", "", f"more blanks in a row than the limit of {MIB}")
        self.assert_endless_refused(REPORT, '{"values": [', "1,", "expected an object")

    def test_a_row_that_is_repeated_without_end_is_refused_at_once(self):
        self.assert_endless_refused(REPORT, HEADER, "n,,1,1,,,total,cpu,a,1,,1,ok,", ":3: two rows give 'a'")

    def test_other_tools_output_that_is_repeated_without_end_is_refused(self):
        self.assert_endless_refused(REPORT, "", "5,,cycles,100,100.00,,", "more runs than the limit of 100000")
        self.assert_endless_refused(REPORT, "5,,cycles,100,100.00,,", "", "more lines than the limit of 1000000")
        self.assert_endless_refused(REPORT, "", "Performance counter stats for 'a':\n  5  cycles",
                                    "more runs than the limit of 100000")
        self.assert_endless_refused(REPORT, "Event,Counter,HWThread 0,HWThread 1", "A,PMC0,5,6", "more than 16384 events")

    def test_json_of_countless_small_values_is_refused_before_they_take_memory(self):
        path = self.save("[" + "{}," * MIB + "{}]")
        for command in (EVENTS, MACHINE):
            self.assert_refused([*command, path], "more values than the limit of 2097152")
        self.assert_endless_refused(REPORT, '{"events": [', "{}," * 1000, "more values than the limit of 16777216")

    def test_a_result_has_at_most_1024_members(self):
        plain = result(["a"], [count(0, 5)])
        full = {**plain, **{f"unknown{i}": i for i in range(1024 - len(plain))}}
        self.assertEqual(self.rows(full).value("a"), 5)
        self.assertIn("more members than the limit of 1024", self.report({**full, "more": 0}, status=2).stderr)

    def test_json_nested_too_deeply_is_refused(self):
        path = self.save('{"a":' + "[" * 2048 + "]" * 2048 + "}")
        for command in (EVENTS, MACHINE):
            self.assert_refused([*command, path], "depth")
        self.assert_refused([*REPORT, self.save('{"a":' + "[" * 2049 + "]" * 2049 + "}")], "depth")

    def test_a_small_result_that_would_give_millions_of_values_is_refused(self):
        metrics = [dict(name=f"m{i}", unit="", expression="a", operands=[0], postfix="$0") for i in range(1100)]
        by_cpu = result(["a"], [count(0, 1, cpu=i) for i in range(1000)], metrics=metrics)
        by_repeat = result([event(f"e{i}", perf="r1") for i in range(1100)],
                           [count(0, 1, repeat=i) for i in range(1000)])
        for content in (by_cpu, by_repeat):
            self.assertIn("more values than the limit of 1000000", self.report(content, status=2).stderr)
        self.assertEqual(self.rows(dict(by_cpu, metrics=metrics[:100])).value("m99"), 1000)

    def test_huge_numbers_in_a_small_result_cost_nothing(self):
        self.assertEqual(self.rows(result(["a"], [count(0, 5, cpu=2**31, repeat=4 * 10**9)]))[0]["value"], "5")

    def test_a_long_expression_may_be_named_again_and_again_but_a_group_has_a_limit(self):
        line = "let a = " + "+".join(["1"] * 8000) + "+cycles\n"  # 16,001 terms
        harness.msrstat(*GROUP, self.save(line * 16 + "event $a\n" * 6000), status=0)
        self.assert_refused([*GROUP, self.save(line * 18)], "262144 terms in all")
        self.assert_refused([*GROUP, self.save(line + "event $a\n" * 16384)], "limit of 16384 expressions")
        self.assert_refused([*GROUP, self.save(line.replace("1+", "time+", 2000).replace("1+", "")
                                               + "".join(f"metric m{n} = $a\n" for n in range(600)))],
                            "together exceed the limit of 2097152 steps")

    def test_a_list_of_cpus_has_at_most_256_parts(self):
        harness.msrstat(*PLAN, "-C", "@".join(["S0:0"] * 256), status=0)
        self.assert_refused([*PLAN, "-C", "@".join(["S0:0"] * 257)], "more parts than the limit of 256")

    def test_a_request_has_at_most_4096_events(self):
        events = ",".join(f"r{umask:x}{code:02x}" for umask in range(33) for code in range(0x40, 0xc0))
        self.assert_refused([*PLAN, "-C0", "-e", events], "more than 4096 events")

    def test_explain_goes_on_after_many_misspellings(self):
        done = harness.msrstat("explain", "--model", "genoa", "--format", "json", "cylces,zz1,zz2,instructions", status=2)
        self.assertEqual(json.loads(done.stdout)["name"], "instructions")
        self.assertRegex(done.stderr, r"(?s)cylces.*zz1.*zz2.*did you mean cycles")
