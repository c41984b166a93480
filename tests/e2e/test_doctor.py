"""What stands between a user and the counters is named, by doctor and by run alike."""

import json
import os
import pathlib
import signal

from tests.e2e import harness

# The simulator's option, the check that fails, and words of the cause and of the remedy.
OBSTACLES = [
    ("driver=none", "driver", "msr driver is not loaded", "modprobe msr"),
    ("permission=none", "driver", "no permission to open", "sudo"),
    ("permission=no-rawio", "driver", "CAP_SYS_RAWIO", "sudo"),
    ("lockdown=on", "writes", "kernel lockdown (integrity)", "Secure Boot"),
    ("allow_writes=off", "writes", "allow_writes=off", "echo on"),
    ("pmu=none", "pmu", "virtual machine with no PMU", "pmu=on"),
]


def findings(machine, status):
    return {row["check"]: row for row in machine.msrstat("doctor", "--format", "csv", status=status).csv()}


def unlabelled(result):
    return [line for line in result.stdout.splitlines() if "[simulated]" not in line]


class Obstacles(harness.TestCase):
    def test_a_sound_machine_has_every_unit_and_no_register_is_written(self):
        machine = self.machine("genoa:sockets=2")
        found = findings(machine, 0)
        self.assertIn("simulated", found.pop("simulated")["finding"])
        self.assertEqual({row["verdict"] for row in found.values()}, {"ok"})
        self.assertIn("24 instances with 4 counters", found["amd_umc"]["finding"])
        self.assertEqual((machine.counts()["writes"], machine.counts()["tainted"]), (0, 0))

    def test_each_obstacle_fails_its_own_check_alone_and_the_kernel_stays_untainted(self):
        for model in ("genoa", "skylake-sp"):
            for option, check, cause, remedy in OBSTACLES:
                with self.subTest(model=model, option=option):
                    machine = self.machine(f"{model}:{option}")
                    found = findings(machine, 1)
                    self.assertEqual([name for name, row in found.items() if row["verdict"] == "failed"], [check])
                    self.assertIn(cause, found[check]["finding"])
                    self.assertIn(remedy, found[check]["remedy"])
                    self.assertEqual(found["cpu"]["verdict"], "unavailable")
                    self.assertEqual(machine.counts()["tainted"], 0)

    def test_run_fails_with_doctors_words_before_the_workload_and_prints_no_count(self):
        for model in ("genoa", "opteron-6172", "skylake-sp"):
            for option, *_ in OBSTACLES:
                with self.subTest(model=model, option=option):
                    machine = self.machine(f"{model}:{option}")
                    doctor = machine.msrstat("doctor", status=1)
                    run = machine.msrstat("run", "-C", "0", "-e", "cycles", "--", "echo", "started", status=125)
                    self.assertEqual((run.stdout, run.stderr), ("", doctor.stderr))
                    machine.assert_as_found()

    def test_a_guest_with_no_pmu_is_told_so_and_not_that_access_is_denied(self):
        machine = self.machine("genoa:pmu=none,driver=none,permission=none")
        for event in ("cycles", "power/energy-pkg/", "amd_df/event=0x1f,umask=0x7fe/"):
            run = machine.msrstat("run", "-e", event, "--", "true", status=125)
            self.assertIn("virtual machine with no PMU", run.stderr)
        explained = machine.msrstat("explain", "--format", "json", "ex_ret_instr", status=0).json()
        self.assertEqual(int(explained["control"], 16), 0x4300C0)

    def test_energy_needs_no_write_so_lockdown_leaves_it_available(self):
        found = findings(self.machine("genoa:lockdown=on"), 1)
        self.assertEqual((found["amd_umc"]["verdict"], found["power"]["verdict"]), ("unavailable", "ok"))

    def test_allow_writes_concerns_only_msrs_but_lockdown_pci_too(self):
        self.assertEqual(findings(self.machine("haswell-ep:allow_writes=off"), 1)["uncore_imc"]["verdict"], "ok")
        machine = self.machine("haswell-ep:lockdown=on")
        self.assertIn("lockdown", findings(machine, 1)["uncore_imc"]["finding"])
        run = machine.msrstat("run", "-C", "0", "-e", "UNC_M_CAS_COUNT.RD", "--", "true", status=125)
        self.assertIn("kernel lockdown (integrity)", run.stderr)

    def test_hidden_pci_devices_take_away_their_units_alone(self):
        found = findings(self.machine("sandybridge-ep:pci=hidden"), 0)
        self.assertEqual(found["uncore_imc"]["verdict"], "unavailable")
        self.assertIn("firmware", found["uncore_imc"]["remedy"])
        self.assertEqual((found["cpu"]["verdict"], found["uncore_cbox"]["verdict"]), ("ok", "ok"))

    def test_a_watchdog_that_holds_no_counter_is_no_warning(self):
        self.assertEqual(findings(self.machine("milan:detector=buddy"), 0)["watchdog"]["verdict"], "ok")

    def test_the_watchdog_is_a_warning_with_the_option_that_pauses_it(self):
        found = findings(self.machine("milan:watchdog=on"), 0)
        self.assertEqual(found["watchdog"]["verdict"], "warning")
        self.assertIn("--pause-watchdog", found["watchdog"]["remedy"])

    def test_a_state_directory_that_others_can_write_to_stops_run_and_doctor_alike(self):
        machine = self.machine("genoa")
        machine.state_directory.mkdir()
        machine.state_directory.chmod(0o777)
        self.assertEqual(findings(machine, 1)["journal"]["verdict"], "failed")
        self.assertEqual(machine.msrstat("run", "--", "true", status=125).stderr, machine.msrstat("doctor").stderr)

    def test_a_dead_runs_journal_is_pointed_out_and_left_for_restore(self):
        machine = self.machine("genoa")
        run = machine.start("run", "-C", "0", "-e", "cycles", workload=["pause"])
        machine.simctl("await")
        run.send_signal(signal.SIGSTOP)
        for pid in (*run.children(), run.pid):
            os.kill(pid, signal.SIGKILL)
            harness.wait_until(lambda: not harness.is_running(pid), "it has died")
        for _ in range(2):
            self.assertIn("msrstat restore", findings(machine, 0)["journal"]["remedy"])
        machine.msrstat("restore")
        self.assertEqual(findings(machine, 0)["journal"]["verdict"], "ok")

    def test_an_unknown_model_says_so_and_keeps_its_cores(self):
        for model in ("amd-unknown", "intel-unknown"):
            found = findings(self.machine(model), 0)
            self.assertEqual((found["model"]["verdict"], found["cpu"]["verdict"]), ("warning", "ok"))

    def test_this_machine_if_it_is_a_guest_with_no_pmu_is_called_one(self):
        pmus = pathlib.Path("/sys/bus/event_source/devices")
        if "hypervisor" not in pathlib.Path("/proc/cpuinfo").read_text() or list(pmus.glob("cpu*")):
            self.skipTest("this machine has counters, which tests leave alone")
        doctor = harness.msrstat("doctor", status=1)
        self.assertIn("virtual machine with no PMU", doctor.stderr)
        run = harness.msrstat("run", "--", "echo", "started", status=125)
        self.assertEqual((run.stdout, run.stderr), ("", doctor.stderr))


