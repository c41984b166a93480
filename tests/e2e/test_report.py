"""The report command: what it reads, and what each format makes of users' text."""

import html.parser
import json
import re

from tests.e2e import harness
from tests.e2e.stored_results import SECOND, TestCase, count, event, result

FORMATS = ("text", "csv", "json", "html")
WARNING = {"level": "warning", "code": "cpu-idle", "text": "CPU 1 stayed idle"}
SAMPLE = result(["instructions", "cycles", event("energy", "power", unit="J")],
                [count(0, 1234567890), count(1, 987654312), count(2, 24576, scope="socket", scale=2**-14)],
                {"command": "./stream", "cpus": "0"}, simulation="genoa", notes=[WARNING],
                metrics=[{"name": "ipc", "expression": "instructions/cycles", "operands": [0, 1], "postfix": "$0 $1 /"}],
                executions=[{"elapsed_ns": SECOND, "exit_status": 0}])


def timeline(intervals):
    return dict(SAMPLE, counts=[count(index, number * (20, 10)[index], interval=number, time_ns=number * SECOND)
                                for number in range(1, intervals + 1) for index in (0, 1)])


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


class Formats(TestCase):
    def test_text_is_aligned_with_grouped_digits(self):
        self.assertEqual(self.report(SAMPLE).stdout, """
 Made-up counts for ./stream on CPU 0 (simulated genoa):

      1,234,567,890     instructions
        987,654,312     cycles
               1.50  J  energy

               1.25     ipc

        1.000000000  seconds elapsed

 warning: CPU 1 stayed idle [cpu-idle]

""")

    def test_csv_has_the_documented_columns(self):
        self.assertEqual(self.report(SAMPLE, "--format", "csv").stdout.splitlines()[::3], [
            "host,rank,repeat,pass,time,region,scope,pmu,name,value,unit,seconds,status,notes,"
            "job,job_size,started,ended,places",
            "node1,,1,1,,,total,power,energy,1.5,J,1.000000000,ok,cpu-idle simulated,,,,,socket 0"])

    def test_a_warning_and_the_simulation_reach_every_format_from_every_format(self):
        for source in ("json", "csv"):
            path = self.save(self.report(SAMPLE, "--format", source).stdout)
            for target in FORMATS:
                output = self.report(path, "--format", target).stdout
                self.assertIn("simulated", output)
                self.assertIn("cpu-idle", output)

    def test_json_and_csv_keep_all_64_bits(self):
        stored = result([event("a", control="0xfedcba9876543211")], [count(0, str(2**64 - 1))])
        written = self.report(stored, "--format", "json").json()
        self.assertEqual((written["values"][0]["value"], written["counts"][0]["value"], written["events"][0]["control"]),
                         (str(2**64 - 1), str(2**64 - 1), "0xfedcba9876543211"))
        self.assertEqual(self.rows(self.save(self.report(written, "--format", "csv").stdout)).value("a"), 2**64 - 1)

    def test_output_is_the_same_in_every_locale(self):
        path, locales = self.save(SAMPLE), self.folder()
        harness.need("localedef")
        harness.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", locales / "de_DE"])
        german = {"LOCPATH": str(locales), "LC_ALL": "de_DE"}
        harness.require(harness.run(["locale", "decimal_point"], env=german).stdout == ",\n", "needs the locales package")
        for name in FORMATS:
            plain, local = (self.report(path, "--format", name, "--metric", "m=0.5*cycles", env=env).stdout
                            for env in ({"LC_ALL": "C"}, german))
            self.assertEqual(local, plain)

    def test_a_file_read_back_gives_the_same_file(self):
        for stored in (SAMPLE, timeline(3)):
            for name in ("csv", "json"):
                first = self.report(stored, "--format", name).stdout
                self.assertEqual(self.report("-", "--format", name, input=first).stdout, first)

    def test_a_page_of_merged_results_has_a_bar_for_each_rank(self):
        ranks = [result(["a"], [count(0, 1000 + rank)], {"rank": rank, "host": f"node{rank}"}) for rank in (0, 1)]
        self.assertIn("rank 1: 1,001", Page(self.report(*ranks, "--format", "html").stdout).text)

    def test_a_page_does_not_grow_with_a_long_timeline(self):
        short, long = (len(self.report(timeline(length), "--format", "html").stdout) for length in (1024, 8192))
        self.assertLess(long, 1.1 * short)


