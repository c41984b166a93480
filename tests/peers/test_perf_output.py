"""The installed perf's own output, on software events, is read in every layout, mode and locale."""

import itertools
import os
import pathlib
import tempfile

from tests.e2e import harness

LOCALES = {"de_DE": "ISO-8859-1", "fr_FR": "ISO-8859-1", "de_CH": "ISO-8859-1", "en_IN": "ISO-8859-1"}
LAYOUTS = [[], ["-j"], *(["-x", separator] for separator in (",", ";", "\t", " ", ".", " | "))]
EVENTS = ["-e", "duration_time,task-clock,page-faults"]


class RealPerf(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        harness.need("perf", "localedef")
        harness.require(harness.run(["perf", "stat", "-j", *EVENTS, "true"]).returncode == 0, "needs a perf that works")
        folder = tempfile.TemporaryDirectory(prefix="msrstat-test.")
        cls.addClassCleanup(folder.cleanup)
        cls.home = pathlib.Path(folder.name)
        for name, charset in LOCALES.items():
            harness.run(["localedef", "-i", name, "-f", charset, cls.home / name])
        harness.require(cls.run_in("de_DE", ["locale", "decimal_point"]).stdout == ",\n", "needs the locales package")

    @classmethod
    def run_in(cls, locale, argv):
        return harness.run(argv, env={"LOCPATH": str(cls.home), "LC_ALL": locale}, cwd=cls.home, status=0)

    def read(self, printed):
        return harness.msrstat("report", "--format", "csv", "-A", "-", input=printed, status=0).csv()

    def test_the_values_are_the_raw_counts_that_perf_logs(self):
        for locale, layout in itertools.product(["C", *LOCALES], LAYOUTS):
            with self.subTest(locale=locale, layout=layout):
                printed = self.run_in(locale, ["perf", "stat", "-v", *layout, *EVENTS, "true"]).stderr
                raw = {words[0].rstrip(":"): int(words[1]) for words in map(str.split, printed.splitlines())
                       if len(words) == 4 and words[0].endswith(":") and "".join(words[1:]).isdigit()}
                counts = self.read(printed)
                self.assertEqual(len(counts), 3, printed)
                for row in counts:
                    self.assertAlmostEqual(float(row["value"]), raw[row["name"]] / (1e6 if row["unit"] == "msec" else 1),
                                           delta=0.0051, msg=printed)

    def test_every_mode_gives_each_place_its_value(self):
        cpu = min(os.sched_getaffinity(0))
        harness.require(harness.run(["perf", "stat", "-C", cpu, *EVENTS, "true"]).returncode == 0, "needs perf -C")
        modes = {"-A": f"cpu{cpu}", "--per-core": "core0", "--per-die": "node0", "--per-socket": "socket",
                 "--per-node": "numa", "-r2": "total", "-I20 -A": f"cpu{cpu}", "-I20 --summary": "total",
                 "-I20 --per-socket": "socket", "-r2 --table": "total"}
        for (mode, scope), layout in itertools.product(modes.items(), LAYOUTS[:3]):
            with self.subTest(mode=mode, layout=layout):
                printed = self.run_in("fr_FR", ["perf", "stat", "-C", cpu, "-e", "cpu-clock", *mode.split(), *layout,
                                                "sleep", "0.03"]).stderr
                counts = self.read(printed)
                (name,) = {row["name"] for row in counts}
                self.assertIn(name, ("cpu-clock", "cpu-clock [software]"))  # under -A, newer perf adds the PMU
                row = counts.row(name, time="")
                self.assertEqual(len(counts), printed.count("cpu-clock") + ("-I" in mode and "summary" not in mode))
                self.assertEqual((row["scope"][:len(scope)], row["unit"]), (scope, "msec"), printed)
                self.assertGreater(float(row["value"]), 29, printed)

    def test_perf_takes_the_command_of_a_cross_check(self):
        """The events are exchanged for a software one, since those of the simulated CPU are not this one's."""
        harness.require(0 in os.sched_getaffinity(0), "needs CPU 0")
        harness.require(harness.run(["perf", "stat", "-C", "0", *EVENTS, "true"]).returncode == 0, "needs perf -C")
        machine = self.machine("genoa")
        (machine.folder / "perf").write_text(
            '#!/bin/sh\nfor word; do shift; [ "$word" = cpu/event=0xc0/ ] && word=software/config=0,name=instructions/\n'
            'set -- "$@" "$word"; done; PATH=${PATH#*:} exec perf "$@"\n')
        (machine.folder / "perf").chmod(0o755)
        for options in ["-r", "2", "--", "true"], ["-D", "10", "--duration", "20ms"], ["--duration", "20ms", "sleep", "9"]:
            result = machine.msrstat("run", "--cross-check", "-C", "0", "-e", "instructions", *options, status=1,
                                     env={"PATH": f"{machine.folder}:{os.environ['PATH']}", "MSRSTAT_SIM_PERF": "1"})
            self.assertRegex(result.stderr, r"instructions +0 +instructions +[1-9][\d,]+ +differ")