class MsrSafe(harness.TestCase):
    def test_an_ordinary_user_counts_through_it(self):
        machine = self.machine("genoa:msr-safe=on,permission=none")
        self.assertIn("msr-safe", findings(machine, 0)["driver"]["finding"])
        counts = machine.count("-C", "2-3", "-e", "instructions", workload=["inject cpu:2-3 0xc0 500"])
        self.assertEqual(counts.value("instructions"), 1000)
        self.assertGreater(machine.counts()["batches"], 0)
        machine.assert_as_found()

    def test_a_unit_that_its_allowlist_lacks_is_unavailable(self):
        machine = self.machine("genoa:msr-safe=on,permission=none")
        machine.msrstat("plan", "--model", "genoa", "-e", "cycles", "--format", "allowlist", "-o", "list", status=0)
        machine.simctl("allowlist list")
        found = findings(machine, 0)
        self.assertEqual((found["cpu"]["verdict"], found["amd_df"]["verdict"]), ("ok", "unavailable"))
        self.assertIn("--format allowlist", found["amd_df"]["remedy"])


class CpuSets(harness.TestCase):
    def test_a_job_with_two_of_128_cpus_sees_the_true_layout_and_is_pinned_inside_them(self):
        machine = self.machine("genoa:sockets=2,cores=32,cpuset=40+104")
        found = findings(machine, 0)
        self.assertIn("128 CPUs online (0-127), in 64 cores and 2 sockets", found["topology"]["finding"])
        self.assertIn("2 of the 128 online CPUs: 40,104", found["cpuset"]["finding"])
        counts = machine.count("-A", "-e", "cycles", workload=["affinity"])
        self.assertEqual([row["scope"] for row in counts], ["cpu40", "cpu104"])
        self.assertEqual(counts.result.stdout, "40,104\n")

    def test_cpus_keep_their_numbers_inside_a_cpuset_and_cpu_0_never_becomes_cpu_3(self):
        machine = self.machine("genoa:cpuset=3-4")
        self.assertTrue(findings(machine, 0)["cpuset"]["finding"].endswith(": 3-4"))
        for cpus in ("0", "S0:0"):
            refused = machine.msrstat("run", "-C", cpus, workload=["affinity"], status=125)
            self.assertEqual(refused.stdout, "")
            self.assertRegex(refused.stderr, r"CPUs? 0")
        self.assertEqual(machine.writes(), [])


