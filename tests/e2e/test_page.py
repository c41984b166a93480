"""The HTML page: what it opens with, and that what it draws are the values."""

import math
import random
import re

from tests.e2e import harness, pages
from tests.e2e.stored_results import SECOND, TestCase, count, result


def metric(name, postfix, operands, unit="", **more):
    return dict(name=name, unit=unit, expression=postfix, postfix=postfix, operands=operands, **more)


IPC = metric("ipc", "$0 $1 /", [0, 1])
CPI = metric("cpi", "$0 $1 /", [1, 0])
EVENTS = ["instructions", "cycles"]


def timeline(ipc_of, cpus, intervals, origin=None, **more):
    """Each CPU has 1,000 cycles a second; `ipc_of(cpu, interval)` gives None where it was disturbed."""
    counts = []
    for number in range(intervals):
        when = {"interval": number + 1, "time_ns": (number + 1) * SECOND}
        for cpu in cpus:
            ipc = ipc_of(cpu, number)
            status = {"status": "disturbed", "note": "control-changed"} if ipc is None else {}
            counts += [count(0, round(1000 * (ipc or 0)), cpu, **when, **status), count(1, 1000, cpu, **when)]
    return result(EVENTS, counts, origin, **dict({"metrics": [IPC, CPI]}, **more))


def over_time(page):
    return page.sections()["Over time"].figures()


class PageCase(TestCase):
    def page(self, *arguments):
        return pages.parse(self.report("--format", "html", *arguments).stdout)

    def assert_close(self, found, expected, delta):
        self.assertEqual(len(found), len(expected))
        for one, other in zip(found, expected):
            self.assertAlmostEqual(one, other, delta=delta, msg=(found, expected))


class Opening(PageCase):
    def test_an_old_result_opens_with_its_first_rate_or_ratio_in_each_unit(self):
        metrics = [metric("volume", "$0", [0], "GB"), IPC, CPI, metric("share", "$0 $1 /", [1, 0], "%")]
        page = self.page(result(EVENTS, [count(0, 3000), count(1, 2000)], metrics=metrics))
        self.assertEqual(page.tiles(), {"ipc": "1.50", "share": "0.667 %"})

    def test_a_result_of_events_alone_opens_with_them(self):
        page = self.page(result(EVENTS, [count(0, 3000), count(1, 2000)]))
        self.assertEqual(page.tiles(), {"instructions": "3,000", "cycles": "2,000"})
        self.assertFalse(page.sections()["All values"].one("table").is_folded())

    def test_a_status_and_a_warning_stand_in_the_tile(self):
        page = self.page(timeline(lambda cpu, number: None, [0], 1))
        self.assertEqual(page.tiles(), {"ipc": "<disturbed>"})
        self.assertEqual(page.one(kind="tile").one("code", "warning").text, "[control-changed]")

    def test_the_contents_lead_to_every_section_and_nothing_leads_out(self):
        page = self.page(timeline(lambda cpu, number: 1 + cpu + number, range(4), 3))
        self.assertEqual([(link.text, link.attributes["href"]) for link in page.one("nav").all("a")],
                         [(name, "#" + section.attributes["id"]) for name, section in page.sections().items()])
        self.assertEqual(list(page.sections()), ["Over time", "CPUs over time", "By CPU", "All values", "Notes"])
        self.assertEqual([each.tag for each in page.all() if {"src", "href"} & set(each.attributes)], ["a"] * 5)
        self.assertEqual(page.all("script"), [])
        self.assertNotRegex(page.one("style").text, r"url\(|@import")

    def test_raw_events_are_folded_away(self):
        page = self.page(timeline(lambda cpu, number: 1 + cpu + number, range(2), 3))
        self.assertEqual({name: figure.is_folded() for name, figure in page.sections()["Over time"].figures().items()},
                         {"ipc": False, "instructions": True, "cycles": True})
        self.assertEqual([(table.table()[1][0], table.is_folded()) for table in page.all("table")],
                         [("ipc", False), ("instructions", True)])


