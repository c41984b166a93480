"""Each count has a window of its own, between its own two reads."""

import re

from tests.e2e import harness, stored_results
from tests.e2e.stored_results import SECOND, count, result


class Windows(stored_results.TestCase):
    def test_a_rate_of_a_sum_is_the_sum_of_the_rates(self):
        stored = result(["a"], [count(0, 100, cpu=0, seconds=1), count(0, 400, cpu=1, seconds=2)])
        rows = self.rows("--metric", "rate=a/time", "--metric", "volume=64*a", stored)
        self.assertAlmostEqual(rows.value("rate"), 100 + 200, places=6)
        self.assertEqual((rows.value("a"), rows.value("volume")), (500, 32000))
        self.assertAlmostEqual(500 / float(rows.row("a")["seconds"]), 300, places=6)

    def test_each_event_of_a_rate_is_divided_by_its_own_window(self):
        stored = result(["rd", "wr"], [count(0, 100, seconds=1), count(1, 60, seconds=3)])
        row = self.rows("--metric", "rate=(rd+wr)/time", stored).row("rate")
        self.assertEqual((row["value"], row["notes"]), ("120", ""))

    def test_the_rates_of_a_csv_of_totals_are_still_right(self):
        stored = result(["a"], [count(0, 100, cpu=0, seconds=1), count(0, 400, cpu=1, seconds=2)])
        totals = self.save(self.report("--format", "csv", stored).stdout)
        self.assertAlmostEqual(self.rows("--metric", "rate=a/time", totals).value("rate"), 300, places=6)

    def test_a_ratio_says_when_its_windows_differ_and_a_sum_does_not(self):
        for seconds, notes in (1.01, ""), (1.03, "windows-differ"):
            stored = result(["a", "b"], [count(0, 100), count(1, 50, seconds=seconds)])
            rows = self.rows("--metric", "ratio=a/b", "--metric", "sum=(a+b)/8", stored)
            self.assertEqual((rows.value("ratio"), rows.row("ratio")["notes"]), (2, notes))
            self.assertEqual(rows.row("sum")["notes"], "")

    def test_threads_that_took_different_times_do_not_spoil_a_ratio(self):
        stored = result(["a", "b"], [count(0, 900, cpu=0), count(1, 100, cpu=0),
                                     count(0, 100, cpu=1, seconds=2), count(1, 900, cpu=1, seconds=2)])
        row = self.rows("--metric", "ratio=a/b", stored).row("ratio")
        self.assertEqual((row["value"], row["notes"]), ("1", ""))

    def test_a_steady_rate_is_the_same_in_every_interval_of_many_cpus(self):
        machine = self.machine("genoa:cores=32")
        machine.simctl("flow cpu:all 0xc0 1000000000")
        rows = machine.count("-a", "--metric", "rate=instructions/time", "-I", "20", "--duration", "0.3")
        rates = sorted(float(row["value"]) for row in rows.rows("rate"))
        self.assertAlmostEqual(rates[len(rates) // 2] / 64e9, 1, delta=0.02)

    def test_a_page_draws_a_volume_per_second(self):
        stored = result(["a"], [count(0, 100, interval=1, time_ns=SECOND),
                                count(0, 10, seconds=0.1, interval=2, time_ns=11 * SECOND // 10)])
        page = harness.msrstat("report", "--format", "html", "--metric", "volume[B]=64*a", self.save(stored)).stdout
        figure = re.search(r'(?s)<figcaption><b>(volume.*?)</figcaption>.*?<path class="curve c0" d="(.*?)"', page)
        caption, path = figure.groups()
        self.assertIn("per second", caption)
        self.assertEqual(len(set(re.findall(r" ([\d.]+)H", path))), 1)
