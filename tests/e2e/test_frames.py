"""Intervals on their way out: several outputs, lines of JSON, and reading a timeline without holding it."""

import json
import os
import signal
import subprocess
import threading

from tests.e2e import harness, stored_results
from tests.e2e.stored_results import SECOND

WORK = ["flow cpu:all 0xc0 1000", "flow cpu:all 0x76 500", "advance 2500ms"]
HEADER = "host,rank,repeat,pass,time,region,scope,pmu,name,value,unit,seconds,status,notes\n"
CPUS = 64


def description():
    return dict(origins=[{"host": "n"}], events=[{"name": "cycles", "pmu": "cpu"}], metrics=[], regions=[],
                executions=[], notes=[])


def timeline(form, intervals):
    """The lines of a file without totals, built from docs/formats.md, in which CPU n counts n in each second."""
    series = [{"scope": "cpu", "cpu": cpu} for cpu in range(CPUS)]
    if form == "jsonl":
        yield json.dumps(dict(format="msrstat-frames", version=1, series=series, **description())) + "\n"
    elif form == "json":
        yield '{"format": "msrstat-result", "version": 1, "start": ' + json.dumps(description()) + ', "intervals": [\n'
    elif form == "csv":
        yield HEADER
    for n in range(1, intervals + 1):
        if form == "jsonl":
            yield json.dumps(dict(interval=n, time_ns=n * SECOND, value=list(range(CPUS)),
                                  counted_ns=[SECOND] * CPUS)) + "\n"
        elif form == "json":
            yield json.dumps({"counts": [dict(each, interval=n, time_ns=n * SECOND, status="ok", value=each["cpu"],
                                              counted_ns=SECOND) for each in series]}) + ",\n"
        elif form == "csv":
            yield "".join(f"n,,1,1,{n},,cpu{cpu},cpu,cycles,{cpu},,1,ok,\n" for cpu in range(CPUS))
        else:
            yield "".join(f"{n}.000000000,CPU{cpu},{cpu},,cycles,{SECOND},100.00,,\n" for cpu in range(CPUS))