class Charts(PageCase):
    def test_each_socket_has_a_curve_of_its_values(self):
        values = {0: [1, 2, 0.5], 8: [3, 3, 4]}
        figure = over_time(self.page(timeline(lambda cpu, number: values[cpu][number], values, 3)))["ipc"]
        self.assertEqual([key.parent.text for key in figure.all("span", "key")], ["socket0", "socket1"])
        for curve, expected in zip(pages.curves(figure), values.values(), strict=True):
            self.assert_close([part for step in curve for part in step],
                              [part for second, value in enumerate(expected) for part in (second, second + 1, value)],
                              0.01)

    def test_a_disturbed_interval_is_a_marked_gap(self):
        figure = over_time(self.page(timeline(lambda cpu, number: (1, None, 2)[number], [0], 3)))["ipc"]
        self.assert_close([start for start, _, _ in pages.curves(figure)[0]], [0, 2], 0.01)
        self.assertAlmostEqual(pages.widths(figure)(figure.one("rect", "invalid")["x"]), 1, delta=0.01)
        self.assertEqual(figure.one("code", "warning").text, "disturbed control-changed")

    def test_a_thinned_timeline_keeps_a_spike_and_a_fault(self):
        stored = timeline(lambda cpu, number: {300: 9, 700: None}.get(number, 1), [0], 1000)
        figure = over_time(self.page(stored))["ipc"]
        _, _, _, top, _ = re.findall(r"[\d.]+", figure.one("path", "range").attributes["d"])
        self.assertAlmostEqual(pages.heights(figure)(float(top)), 9, delta=0.01)
        self.assertAlmostEqual(pages.widths(figure)(figure.one("rect", "invalid")["x"]), 700, delta=8)

    def test_every_cell_of_the_heat_map_has_the_colour_of_its_value(self):
        generator = random.Random(18)
        values = {(cpu, number): generator.randrange(1, 400) / 100 for cpu in range(24) for number in range(20)}
        values[5, 7] = None
        page = self.page(timeline(lambda *cell: values[cell], range(24), 20))
        cells = pages.heat(page.sections()["CPUs over time"].figures()["ipc"])
        self.assertEqual(cells.keys(), values.keys())
        self.assertEqual(cells.pop((5, 7)), "disturbed or overflowed")
        for cell, (low, high) in cells.items():
            self.assertTrue(low <= values[cell] <= high and high - low == 0.5, (cell, low, high))

    def test_many_ranks_make_one_heat_map_and_one_bar_each(self):
        ranks = [timeline(lambda cpu, number, rank=rank: 0.25 + rank / 4, [0], 2,
                          {"rank": rank, "host": f"node{rank}", "cpus": "0"}) for rank in range(12)]
        page = self.page(*reversed(ranks))
        self.assertEqual(list(page.sections()), ["Over time", "By rank", "All values", "Notes"])
        for (rank, _), (low, high) in pages.heat(over_time(page)["ipc"]).items():
            self.assertTrue(low <= 0.25 + rank / 4 <= high)
        bars = page.sections()["By rank"].figures()["ipc"].all("rect")
        self.assert_close([bar["width"] / bars[0]["width"] for bar in bars], range(1, 13), 0.01)
        self.assertIn("ranks: 0.250 \u2013 3.00", page.one(kind="tile").text)

    def test_a_chart_of_zeros_or_of_the_same_again_is_named_and_not_drawn(self):
        metrics = [IPC, CPI, metric("twice", "$0 2 * $1 /", [0, 1]), metric("none", "$0 0 *", [0])]
        section = self.page(timeline(lambda cpu, number: 1 + number, [0], 3, metrics=metrics)).sections()["Over time"]
        self.assertEqual(list(section.figures()), ["ipc", "instructions", "cycles"])
        self.assertEqual([item.text for item in section.all("li")],
                         ["cpi follows ipc", "twice follows ipc", "none is 0 wherever it has a value"])

    def test_flat_lines_of_different_things_are_all_drawn(self):
        self.assertEqual(list(over_time(self.page(timeline(lambda *_: 2, [0], 3)))),
                         ["ipc", "instructions", "cycles"])

    def test_a_heat_map_of_one_colour_is_put_in_words(self):
        section = self.page(timeline(lambda *_: 2, range(4), 3)).sections()["CPUs over time"]
        self.assertEqual((section.figures(), section.one("li").text), ({}, "ipc is about 2.00 throughout"))

    def test_regions_stand_side_by_side(self):
        counts = [count(index, value, seconds=seconds, region=region, calls=calls)
                  for region, calls, seconds, values in ((1, 4, 2, (3000, 1000)), (2, 1, 0.5, (750, 1000)))
                  for index, value in enumerate(values)]
        stored = result(EVENTS, [count(0, 4000), count(1, 4000), *counts], metrics=[IPC],
                        regions=[{"name": "solve"}, {"name": "<b>io"}])
        table = self.page(stored).one("table", "regions")
        self.assertEqual(table.table(), [["region", "seconds", "calls", "ipc"], ["solve", "2.00", "4", "3.00"],
                                         ["<b>io", "0.500", "1", "0.750"]])
        self.assertEqual([row.all("td")[3].bar() for row in table.all("tr")[1:]], [(0, 100), (0, 25)])

    def test_the_size_of_a_heat_map_does_not_grow_with_time(self):
        generator = random.Random(18)
        short, long = (len(self.report(timeline(lambda cpu, number: generator.random(), range(4), length), "--format",
                                       "html").stdout) for length in (256, 2048))
        self.assertLess(long, 1.1 * short)


