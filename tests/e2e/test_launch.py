"""The workload runs as it would without msrstat, but pinned."""

import json
import os
import pathlib
import pty
import resource
import shutil
import signal
import subprocess
import sys

from tests.e2e import harness

NOBODY = 65534
BURN = "python3 -c 'import time\nwhile time.process_time() < 0.2: pass'"


class Launching(harness.TestCase):
    def setUp(self):
        self.box = self.machine("genoa")

    def arguments(self, command, options):
        return ["run", "-C", "2", "-e", "instructions", "-o", "counts.csv", *options, "--", *command]

    def launch(self, *command, options=(), **keywords):
        return self.box.msrstat(*self.arguments(command, options), **keywords)

    def start(self, *command, options=(), **keywords):
        return self.box.start(*self.arguments(command, options), **keywords)


class Transparency(Launching):
    def test_arguments_arrive_byte_for_byte(self):
        words = [b"two words", b"", b"-e", b"--", b"$HOME `id` *", b"line\nbreak", b"\xff\xfe", b"'\""]
        printed = self.launch("printf", "%s\\0", *words, status=0).stdout
        self.assertEqual(printed.encode(errors="surrogateescape").split(b"\0")[:-1], words)

    def test_streams_are_the_workloads_own(self):
        result = self.launch("sh", "-c", "cat; echo noise >&2", input="fed\n", status=0)
        self.assertEqual(result.stdout, "fed\n")
        self.assertEqual(result.stderr.splitlines()[0], "noise")

    def test_the_environment_gains_only_the_variable_for_regions(self):
        for rank in {}, {"PMI_RANK": "1"}:
            ours = self.launch("env", "-0", env=rank, status=0).stdout.split("\0")
            self.assertEqual([entry for entry in ours if not entry.startswith("MSRSTAT_REGIONS_1=")],
                             self.box.run(["env", "-0"], env=rank).stdout.split("\0"))

    def test_a_closed_stream_stays_closed(self):
        self.launch("test", "!", "-e", "/proc/self/fd/0", preexec_fn=lambda: os.close(0), status=0)

    def test_only_inherited_descriptors_arrive(self):
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        self.addCleanup(os.close, writing)
        command = ["sh", "-c", "ls /proc/$$/fd"]
        self.assertEqual(self.launch(*command, pass_fds=[writing], status=0).stdout,
                         harness.run(command, pass_fds=[writing]).stdout)

    def test_signal_state_and_limits_are_as_inherited(self):
        def inherit():
            for number in signal.SIGHUP, signal.SIGCHLD, signal.SIGPIPE:
                signal.signal(number, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
            resource.setrlimit(resource.RLIMIT_NOFILE, (100, 1000))

        command = ["grep", "-hE", "^(Sig(Blk|Ign)|Max)", "/proc/self/status", "/proc/self/limits"]
        alone = harness.run(command, preexec_fn=inherit, status=0).stdout
        self.assertRegex(alone, r"open files +100 +1000")
        self.assertEqual(self.launch(*command, preexec_fn=inherit, status=0).stdout, alone)

    def test_exit_status_is_the_workloads(self):
        self.launch("sh", "-c", "exit 7", status=7)
        self.launch("sh", "-c", "kill -USR1 $$", status=128 + signal.SIGUSR1)

    def test_a_script_with_no_interpreter_line_runs(self):
        (self.box.folder / "job").write_text("exit 5\n")
        (self.box.folder / "job").chmod(0o755)
        self.launch("./job", status=5)


class Refusals(Launching):
    def test_a_program_that_cannot_run_is_refused_before_any_write(self):
        (self.box.folder / "plain").write_text("")
        shutil.copy("/bin/true", self.box.folder / "here")
        for name, status, remedy in [("no-such-program", 127, "PATH"), ("./plain", 126, "may execute"),
                                     ("/", 126, "may execute"), ("here", 127, "./"), ("ls -l", 127, "sh -c"),
                                     ("", 127, "name")]:
            with self.subTest(name):
                self.assertIn(remedy, self.launch(name, status=status).stderr)
        self.assertEqual(self.box.writes(), [])

    def test_a_script_saved_with_crlf_gets_the_cause_and_no_counts(self):
        (self.box.folder / "job").write_bytes(b"#!/bin/sh\r\ntrue\r\n")
        (self.box.folder / "job").chmod(0o755)
        result = self.box.msrstat("run", "-C", "2", "-e", "instructions", "--", "./job", status=127)
        self.assertIn("CRLF", result.stderr)
        self.assertNotIn("instructions", result.stderr)
        self.box.assert_as_found()

    def test_a_setuid_or_setgid_copy_refuses_to_run(self):
        harness.need("root")
        folder = self.folder()
        folder.chmod(0o755)
        harness.require(not os.statvfs(folder).f_flag & os.ST_NOSUID, "needs a folder that honours setuid")
        copy = shutil.copy(harness.MSRSTAT_SIM, folder)
        os.chown(copy, NOBODY, NOBODY)
        # LeakSanitizer cannot examine a setuid process, and exits with a status of its own.
        for mode, status in (0o2755, 125), (0o4755, None if harness.SANITIZED else 125):
            os.chmod(copy, mode)
            result = harness.run([copy, "run", "-C", "0", "--", "echo", "ran"], status=status)
            self.assertIn("refusing to run setuid", result.stderr)
            self.assertEqual(result.stdout, "")


class Signals(Launching):
    FAMILY = "sleep 600 & echo $!; (sleep 600 & echo $!); echo $$; wait"

    def test_a_stop_signal_leaves_no_descendant_behind(self):
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL:
            with self.subTest(number.name):
                run = self.start("sh", "-c", self.FAMILY, preexec_fn=lambda: (
                    signal.signal(signal.SIGINT, signal.SIG_DFL), signal.signal(signal.SIGHUP, signal.SIG_DFL)))
                family = [int(run.stdout.readline()) for _ in range(3)]
                run.send_signal(number)
                run.finish(-number if number == signal.SIGKILL else 128 + number)
                harness.wait_until(lambda: not any(map(harness.is_running, family)), "the family has gone")
                harness.wait_until(lambda: not self.box.differences(), "the registers are back")

    def test_registers_are_back_while_a_stubborn_workload_lingers_and_a_second_signal_ends_it(self):
        run = self.start("sh", "-c", "trap 'echo caught' TERM; echo ready; while :; do sleep 0.01; done")
        run.stdout.readline()
        run.terminate()
        self.assertEqual(run.stdout.readline(), "caught\n")
        harness.wait_until(lambda: not self.box.differences(), "the registers are back")
        run.terminate()
        run.finish(128 + signal.SIGKILL)

    def test_a_checkpoint_may_take_its_time_and_the_result_does_not_wait_for_it(self):
        saver = "trap 'read _ </dev/fd/3; echo saved; exit 4' INT; echo ready; while :; do sleep 0.01; done"
        wrapper = ["python3", "-c", "import os, sys; os.spawnvp(os.P_WAIT, 'sh', sys.argv[1:])"]
        for number, (command, status) in enumerate((([], 4), (wrapper, 128 + signal.SIGINT))):
            run = self.box.start("run", "-C", number, "-o", f"{number}.csv", "--", *command, "sh", "-c",
                                 f"exec 3<&0; {saver}", stdin=subprocess.PIPE,
                                 preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
            run.stdout.readline()
            run.send_signal(signal.SIGINT)
            while "second Ctrl-C" not in (run.stderr.readline() or self.fail("msrstat did not wait")):
                continue
            self.assertIn("interrupted", (self.box.folder / f"{number}.csv").read_text())
            self.box.assert_as_found()
            self.assertEqual(run.finish(status).stdout, "saved\n")

    def test_duration_ends_descendants_that_have_no_environment_and_spares_the_shells_other_children(self):
        family = "(env -i setsid sleep 600 & echo $!); env -i sleep 600 & echo $!; wait"
        box = self.machine("genoa:clock=manual")
        run = box.spawn(["sh", "-c", 'sleep 600 >&- 2>&- & echo $!; exec "$@"', "sh", harness.MSRSTAT_SIM,
                         *self.arguments(["sh", "-c", family], ["--duration", "1"])])
        stranger, *descendants = [int(run.stdout.readline()) for _ in range(3)]
        self.addCleanup(os.kill, stranger, signal.SIGKILL)
        box.simctl("await", "advance 1s")
        run.finish(0)
        self.assertEqual(list(filter(harness.is_running, [stranger, *descendants])), [stranger])

    def test_the_guardian_has_a_command_line_of_its_own(self):
        run = self.start("sh", "-c", "echo; exec sleep 600")
        run.stdout.readline()
        guardian = pathlib.Path(f"/proc/{run.children()[0]}/cmdline")
        harness.wait_until(lambda: guardian.read_text().strip("\0") == "msr-guardian", "it has renamed itself")

    def test_other_signals_are_passed_on_and_counting_goes_on(self):
        inject = f"{harness.SIMCTL} inject cpu:2 0xc0 77"
        run = self.start("sh", "-c", f"trap '{inject}; exit 3' USR1; echo ready; while :; do sleep 0.01; done")
        run.stdout.readline()
        run.send_signal(signal.SIGUSR1)
        run.finish(3)
        self.assertEqual(harness.parse_csv((self.box.folder / "counts.csv").read_text()).value("instructions"), 77)

    def test_under_nohup_a_hangup_changes_nothing(self):
        run = self.start("sh", "-c", f"echo ready; read line; {harness.SIMCTL} inject cpu:2 0xc0 77",
                         stdin=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        run.stdout.readline()
        run.send_signal(signal.SIGHUP)
        run.finish(0)
        self.assertEqual(harness.parse_csv((self.box.folder / "counts.csv").read_text()).value("instructions"), 77)

    def test_control_c_reaches_the_workload_once(self):
        program = ("import signal as s, sys\n"
                   "s.pthread_sigmask(s.SIG_BLOCK, [s.SIGINT]); print('ready', flush=True)\n"
                   "s.sigwait([s.SIGINT]); sys.exit(12 if s.sigtimedwait([s.SIGINT], 0.3) else 11)")
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        run = self.start("python3", "-c", program, preexec_fn=lambda: (
            signal.signal(signal.SIGINT, signal.SIG_DFL), os.close(os.open(os.ttyname(terminal), os.O_RDWR))))
        run.stdout.readline()
        os.write(keyboard, b"\x03")
        run.finish(11)


class AsCaller(Launching):
    def test_the_workload_loses_every_trace_of_root(self):
        harness.need("root")
        sudo = {"SUDO_UID": str(NOBODY), "SUDO_GID": "4321", "SUDO_USER": "nobody"}
        status = self.launch("cat", "/proc/self/status", options=["--as-caller"], env=sudo, status=0).stdout
        fields = {line.split()[0]: line.split()[1:] for line in status.splitlines()}
        self.assertEqual(fields["Uid:"], [str(NOBODY)] * 4)
        self.assertEqual(fields["Gid:"], ["4321"] * 4)
        self.assertEqual(fields["Groups:"], ["4321"])
        self.assertEqual(int(fields["CapPrm:"][0], 16), 0)

    def test_a_user_that_only_a_directory_service_knows_gets_name_home_and_groups(self):
        harness.need("root")
        (self.box.folder / "getent").write_text(
            '#!/bin/sh\ncase "$1 $3" in "passwd 54321") echo "ada:*:54321:500:Ada:/nfs/ada:/bin/sh" ;;\n'
            '"initgroups ada") echo "ada                   600 700" ;; *) exit 2 ;; esac\n')
        (self.box.folder / "getent").chmod(0o755)
        for uid, printed in ("54321", "ada /nfs/ada 500 600 700\n"), ("54322", "x none 500\n"):
            result = self.launch("sh", "-c", "echo $USER ${HOME-none} $(id -G)", options=["--as-caller"], status=0, env={
                "PATH": f"{self.box.folder}:{os.environ['PATH']}", "HOME": "/root", "SUDO_UID": uid, "SUDO_GID": "500",
                "SUDO_USER": "x"})
            self.assertEqual((result.stdout, "getent does not know" in result.stderr), (printed, uid == "54322"))

    def test_the_program_is_looked_for_as_the_caller(self):
        harness.need("root")
        shutil.copy("/bin/false", self.box.folder / "true")  # first on the PATH, in a folder that is root's alone
        self.launch("true", options=["--as-caller"], status=0, env={
            "PATH": f"{self.box.folder}:{os.environ['PATH']}", "SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)})

    def test_without_a_caller_it_is_refused(self):
        for uid in "", "alice", "-1", "4294967295":
            with self.subTest(uid):
                result = self.launch("true", options=["--as-caller"], env={"SUDO_UID": uid, "SUDO_GID": "1"}, status=125)
                self.assertIn("SUDO_UID", result.stderr)
        self.assertEqual(self.box.writes(), [])


class Placement(harness.TestCase):
    def test_the_workload_is_pinned_where_it_is_counted_unless_told_otherwise(self):
        machine = self.machine("genoa")
        for options, cpus in (["-C", "2-3,8"], "2-3,8"), (["-C", "2", "--pin", "5"], "5"):
            self.assertEqual(machine.count(*options, workload=["affinity"]).result.stdout.strip(), cpus)

    def test_only_a_cpuset_keeps_it_from_a_cpu(self):
        self.assertEqual(self.machine("genoa:affinity=0-1").count("-C", "4", workload=["affinity"]).result.stdout, "4\n")
        refusal = self.machine("genoa:cpuset=0-1").count("-C", "0", "--pin", "4", workload=["exit 0"], status=125)
        self.assertIn("cpuset", refusal.result.stderr)

    def test_loading_the_openmp_runtime_confines_no_thread(self):
        cpus = sorted(os.sched_getaffinity(0))  # the runtime would bind its threads on the real machine
        harness.require(len(cpus) > 1, "needs two CPUs")
        counts = self.machine("genoa:sockets=2,cores=96").count(
            "-C", ",".join(map(str, cpus)), "--", harness.workload_program("openmp_helper"))
        self.assertEqual(counts.result.stdout, f"{len(cpus)}\n")

    def test_each_openmp_worker_gets_one_cpu_whatever_other_threads_start(self):
        cpus = sorted(os.sched_getaffinity(0))[:4]  # the runtime binds its threads on the real machine
        harness.require(len(cpus) > 1, "needs two CPUs")
        counts = self.machine("genoa:sockets=2,cores=96").count(
            "-C", ",".join(map(str, cpus)), "--pin-threads", "--", harness.workload_program("openmp_places"),
            env={"OMP_NUM_THREADS": str(len(cpus))})
        self.assertCountEqual(counts.result.stdout.splitlines(), [f"worker {cpu}" for cpu in cpus])

    def test_the_users_own_placement_is_left_alone(self):
        counts = self.machine().count("-C", "0-3", "--pin-threads", "--", "sh", "-c", "echo $OMP_PROC_BIND ${OMP_PLACES-unset}",
                                      env={"OMP_PROC_BIND": "spread"})
        self.assertEqual(counts.result.stdout, "spread unset\n")

    def pinned_threads(self, cpus, *command):
        machine = self.machine()
        machine.msrstat("run", "-C", cpus, "--pin-threads", "-o", "r.json", "--", *command, status=0)
        return json.loads((machine.folder / "r.json").read_text())["origins"][0]["threads"]

    def test_each_thread_of_a_static_program_gets_a_cpu_of_its_own(self):
        threads = self.pinned_threads("2-4,9", harness.workload_program("static_threads"), 3, 1)
        self.assertCountEqual([thread["cpus"] for thread in threads], ["2", "3", "4", "9"])
        self.assertEqual([thread["cpu"] for thread in threads if thread["pid"] == thread["tid"]], [2])

    def test_a_wrapper_script_takes_no_cpu_and_ended_threads_give_theirs_back(self):
        threads = self.pinned_threads("2-4", "sh", "-c", f"{harness.workload_program('static_threads')} 2 3; true")
        self.assertCountEqual([thread["cpus"] for thread in threads], ["2-4", "2"] + ["3", "4"] * 3)

    def test_a_process_that_a_pinned_thread_forks_has_all_the_cpus_again(self):
        threads = self.pinned_threads("2-4", sys.executable, "-c", "import os, threading\n"
                                      "threading.Thread().start(); os.wait() if os.fork() else os._exit(0)")
        self.assertCountEqual([thread["cpus"] for thread in threads], ["2", "3", "2-4"])

    def test_a_followed_workload_still_gets_its_signals(self):
        self.machine().count("-C", "2", "--pin-threads", "--", "sh", "-c", "trap 'exit 9' USR1; kill -USR1 $$", status=9)


class Occupancy(harness.TestCase):
    def warnings(self, *spending):
        result = self.machine("genoa:stat=on,clock=manual").msrstat("run", "-C", "0-1", "-e", "instructions",
                                                                    workload=[*spending, "advance 2s"])
        return result.expect(0).stderr

    def test_a_pinned_cpu_that_stayed_idle_is_named(self):
        self.assertIn("CPU 1 stayed idle", self.warnings("spend 0 user 2s", "spend 1 idle 2s"))

    def test_time_that_was_not_the_workloads_is_reported(self):
        self.assertIn("other processes", self.warnings("spend 0-1 user 2s"))

    def test_a_short_run_and_other_cpus_raise_no_alarm(self):
        self.assertNotRegex(self.warnings("spend 0-1 idle 100ms", "spend 2 user 5s"), "stayed idle|other processes")

    def test_others_are_reported_without_pinning_on_a_large_machine_and_when_duration_ends_the_command(self):
        machine = self.machine("genoa:stat=on,clock=manual,cores=96")
        spending = ["spend 1 user 2s", "spend 0,2-191 idle 2s", "advance 2s"]
        self.assertEqual(machine.count("-e", "instructions", workload=spending).codes(), {"cpu-shared", "simulated"})
        self.assertIn("cpu-shared", machine.count("-C", "1", "-e", "instructions", "--duration", "2",
                                                  workload=[*spending, "pause"]).codes())

    def test_the_real_taskset_shows_on_the_model_too(self):
        first, *others = sorted(os.sched_getaffinity(0))
        harness.require(others, "needs two CPUs")
        counts = self.machine("genoa:sockets=2,cores=96").count("-C", others[0], "--", "taskset", "-c", first, "true")
        self.assertIn("cpu-left", counts[0]["notes"])

    def test_a_workload_that_leaves_its_cpus_is_reported_however_short_it_is(self):
        machine = self.machine("genoa:clock=manual")
        child = ["--duration", "1", "--", "sh", "-c", f"{harness.SIMCTL} 'pin 0' await 'advance 1s' pause; true"]
        for arguments, left in ((["-C", "1", "--", harness.SIMCTL, "pin 0"], True), (["-C", "1", *child], True),
                                (["-C", "0-1", "--", harness.SIMCTL, "pin 0"], False),
                                (["-a", "--pin", "1", "--", harness.SIMCTL, "pin 0"], False)):
            self.assertEqual("cpu-left" in machine.count("-e", "instructions", *arguments).codes(), left, arguments)

    def test_so_is_a_child_that_worked_while_those_cpus_were_idle(self):
        script = f"{BURN}; {harness.SIMCTL} 'spend 1 idle 2s' 'advance 2s'"
        counts = self.machine("genoa:stat=on,clock=manual").count("-C", "1", "-e", "instructions", "--", "sh", "-c", script)
        self.assertIn("cpu-left", counts.codes())

    def test_a_duration_may_be_in_days(self):
        counts = self.machine("genoa:clock=eager").count("-C", "1", "-e", "instructions", "--duration", "7d")
        self.assertEqual(float(counts.row()["seconds"]), 7 * 24 * 60 * 60)

    def test_cpu_time_leaves_the_delay_out(self):
        machine = self.machine("genoa:clock=manual")
        wait = f"{harness.SIMCTL} await 'advance 2s'"
        for script, counted in (f"{BURN}; {wait}", False), (f"{wait}; {BURN}", True):
            execution, = machine.msrstat("run", "-C", "1", "--delay", "1s", "--format", "json", "-o", "-", "--",
                                         "sh", "-c", script, status=0).json()["executions"]
            self.assertEqual(execution["user_ns"] + execution["system_ns"] > 150e6, counted, execution)
