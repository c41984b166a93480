"""selftest's report: it covers every unit, asks perf, names nobody, and is a machine that the model loads."""

import getpass
import json
import socket

from tests.e2e import dumps, harness, test_cross_check

REPORT = "msrstat-selftest.json"
PPINS = {0x4E, 0x4F, 0xC00102F0, 0xC00102F1}


def report_of(machine, *arguments, status=0, **options):
    machine.msrstat("selftest", *arguments, status=status, **options)
    return json.loads((machine.folder / REPORT).read_text())


def verdicts(report):
    return [(row["check"], row["cpu"], row["pmu"], row["verdict"]) for row in report["checks"]]


class Units(harness.TestCase):
    def test_every_unit_passes_a_check_or_has_a_reason(self):
        for model, unchecked in (("genoa", ""), ("haswell-ep:sockets=2", "throttle"), ("alderlake", "throttle"),
                                 ("meteorlake", "throttle"), ("skylake-sp", "throttle uncore_upi"),
                                 ("sapphirerapids:sockets=2", "throttle uncore_cxlcm uncore_cxldp uncore_hbm"),
                                 ("graniterapids:sockets=2", "throttle uncore_cxlcm uncore_cxldp uncore_ubox")):
            with self.subTest(model=model):
                machine = self.machine(model)
                units = {row["pmu"] for row in machine.msrstat("list", "units", "--format", "csv", status=0).csv()}
                rows = report_of(machine, *(["-C", "0"] if "sockets" in model else []))["checks"]
                passed = {row["pmu"] for row in rows if row["verdict"] == "passed"}
                self.assertCountEqual(units - passed, unchecked.split())
                self.assertCountEqual([row["pmu"] for row in rows if not row["check"] and row["detail"]],
                                      unchecked.split())

    def test_a_dump_of_idle_cores_passes(self):
        rows = report_of(self.machine(dumps.path("epyc-9124")), "-C", "0")["checks"]
        self.assertIn(("core-power", "passed"), [(row["check"], row["verdict"]) for row in rows])

    def test_a_box_that_stands_still_fails(self):
        rows = report_of(self.machine("skylake-sp:sockets=2,writes=dropped"), "-C", "0", status=1)["checks"]
        self.assertLessEqual({"pcu-clock", "iio-clock"}, {row["check"] for row in rows if row["verdict"] == "failed"})


class Obstacles(harness.TestCase):
    def test_a_machine_under_lockdown_is_still_described(self):
        machine = self.machine("skylake-sp:sockets=2,lockdown=on")
        report = report_of(machine, status=2)
        self.assertEqual(report["checks"], [])
        self.assertIn(("writes", "failed"), [(row["check"], row["verdict"]) for row in report["doctor"]])
        self.assertIn("2 sockets", self.machine(str(machine.folder / REPORT)).msrstat("doctor", status=0).stdout)

    def test_a_report_without_checks_replaces_nothing(self):
        machine = self.machine("genoa:lockdown=on")
        (machine.folder / REPORT).write_text('{"earlier": 1}')
        self.assertEqual(report_of(machine, status=2), {"earlier": 1})

    def test_without_the_driver_there_is_only_the_remedy(self):
        machine = self.machine("genoa:driver=none")
        self.assertIn("modprobe msr", machine.msrstat("selftest", status=2).stderr)
        self.assertFalse((machine.folder / REPORT).exists())


class BesidePerf(test_cross_check.CrossChecking):
    def rows(self, status=0, **env):
        report = report_of(self.model, "-C", "2", status=status, env=env)
        self.model.assert_as_found()
        return [row for row in report["checks"] if row["check"] == "perf"]

    def test_both_count_the_same_run_of_a_kernel(self):
        self.assertEqual([(row["expected"], row["measured"], row["verdict"]) for row in self.rows()],
                         [(40000000, 40000000, "passed"), (8000000, 8000000, "passed")])

    def test_a_difference_fails(self):
        self.assertEqual([(row["expected"], row["verdict"]) for row in self.rows(status=1, PERF_PERCENT="110")],
                         [(44000000, "failed"), (8800000, "failed")])

    def test_two_zeros_are_no_agreement(self):
        self.model.env["MSRSTAT_SIM"] += ",miscount=0"
        self.assertEqual([row["verdict"] for row in self.rows(status=1)], ["skipped", "skipped"])

    def test_a_perf_that_is_missing_or_broken_is_skipped_with_the_reason_but_no_path(self):
        (self.model.folder / "perf").write_text("#!/bin/sh\necho 'cannot read /home/alice/.perfconfig' >&2\nexit 1\n")
        for env, reason in ({"PATH": "/nowhere"}, "needs perf on the PATH"), ({}, "cannot read PATH"):
            [row] = self.rows(**env)
            self.assertEqual(row["verdict"], "skipped")
            self.assertIn(reason, row["detail"])
            self.assertNotIn("alice", (self.model.folder / REPORT).read_text())

    def test_the_real_perf_is_not_set_beside_a_simulated_machine(self):
        del self.model.env["MSRSTAT_SIM_PERF"]
        report_of(self.model, "-C", "2")
        self.assertEqual(self.lines("arguments"), [])


class Privacy(harness.TestCase):
    def test_no_serial_number_is_read_or_stored(self):
        source = self.machine()
        machine = self.machine(dumps.changed(source.folder, "xeon-e5-2697v4-2s", "msr all 4f 5e71a15e71a1",
                                             "cpuid all 3 0 0 0 5e71a1 5e71a1", "pci 0000:03:00.0 15b3:1017 0200 0",
                                             "config 0000:03:00.0 104 5e71a1"))
        text = json.dumps(report_of(machine, "-C", "0"))
        for secret in "5e71a1", "15b3", str(machine.folder), str(source.folder):
            self.assertNotIn(secret, text)
        for name in socket.gethostname(), getpass.getuser():
            self.assertNotIn(f'"{name}"', text)
        self.assertEqual([access for access in machine.log()
                          if access.where.startswith("cpu") and access.address in PPINS], [])


class RoundTrip(harness.TestCase):
    def test_a_report_loads_as_the_machine_that_it_was_made_on(self):
        real = [dumps.path(name) for name in ("xeon-e5-2697v4-2s", "core-i5-12500")]
        for description in ("genoa:sockets=2", "opteron-6172", "skylake-sp:sockets=2", "meteorlake", "rome:offline=3",
                            *real):
            with self.subTest(machine=description):
                machine = self.machine(harness.with_option(description, "clock=manual"))
                first = report_of(machine, "-C", "0")
                second = report_of(self.machine(f"{machine.folder / REPORT}:clock=manual"), "-C", "0")
                for member in "vendor", "family", "model", "stepping", "brand", "generation", "online", "cpus", "pmus":
                    self.assertEqual(second["machine"][member], first["machine"][member], member)
                self.assertEqual(verdicts(second), verdicts(first))

    def test_the_dump_repeats_what_a_real_machines_dump_says(self):
        name = "xeon-e5-2697v4-2s"
        dump = report_of(self.machine(dumps.path(name)), "-C", "0")["dump"]
        recorded = [line for line in (dumps.FOLDER / f"{name}.txt").read_text().splitlines()
                    if line.startswith(("cpuid all 1 ", "cpuid all a ", "cpuid all 8000000", "config "))]
        self.assertGreater(len(recorded), 5)
        self.assertEqual([line for line in recorded if line not in dump], [])

    def test_a_file_with_no_dump_is_refused(self):
        machine = self.machine(str(harness.ROOT / "tests/e2e/data/stored/machine-1.json"))
        self.assertIn("holds no dump", machine.msrstat("doctor", status=2).stderr)