class Comparison(PageCase):
    def compare(self, *options, status):
        sides = [self.save(result(["<b>a", "b", "c"], [count(index, value) for index, value in enumerate(values)],
                                  simulation="genoa")) for values in ((1000, 1000, 1000), (1020, 600, 1200))]
        output = self.files / "both.html"
        harness.msrstat("compare", "-o", output, *options, *sides, status=status)
        return pages.parse(output.read_text())

    def test_it_opens_with_the_outcome_and_draws_the_greatest_change_first(self):
        page = self.compare(status=1)
        self.assertIn("simulated", page.one(kind="banner").text)
        self.assertEqual(page.one(kind="verdict").text, "1 within tolerance, 2 beyond tolerance.")
        changes = page.one("table", "changes")
        self.assertEqual(changes.table(), [["b", "", "-40.00%", "differs"], ["c", "", "+20.00%", "differs"],
                                           ["<b>a", "", "+2.00%", ""]])
        self.assertEqual([row.bar() for row in changes.all("tr")], [(0, 50), (50, 25), (50, 2.5)])
        self.assertEqual(page.sections()["All values"].table()[:2],
                         [["A", "value", "B", "value", "ratio", "verdict"],
                          ["<b>a", "1,000", "<b>a", "1,020", "1.0200", "agree"]])

    def test_what_failed_the_gate_comes_first(self):
        page = self.compare("--fail-if", "c>+10%", status=1)
        self.assertIn("The gate fails", page.one(kind="verdict").text)
        self.assertEqual(page.one("table", "changes").table()[0], ["c", "", "+20.00%", "regressed"])


def figures_of(values, unit, **more):
    """A result whose metrics have these values: `values` maps a name to one for the run, and one for each region."""
    return result(list(map(str.upper, values)),
                  [count(index, value, region=region, calls=int(region > 0))
                   for index, each in enumerate(values.values()) for region, value in enumerate(each)],
                  metrics=[metric(name, "$0", [index], unit) for index, name in enumerate(values)], **more)


class TopDown(PageCase):
    def test_each_bar_has_its_share_and_lies_within_its_parent(self):
        shares = {"retiring": 30, "bad_speculation": 5, "frontend_bound": 15, "backend_bound": 50, "memory_bound": 40,
                  "core_bound": 10}
        tree = self.page(figures_of({name: [share] for name, share in shares.items()}, "%")).one("figure", "tree")
        self.assertEqual([(row.all("td")[0].text, row.bar()) for row in tree.all("tr")],
                         [("frontend_bound", (0, 15)), ("bad_speculation", (15, 5)), ("backend_bound", (20, 50)),
                          ("memory_bound", (20, 40)), ("core_bound", (60, 10)), ("retiring", (70, 30))])

    def test_the_page_opens_with_the_bottleneck_that_the_tree_marks(self):
        machine = self.machine("sapphirerapids:cores=2,clock=manual", exact=False)
        rows = machine.msrstat("run", "-C", "0", "--topdown", "2", "-o", "a.html", "-o", "-", "--format", "csv",
                               workload=["advance 1s"], status=0).csv()
        page = pages.parse((machine.folder / "a.html").read_text())
        chosen = page.one("tr", "chosen")
        name = chosen.all("td")[0].text
        self.assertIn("bottleneck", rows.codes(name))
        self.assertEqual(set(page.tiles()), {"frontend_bound", "bad_speculation", "backend_bound", "retiring"})
        self.assertIn(name, page.one(kind="verdict").text)
        self.assertAlmostEqual(chosen.bar()[1], rows.value(name), delta=0.1)