class Dumps(harness.TestCase):
    def test_a_plan_for_the_dump_is_the_plan_on_the_machine(self):
        for model, group in (("genoa:sockets=2,missing=3", "mem"), ("skylake-sp:sockets=2,pci=reversed", "mem"),
                             ("sapphirerapids", "mem"), ("alderlake:watchdog=on", "ipc"), ("milan:watchdog=on", "ipc")):
            with self.subTest(model=model):
                machine = self.machine(model)
                machine.msrstat("doctor", "--dump", "-o", "machine.json", status=0)
                plan = ("plan", "-a", "-g", group, "--format", "csv")
                there = machine.msrstat(*plan, status=0)
                anywhere = harness.msrstat(*plan, "--machine", machine.folder / "machine.json", status=0)
                self.assertEqual(unlabelled(anywhere), unlabelled(there))

    def test_an_ordinary_user_gets_a_dump_that_says_what_is_missing(self):
        dump = self.machine("genoa:permission=none").msrstat("doctor", "--dump", status=0).json()
        pmus = {pmu["name"]: pmu for pmu in dump["pmus"]}
        self.assertEqual(len(pmus["amd_umc"]["instances"]), 12)
        self.assertIn("no permission", pmus["power"]["unavailable"]["cause"])
        self.assertIn("simulated", [note["code"] for note in dump["notes"]])

    def test_a_dump_that_went_through_an_editor_reads_the_same(self):
        machine = self.machine("genoa")
        text = machine.msrstat("doctor", "--dump", status=0).stdout
        edited = "\ufeff" + json.dumps(json.loads(text), indent="\t", sort_keys=True).replace("\n", "\r\n") + "\r\n\r\n"
        listings = []
        for contents in (text, edited):
            (machine.folder / "machine.json").write_bytes(contents.encode())
            listings.append(machine.msrstat("list", "cpus", "--machine", "machine.json", status=0).stdout)
        self.assertEqual(*listings)

    def test_a_cut_or_huge_file_is_refused_by_name(self):
        machine = self.machine("genoa")
        path = machine.folder / "machine.json"
        path.write_text(machine.msrstat("doctor", "--dump", status=0).stdout[:2000])
        self.assertIn("machine.json", machine.msrstat("list", "cpus", "--machine", path, status=2).stderr)
        os.truncate(path, 1 << 30)
        self.assertIn("machine.json", machine.msrstat("list", "cpus", "--machine", path, status=2).stderr)