class Outputs(harness.TestCase):
    def measure(self, *arguments, status=0):
        machine = self.machine("genoa:clock=manual")
        done = machine.msrstat("run", "-C", "0-1", "-g", "ipc", *arguments, workload=WORK, status=status)
        return machine.folder, done

    def test_one_run_writes_every_output_in_the_format_of_its_ending(self):
        folder, done = self.measure("-I", "1000", "-o", "a.csv", "-o", "b.json", "-o", "c.jsonl", "-o", "d.html",
                                    "-o", "-")
        rows = harness.parse_csv((folder / "a.csv").read_text())
        self.assertEqual([row["value"] for row in rows.rows("instructions")], ["2000", "2000", "1000", "5000"])
        for name in "b.json", "c.jsonl":
            self.assertEqual(harness.msrstat("report", "--format", "csv", folder / name, status=0).csv(), rows)
        self.assertNotIn("cut-off", (folder / "d.html").read_text())
        self.assertRegex(done.stdout, r"5,000 +instructions")

    def test_format_is_for_the_outputs_whose_ending_names_none(self):
        folder, done = self.measure("--format", "csv", "-o", "-", "-o", "a.json")
        self.assertEqual(done.csv().value("ipc"), 2)
        self.assertEqual(json.loads((folder / "a.json").read_text())["format"], "msrstat-result")

    def test_one_file_under_two_names_is_refused(self):
        self.assertIn("twice", self.measure("-o", "a.csv", "-o", "./a.csv", status=125)[1].stderr)

    def test_an_output_that_fails_takes_no_other_with_it(self):
        folder, done = self.measure("-I", "1000", "--format", "csv", "-o", "/dev/full", "-o", "a.csv", status=125)
        self.assertEqual(harness.parse_csv((folder / "a.csv").read_text()).value("instructions", time=""), 5000)
        self.assertIn("No space left", done.stderr)

    def test_a_reader_that_is_behind_gets_longer_intervals_and_coarsens_no_file(self):
        machine = self.machine("genoa:clock=manual")
        run = machine.start("run", "-a", "-A", "-e", "instructions", "-I", "10", "--format", "csv", "-o", "-", "-o",
                            "a.jsonl", workload=["flow cpu:all 0xc0 1000", "advance 2s"])
        stored = machine.folder / "a.jsonl"
        harness.wait_until(lambda: stored.exists() and '{"end"' in stored.read_text(), "the file is whole")
        piped = [row for row in run.finish(0).csv().rows(scope="cpu3") if row["time"]]
        self.assertLess(len(piped), 200)
        self.assertEqual(sum(int(row["value"]) for row in piped), 2000)
        frames = [line for line in map(json.loads, stored.read_text().splitlines()) if "interval" in line]
        self.assertEqual([frame["value"][3] for frame in frames], [10] * 200)

    def behind(self):
        """A run whose clock stands still after one interval, which is more than its pipe holds."""
        machine = self.machine("genoa:sockets=2,cores=96,clock=manual")
        run = machine.start("run", "-a", "-A", "-g", "ipc", "-I", "1000", "--format", "csv", "-o", "-")
        machine.simctl("await", "flow cpu:all 0xc0 1000", "advance 1s")
        return machine, run

    def test_a_reader_that_catches_up_gets_the_rest_without_waiting_for_the_next_interval(self):
        machine, run = self.behind()
        watchdog = threading.Timer(harness.TIMEOUT, run.kill)
        watchdog.start()
        self.addCleanup(watchdog.cancel)
        rows = harness.parse_csv("".join(run.stdout.readline() for _ in range(1 + 384 * 4)))
        self.assertEqual([row["value"] for row in rows.rows("instructions")], ["1000"] * 384)
        run.terminate()
        run.finish()
        machine.assert_as_found()

    def test_a_reader_that_leaves_while_it_is_behind_ends_the_run_and_the_totals_are_not_lost(self):
        machine, run = self.behind()
        run.stdout.close()
        run.stdout = None
        self.assertRegex(run.finish(125).stderr, r"(?s)cpu383 +1,000 .*Broken pipe")
        machine.assert_as_found()

    def test_a_page_survives_a_kill(self):
        machine = self.machine("genoa:clock=manual")
        run = machine.start("run", "-C", "0", "-e", "instructions", "-I", "1000", "-o", "a.html",
                            workload=["flow cpu:0 0xc0 1234", "advance 1s", "pause"])
        page = machine.folder / "a.html"
        harness.wait_until(page.exists, "there is a page")
        run.send_signal(signal.SIGKILL)
        run.finish()
        self.assertRegex(page.read_text(), r"(?s)cut-off.*Over time.*1,234.*</html>")

    def test_a_page_names_the_arguments_only_on_request(self):
        for options, shown in ([], False), (["--show-arguments"], True):
            machine = self.machine("genoa")
            (machine.folder / "it's an app").symlink_to("/bin/true")
            machine.msrstat("run", "-C", "0", "-o", "a.html", "-o", "a.json", *options, "--", "./it's an app",
                            "--password=hunter2", status=0)
            again = machine.msrstat("report", "--format", "html", *options, "a.json", status=0).stdout
            for page in (machine.folder / "a.html").read_text(), again:
                self.assertIn("s an app", page)
                self.assertEqual("hunter2" in page, shown)