class Headlines(harness.TestCase):
    def tiles(self, *options, group=None):
        """Those of the live page, which a page made from the stored result must have too."""
        machine = self.machine("genoa:cores=2,clock=manual", exact=False)
        (machine.folder / "own.txt").write_text(group or "")
        machine.msrstat("run", "-a", *options, "-o", "a.html", "-o", "a.json", workload=["advance 1s"], status=0)
        live = pages.parse((machine.folder / "a.html").read_text()).tiles()
        self.assertEqual(pages.parse(machine.msrstat("report", "--format", "html", "a.json").stdout).tiles(), live)
        return list(live)

    def test_each_group_and_each_metric_of_the_command_line_has_a_tile(self):
        self.assertEqual(self.tiles("-g", "ipc,branch,mem", "--metric", "mine=2*cycles"),
                         ["ipc", "branch_miss_ratio", "mem_bandwidth", "mine"])

    def test_a_group_file_names_its_headlines_or_gets_its_first_metric(self):
        group = "metric a = cycles / time\nmetric b = instructions / time\nmetric c = a / b\n"
        self.assertEqual(self.tiles("-g", "./own.txt", group=group + "headline b\nheadline c\n"), ["b", "c"])
        self.assertEqual(self.tiles("-g", "./own.txt", group=group), ["a"])

    def test_a_headline_that_is_no_metric_is_refused(self):
        path = self.folder() / "own.txt"
        path.write_text("metric a = cycles / time\nheadline b\n")
        self.assertIn(":2: there is no metric 'b'",
                      harness.msrstat("plan", "--model", "genoa", "-g", path, status=2).stderr)


class Roofline(PageCase):
    FIGURES = {"flops": [100, 800], "mem_bandwidth": [200, 10], "intensity": [1, 80]}

    def plot(self, figures):
        page = self.page(figures_of(figures, "", regions=[{"name": "<i>dense"}]))
        figure = page.one("figure", "roofline")
        across, up = (axis(figure, lambda text: math.log10(pages.number(text)))
                      for axis in (pages.widths, pages.heights))
        return page, figure, lambda x, y: (across(float(x)), up(float(y)))

    def assert_at(self, places, expected):
        self.assert_close([power for place in places for power in place],
                          [math.log10(value) for point in expected for value in point], 0.005)

    def test_the_run_and_its_region_lie_under_the_roofs(self):
        page, figure, place = self.plot(dict(self.FIGURES, peak_flops=[1000, 1000], mem_peak=[250, 250]))
        self.assert_at([place(dot["cx"], dot["cy"]) for dot in figure.all("circle")], [(0.5, 100), (80, 800)])
        self.assertIn("<i>dense", [label.text for label in figure.all("text", "ink")])
        x0, y0, x1, y1, _ = re.findall(r"[\d.]+", figure.one("path", "roof").attributes["d"])
        self.assert_at([place(x1, y1)], [(4, 1000)])
        self.assertAlmostEqual(place(x0, y0)[1] - place(x0, y0)[0], math.log10(250), delta=0.005)
        self.assertIn("under the memory roof", page.one(kind="verdict").text)
        self.assertEqual(page.text.count("under the compute roof"), 1)

    def test_roofs_that_are_not_known_are_not_drawn(self):
        _, figure, _ = self.plot(self.FIGURES)
        self.assertEqual((len(figure.all("circle")), figure.all("path", "roof")), (2, []))
        self.assertIn("the roofs are not known", figure.text)