class UsersText(TestCase):
    TEXT = '=1+1,"<b onclick=x>&amp;</title>\x1b[2J\x9b\n;@x'
    SHOWN = '=1+1,"<b onclick=x>&amp;</title>\\x1b[2J\\xc2\\x9b\\x0a;@x'

    def output(self, name):
        text = self.TEXT
        counts = [count(0, 1, cpu, note=text, **more) for cpu in (0, 1)
                  for more in ({}, {"region": 1, "calls": 1}, {"interval": 1, "time_ns": SECOND})]
        origin = {key: text for key in ("host", "command", "cpus", "processor", "started")}
        stored = result([event(text, text, unit=text)], counts,
                        dict(origin, threads=[{"tid": 1, "name": text, "cpus": text}]), simulation=text,
                        regions=[{"name": text}], notes=[{"level": "warning", "code": text, "text": text}])
        output = self.report(stored, "--format", name, "-A")
        self.assertNotRegex(output.stdout, r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
        return output

    def test_it_is_no_terminal_escape(self):
        self.assertIn(self.SHOWN, self.output("text").stdout)

    def test_it_is_no_formula(self):
        rows = self.output("csv").csv()
        self.assertEqual({row["name"] for row in rows}, {"'" + self.SHOWN, "calls"})
        self.assertEqual([cell for row in rows for cell in row.values() if re.match(r"\s*[=+@-]", cell)], [])

    def test_it_is_no_markup(self):
        page = Page(self.output("html").stdout)
        self.assertNotIn("onclick", page.attributes)
        self.assertIn(self.SHOWN, page.text)

    def test_json_keeps_it_as_it_is(self):
        self.assertEqual(self.output("json").json()["events"][0]["name"], self.TEXT)


class Reading(TestCase):
    def test_a_timeline_cut_off_anywhere_reads_up_to_its_last_whole_interval(self):
        for name, row_end in (("json", r'\]\}(?=\n[,\]])'), ("csv", r"\d\.0+,,total,cpu,cycles.*ok,.*")):
            whole = self.report(timeline(3), "--format", name).stdout
            ends = [found.end() for found in re.finditer(row_end, whole)][:3]
            for cut in (*range(ends[0], ends[2] + 1, 37), ends[1] - 1, ends[1], ends[2]):
                intervals = sum(end <= cut for end in ends)
                rows = self.report("-", "--format", "csv", input=whole[:cut]).csv()
                self.assertEqual([row["value"] for row in rows.rows("cycles")],
                                 [*("10", "20", "30")[:intervals], str((10, 30, 60)[intervals - 1])], (name, cut))
                self.assertEqual(rows.value("instructions", time=""), (20, 60, 120)[intervals - 1])

    def test_a_cut_is_said(self):
        for name in ("json", "csv"):
            whole = self.report(timeline(9), "--format", name).stdout
            cut = whole.index("\n", len(whole) // 2) + 9
            self.assertIn("[cut-off]", self.report("-", input=whole[:cut]).stdout)

    def test_files_as_people_save_them_give_the_same_values(self):
        text = self.report(SAMPLE, "--format", "csv").stdout
        cells = [line.split(",") for line in text.splitlines()]
        variants = ["\ufeff" + text.replace("\n", "\r\n"), text.rstrip(), f"my run\n\n{text}\n,,,\n",
                    text.replace(",", ";").replace(".", ","), text.replace(",", "\t"),
                    text.replace(",1,1,", ",1.0,1.0,").replace("1234567890", "1234567890.0"),
                    "".join(", ".join(f'"{cell}"' for cell in reversed(row)) + "\n" for row in cells),
                    "\ufeff\r\n" + json.dumps(SAMPLE, indent=2, sort_keys=True).replace("\n", "\r\n")]
        for variant in variants:
            self.assertEqual(self.report(self.save(variant), "--format", "csv").stdout, text, variant)

    def test_bad_files_are_refused_with_the_cause(self):
        text = self.report(SAMPLE, "--format", "csv").stdout
        cases = [("", "is empty"), (text.encode("utf-16"), "UTF-16"), ("hello\n", "no format"),
                 (text.replace("1234567890", "1.23457E+09"), ":2: the count '1.23457E+09' is not a whole number"),
                 (text + text.splitlines()[1] + "\n", "two rows give 'instructions'"),
                 (text.replace(",ok,", ",fine,"), "the status 'fine'"), (text.splitlines()[0], "holds no counts"),
                 (json.dumps(SAMPLE)[:-9], "cut off"), (json.dumps(SAMPLE) * 2, "text follows"),
                 (dict(SAMPLE, version=2), "newer"), (dict(SAMPLE, format="msrstat-machine"), "a msrstat-machine file"),
                 (dict(SAMPLE, counts=[count(3, 1)]), "'event'"), (dict(SAMPLE, counts=[count(0, -1)]), "'value'"),
                 (dict(SAMPLE, counts=[count(0, 1, region=1)]), "'region'"), (dict(SAMPLE, origins=[]), "'origins'"),
                 (dict(SAMPLE, metrics=[{"operands": [0], "postfix": "$0 $1 /"}]), "metrics[0]: 'postfix'")]
        for content, cause in cases:
            refusal = self.report(self.save(content), status=2)
            self.assertIn(cause, refusal.stderr)
            self.assertEqual(refusal.stdout, "")

    def test_a_refusal_leaves_the_old_output(self):
        old = self.save("precious")
        self.report(SAMPLE, "--metric", "m=branches", "-o", old, status=2)
        self.assertEqual(old.read_text(), "precious")

    def test_an_output_file_is_replaced_whole_behind_its_link_and_keeps_its_mode(self):
        old, link = self.save("precious"), self.files / "link.csv"
        old.chmod(0o640)
        link.symlink_to(old)
        with old.open() as reader:
            self.report(SAMPLE, "-o", link)
            self.assertEqual(reader.read(), "precious")
        self.assertEqual((link.is_symlink(), old.stat().st_mode & 0o777, old.read_text()[:9]), (True, 0o640, "host,rank"))
        self.assertEqual(list(self.files.glob(".*")), [])

    def test_a_full_disk_is_an_error(self):
        self.assertIn("No space left", self.report(SAMPLE, "-o", "/dev/full", status=2).stderr)

    def test_a_metric_from_csv_is_shown_but_never_summed(self):
        stored = dict(SAMPLE, counts=[count(index, 8 >> index, cpu) for index in (0, 1) for cpu in (0, 1)])
        path = self.save(self.report(stored, "--format", "csv", "-A").stdout)
        self.assertEqual(self.rows(path, "-A").value("ipc", scope="cpu1"), 2)
        self.assertEqual(self.rows(path).value("ipc"), None)
        self.assertEqual(self.rows(path, "--metric", "ipc=instructions/cycles").value("ipc"), 2)


class NewMetrics(TestCase):
    def test_an_event_that_was_not_counted_is_named_with_its_column(self):
        refusal = self.report(SAMPLE, "--metric", "m=cycles / branches", status=2).stderr
        self.assertIn("metric 'm': column 10: the result has no count of 'branches'", refusal)
        self.assertIn("instructions, cycles, energy", refusal)

    def test_a_metric_has_a_unit_and_replaces_its_namesake(self):
        rows = self.rows(SAMPLE, "--metric", "power [W] = energy/time", "--metric", "ipc=7")
        self.assertEqual((rows.value("power", unit="W"), rows.value("ipc")), (1.5, 7))

    def test_a_group_needs_to_know_the_cpu(self):
        self.assertIn("--model", self.report(SAMPLE, "-g", "ipc", status=2).stderr)
        self.assertAlmostEqual(self.rows(SAMPLE, "-g", "ipc", "--model", "genoa").value("cpi"), 0.8)
        self.assertIn("no count of", self.report(SAMPLE, "-g", "mem", "--model", "genoa", status=2).stderr)