class Lines(stored_results.TestCase):
    def test_the_lines_are_a_schema_the_frames_and_the_end(self):
        machine = self.machine("genoa:clock=manual")
        done = machine.msrstat("run", "-C", "2", "-g", "ipc", "-I", "1000", "--format", "jsonl", "-o", "-",
                               workload=WORK, status=0)
        schema, *frames, end = map(json.loads, done.stdout.splitlines())
        self.assertEqual((schema["format"], schema["version"], schema["simulation"]), ("msrstat-frames", 1, "genoa"))
        self.assertEqual([(schema["events"][each.get("event", 0)]["name"], each["cpu"]) for each in schema["series"]],
                         [("instructions", 2), ("cycles", 2)])
        self.assertEqual(frames[0], dict(interval=1, time_ns=SECOND, value=[1000, 500], counted_ns=[SECOND] * 2))
        self.assertEqual([frame["value"][0] for frame in frames], [1000, 1000, 500, 2500])
        self.assertEqual(end["end"]["executions"][0]["elapsed_ns"], 2.5 * SECOND)

    def test_a_file_cut_anywhere_is_read_up_to_its_last_whole_line(self):
        schema, *frames = timeline("jsonl", 3)
        whole = sum(range(CPUS))
        for kept in range(0, len(frames[2]) - 1, 37):
            rows = self.rows(self.save(schema + frames[0] + frames[1] + frames[2][:kept]))
            self.assertEqual([int(row["value"]) for row in rows], [whole, whole, 2 * whole])
            self.assert_noted(rows[-1], "cut-off")

    def test_a_damaged_line_is_named(self):
        schema, first = timeline("jsonl", 1)
        for line, cause in (('{"interval": 2, "value": [1]}', "'value'"), ("[]", "'interval'"),
                            ('{"interval": 2, "series": [{"scope": "cpu", "event": 1}], "value": [1]}', "'event'")):
            self.assertRegex(self.report(self.save(schema + first + line + "\n"), status=2).stderr, f":3: {cause}")

    def test_compare_reads_them(self):
        lines, rows = (self.save("".join(timeline(form, 3))) for form in ("jsonl", "csv"))
        self.assertIn(f"{3 * sum(range(CPUS)):,}", harness.msrstat("compare", lines, rows, status=0).stdout)

    def test_frames_from_a_pipe_are_reported_as_they_come(self):
        schema, first, second = timeline("jsonl", 2)
        command = [harness.MSRSTAT, "report", "--format", "csv", "--metric", "twice=2*cycles", "-"]
        with harness.Background(command, stdin=subprocess.PIPE) as report:
            report.stdin.write(schema + first)
            report.stdin.flush()
            early = harness.parse_csv("".join(report.stdout.readline() for _ in range(3)))
            self.assertEqual(early.value("twice"), 2 * sum(range(CPUS)))
            self.assertEqual(report.communicate(second)[0].count("twice"), 2)


class Streaming(stored_results.TestCase):
    def peak_kilobytes(self, form, intervals, output, piped):
        text, written = "".join(timeline(form, intervals)), self.files / f"out.{output}"
        written.unlink(missing_ok=True)
        report = subprocess.Popen(["time", "-f", "%M", harness.MSRSTAT, "report", "-o", written,
                                   "-" if piped else self.save(text)],
                                  stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        kilobytes = report.communicate(text if piped else "")[1]
        self.assertEqual(report.returncode, 0, kilobytes)
        if output == "csv":
            self.assertEqual(harness.parse_csv(written.read_text()).value(time=""), intervals * sum(range(CPUS)))
        return int(kilobytes)

    def test_memory_does_not_grow_with_the_length_of_a_timeline(self):
        harness.need("time")
        for form, output, piped in (("jsonl", "html", False), ("jsonl", "csv", True), ("json", "csv", False),
                                    ("csv", "jsonl", True), ("perf", "csv", False), ("jsonl", "txt", False)):
            with self.subTest(form, output=output):
                short, long = (self.peak_kilobytes(form, length, output, piped) for length in (50, 500))
                # Holding the 28,800 further counts would take 2,700 kB. ASan keeps what is freed.
                self.assertTrue(long < short + 1000 or harness.SANITIZED, (short, long))

    def test_rows_in_any_order_give_the_same_report(self):
        header, *rows = "".join(timeline("csv", 40)).splitlines(keepends=True)
        expected = self.rows("-A", self.save(header + "".join(rows)))
        for order in reversed(rows), sorted(rows, key=lambda row: row.split(",")[6]):
            text = header + "".join(order)
            self.assertEqual(self.rows("-A", self.save(text)), expected)
            self.assertEqual(self.report("--format", "csv", "-A", "-", input=text).csv(), expected)

    def test_a_pipe_that_cannot_be_read_again_says_why(self):
        refusal = self.report("-", input="".join(timeline("csv", 40)), env={"TMPDIR": "/nowhere"}, status=2)
        self.assertIn("TMPDIR", refusal.stderr)

    def test_the_timelines_of_several_ranks_keep_their_own_events(self):
        rows = "n,{0},1,1,1,,cpu{0},cpu,{1},{2},,1,ok,\n"
        pipe = self.files / "pipe"
        os.mkfifo(pipe)
        piped = HEADER + rows.format(1, "b", 7) + rows.format(1, "a", 5)
        threading.Thread(target=pipe.write_text, args=[piped]).start()
        merged = self.rows(self.save(HEADER + rows.format(0, "a", 1) + rows.format(0, "b", 2)), pipe)
        self.assertEqual({(row["rank"], row["name"], row["value"]) for row in merged if row["time"]},
                         {("0", "a", "1"), ("0", "b", "2"), ("1", "a", "5"), ("1", "b", "7")})
