"""A stored result, read back, says what the run said."""

import signal

from tests.e2e import harness

NINE_EVENTS = ",".join(f"r{umask:x}c4" for umask in range(1, 10))
WORK = ["flow cpu:all 0xc0 1000", "flow cpu:all 0x76 3000", "flow cpu:all 0x3c 3000", "flow cpu:all 0xc4/1 70",
        "flow cpu:all 0xc4/9 7", "advance 3500ms"]
PLAIN = [harness.SIMCTL, *WORK]
MARKED = [harness.workload_program("marks"), "begin=a", f"sh={' '.join(PLAIN)}", "end=a", f"sh={harness.SIMCTL} advance 1s"]


def in_any_order(counts):
    return sorted(tuple(row.values()) for row in counts)


class ReadBack(harness.TestCase):
    RUNS = {
        "repeats and intervals": ("genoa", "-g ipc,energy -I 1000 -r 2", PLAIN),
        "passes and intervals": ("genoa", f"-g ipc -e {NINE_EVENTS} --passes -I 1000", PLAIN),
        "passes, repeats and regions": ("genoa", f"-g ipc -e {NINE_EVENTS} --passes -r 2", MARKED),
        "multiplexing and intervals": ("genoa", f"-g ipc -e {NINE_EVENTS} --multiplex --rotate 700 -I 1000", PLAIN),
        "two core types": ("alderlake", "-g ipc,clock -e msr/aperf/ -I 2000", PLAIN),
        "a disturbance": ("genoa", "-g ipc -I 1000", [*PLAIN, "poke cpu:12 0xc0000301 0", "advance 2s"]),
    }

    def test_json_and_csv_give_the_rows_of_the_run(self):
        for name, (description, options, command) in self.RUNS.items():
            with self.subTest(name):
                arguments = ["-C", "2,12", *options.split(), "--", *command]
                first, second = (self.machine(f"{description}:clock=manual") for _ in range(2))
                live = first.count(*arguments, status=None)
                second.msrstat("run", "-o", "counts.json", "-o", "counts.jsonl", *arguments, status=live.result.returncode)
                self.assertTrue(live.rows(status="ok"))
                for path in (first.folder / "counts.csv", second.folder / "counts.json", second.folder / "counts.jsonl"):
                    again = harness.msrstat("report", path, "--format", "csv", status=0).csv()
                    self.assertEqual(in_any_order(again), in_any_order(live), path.name)

    def test_the_intervals_of_a_repeat_that_was_cut_short_stay_out_of_the_mean(self):
        for ending, status in ((signal.SIGTERM, 128 + signal.SIGTERM), (signal.SIGKILL, -signal.SIGKILL)):
            for name in ("counts.csv", "counts.json", "counts.jsonl"):
                with self.subTest(name, ending=ending):
                    machine = self.machine("genoa:clock=manual")
                    script = (f"{harness.SIMCTL} 'flow cpu:2 0xc0 100' 'advance 1s'; "
                              f"mkdir first || mkdir second || {{ kill -{ending.value} $PPID; sleep 600; }}; "
                              f"{harness.SIMCTL} 'advance 3s'")
                    machine.msrstat("run", "-C", "2", "-e", "instructions", "-r", "3", "-I", "1000", "-o", name,
                                    "--", "sh", "-c", script, status=status)
                    mean = machine.msrstat("report", name, "--format", "csv", status=0).csv().row(repeat="mean")
                    self.assertEqual(mean["value"], "400")
                    self.assertIn("repeats-missing", mean["notes"])
