"""Text has a line for each place, interval or region, and a column for each event and metric."""

import fcntl
import os
import pty
import re
import struct
import termios

from tests.e2e import harness, stored_results
from tests.e2e.stored_results import SECOND, count, event, result


def lines(text):
    return [line.split() for line in text.splitlines()]


def by_cpu(cpus, **more):
    return result(["a", "b"], [count(which, 1000 * (which + 1) * (cpu + 1), cpu=cpu)
                               for cpu in range(cpus) for which in (0, 1)], **more)


class Tables(stored_results.TestCase):
    def text(self, *arguments, **options):
        return self.report(*arguments, env={"COLUMNS": "", **options.pop("env", {})}, **options).stdout

    def on_terminal(self, columns, *arguments, **env):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
        words = [self.save(each) if isinstance(each, dict) else each for each in arguments]
        with harness.Background([harness.MSRSTAT, "report", *words], stdout=theirs, env={"TERM": "xterm", **env}):
            os.close(theirs)
            shown = b""
            try:
                while more := os.read(ours, 65536):
                    shown += more
            except OSError:  # its other end is closed
                os.close(ours)
        return shown.decode().replace("\r", "")

    def test_each_cpu_has_one_line_with_units_in_the_heading_and_a_summary_below(self):
        shown = lines(self.text("-A", "--metric", "rate[k/s]=a/time/1000", by_cpu(8)))
        heading = shown.index(["place", "a", "b", "rate"])
        self.assertEqual(shown[heading + 1:heading + 4],
                         [["k/s"], ["cpu0", "1,000", "2,000", "1.00"], ["cpu1", "2,000", "4,000", "2.00"]])
        for line in ["min", "1,000", "2,000", "1.00"], ["mean", "4,500", "9,000", "4.50"], ["max", "8,000", "16,000",
                                                                                            "8.00"]:
            self.assertIn(line, shown)

    def test_a_short_table_has_no_summary_and_one_place_no_table(self):
        self.assertNotIn("mean", self.text("-A", by_cpu(7)))
        self.assertIn(["cpu0", "1,000", "a"], lines(self.text("-A", by_cpu(1))))

    def test_a_status_an_estimate_and_a_code_stay_in_their_cells(self):
        stored = by_cpu(8)
        stored["counts"][2].update(status="disturbed", note="control-changed")
        stored["counts"][5].update(counted_ns=SECOND // 4)
        stored["counts"][6].update(note="slots-zeroed")
        shown = lines(self.text("-A", stored))
        self.assertIn(["cpu1", "<disturbed>", "4,000", "[control-changed]"], shown)
        self.assertIn(["cpu2", "3,000", "24,000", "(25%)"], shown)
        self.assertIn(["cpu3", "4,000*", "8,000", "[slots-zeroed]"], shown)
        self.assertIn(["mean", "4,857*", "11,250", "(scaled)"], shown)

    def test_a_note_on_an_event_is_said_once_for_its_column(self):
        stored = by_cpu(4)
        stored["events"][0] = event("a", notes=[dict(level="warning", code="erratum-437", text="it overcounts")])
        self.assertEqual(self.text("-A", stored).count("erratum-437"), 2)  # under the table, and in the note itself

    def test_an_interval_takes_one_line_under_one_heading(self):
        stored = result(["a", "b"], [count(which, 100 + which, interval=n, time_ns=n * SECOND)
                                     for n in range(1, 11) for which in (0, 1)])
        shown = lines(self.text(stored))
        heading = shown.index(["time", "(s)", "a", "b"])
        self.assertEqual(shown[heading + 1:heading + 11], [[f"{n}.000", "100", "101"] for n in range(1, 11)])
        self.assertIn(["max", "100", "101"], shown)

    def test_regions_stand_one_above_the_other_with_their_calls_and_time(self):
        stored = result(["a"], [count(0, 9), count(0, 5, region=1, calls=2, seconds=0.25),
                                count(0, 3, region=2, calls=7, seconds=0.5)],
                        regions=[{"name": "solve"}, {"name": "\x1b[2Jio"}])
        shown = lines(self.text(stored))
        self.assertIn(["region", "calls", "time", "a"], shown)
        self.assertIn(["solve", "2", "0.250", "5"], shown)
        self.assertIn(["\\x1b[2Jio", "7", "0.500", "3"], shown)

    def test_a_table_is_fitted_to_the_terminal_and_loses_no_value(self):
        names = [f"A_LONG_EVENT_NAME.WITH_A_UMASK_{n}" for n in range(9)]
        stored = result(names, [count(n, 10**9 + 10 * n + cpu, cpu=cpu) for cpu in (0, 1) for n in range(9)])
        for columns in 40, 80, 200:
            shown = self.on_terminal(columns, "-A", stored, NO_COLOR="1")
            self.assertLessEqual(max(map(len, shown.splitlines())), columns)
            self.assertEqual(sorted(re.findall(r"1,000,000,0(\d\d)", shown)),
                             [f"{n}{cpu}" for n in range(9) for cpu in (0, 1)])

    def test_a_timeline_keeps_to_one_line_by_leaving_counts_out_and_says_so(self):
        stored = result(list("abcdef"), [count(which, 10**12, interval=n, time_ns=n * SECOND)
                                         for n in (1, 2) for which in range(6)])
        shown = self.on_terminal(80, "--metric", "m=(a+b+c)/(d+e+f)", stored, NO_COLOR="1")
        self.assertIn(["2.000", "1.00"], lines(shown))
        self.assertIn("did not fit", shown)

    def test_colour_is_only_for_a_terminal_that_wants_it(self):
        self.assertIn("\x1b[1mplace\x1b[m", self.on_terminal(80, "-A", by_cpu(2), NO_COLOR=""))
        self.assertNotIn("\x1b", self.on_terminal(80, "-A", by_cpu(2), NO_COLOR="1"))
        self.assertNotIn("\x1b", self.on_terminal(80, "-A", by_cpu(2), NO_COLOR="", TERM="dumb"))
        self.assertNotIn("\x1b", self.text("-A", by_cpu(2), env={"TERM": "xterm"}))
