"""A result is never lost: not to another rank, a command that cannot start, or a file that cannot be written."""

import json
import os
import resource
import shutil
import signal
import stat
import subprocess

from tests.e2e import harness

NOBODY = 65534
INJECT = f"{harness.SIMCTL} inject cpu:2 0xc0 4321"
RUN = ["run", "-C", "2", "-e", "instructions"]


def names_in(machine):
    return sorted(name for name in os.listdir(machine.folder) if not name.startswith("state"))


def rank_in(path):
    return json.loads(path.read_text())["origins"][0]["rank"]


class Ranks(harness.TestCase):
    def start_rank(self, machine, rank, name):
        run = machine.start("run", "-C", rank, "-e", "instructions", "-o", name, "--", "sh", "-c", "echo; read _; true",
                            stdin=subprocess.PIPE, env={"PMI_RANK": str(rank)})
        run.stdout.readline()
        return run

    def test_ranks_that_share_one_name_all_keep_their_results(self):
        machine = self.machine()
        (machine.folder / "same.json").write_text("last week's")
        runs = [self.start_rank(machine, rank, "same.json") for rank in range(4)]
        for run in runs:
            print(file=run.stdin, flush=True)
        told = [run.finish(0).stderr for run in runs]
        self.assertCountEqual([rank_in(machine.folder / name) for name in names_in(machine)], range(4))
        for rank in set(range(4)) - {rank_in(machine.folder / "same.json")}:
            self.assertIn(f"same.rank{rank}.json", told[rank])

    def test_so_do_ranks_that_run_one_after_the_other_and_a_rerun_replaces_only_their_own(self):
        machine = self.machine()
        try:
            os.setxattr(machine.folder, "user.trial", b"1")
        except OSError:
            harness.require(False, "needs a temporary folder with extended attributes")
        for rank in 0, 1, 2, 0, 1, 2:
            self.start_rank(machine, rank, "same.json").finish(0)
        self.assertEqual({name: rank_in(machine.folder / name) for name in names_in(machine)},
                         {"same.json": 0, "same.rank1.json": 1, "same.rank2.json": 2})

    def test_also_in_every_format_on_a_file_system_without_extended_attributes(self):
        harness.need("root", "unshare")
        harness.require(harness.run(["unshare", "--mount", "true"]).returncode == 0, "needs mount namespaces")
        endings = "csv", "html", "json", "jsonl", "prom", "txt"
        script = 'mkdir out; mount -t ramfs ramfs out; cd out; for rank in 1 12 1 12; do PMI_RANK=$rank "$@"; done; ls'
        for options in [], ["-I", "1"]:
            listing = self.machine().run(["unshare", "--mount", "sh", "-ec", script, "sh", harness.MSRSTAT_SIM, *RUN,
                                          *options, *(f"-osame.{each}" for each in endings), "--", "true"], status=0)
            self.assertCountEqual(listing.stdout.split(),
                                  [f"same{rank}.{each}" for rank in ("", ".rank12") for each in endings])

    def test_a_file_that_the_workload_wrote_is_not_replaced(self):
        machine = self.machine()
        machine.msrstat(*RUN, "-o", "out.csv", "--", "sh", "-c", f"{INJECT}; echo mine >out.csv", status=0)
        self.assertEqual((machine.folder / "out.csv").read_text(), "mine\n")
        self.assertEqual(harness.parse_csv((machine.folder / "out.2.csv").read_text()).value(), 4321)

    def test_the_ranks_placeholder_needs_a_rank(self):
        machine = self.machine()
        self.assertIn("no rank", machine.msrstat(*RUN, "-o", "r-%r.json", "--", "touch", "ran", status=125).stderr)
        self.assertEqual(names_in(machine), [])


class FailedCommands(harness.TestCase):
    def test_one_that_could_not_start_replaces_nothing(self):
        machine = self.machine()
        (machine.folder / "bad").write_text("#!/no/such/interpreter\n")
        (machine.folder / "bad").chmod(0o755)
        for name in "r.json", "r.csv", "r.txt", "r.html":
            (machine.folder / name).write_text("good")
            for options in [], ["-I", "1"], ["-I", "100", "-r", "2"], ["-I", "1", "--pin-threads"]:
                machine.msrstat(*RUN, *options, "-o", name, "--", "./bad", status=127)
                self.assertEqual((machine.folder / name).read_text(), "good", options)

    def test_every_format_says_how_the_counting_ended(self):
        endings = {"workload-failed": (["--", "sh", "-c", "kill -SEGV $$"], 128 + signal.SIGSEGV),
                   "cut-short": (["--duration", "10ms", "--", "sleep", "600"], 0),
                   "left-running": (["--", "sh", "-c", "exec 3<&0; env -i cat <&3 >/dev/null 2>&1 &"], 0)}
        machine = self.machine()
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        self.addCleanup(os.close, writing)
        for form in "text", "csv", "json", "html":
            for expected, (arguments, status) in [*endings.items(), (None, (["--", "sh", "-c", "true & wait"], 0))]:
                text = machine.msrstat(*RUN, "--format", form, *arguments, stdin=reading, status=status).stderr
                self.assertEqual({code for code in [*endings, "cpu-left"] if code in text}, {expected} - {None}, form)


class Files(harness.TestCase):
    def on_a_small_disk(self, script):
        """`script` runs with 64 kB mounted on ./small, and msrstat's command line as its arguments."""
        harness.need("root", "unshare")
        harness.require(harness.run(["unshare", "--mount", "true"]).returncode == 0, "needs mount namespaces")
        return self.machine().run(["unshare", "--mount", "sh", "-c",
                                   f"mkdir small; mount -t tmpfs -o size=64k tmpfs small && {script}", "sh",
                                   harness.MSRSTAT_SIM, *RUN], status=125)

    def test_a_full_disk_is_refused_before_the_workload_starts(self):
        result = self.on_a_small_disk('{ cat /dev/zero >small/all 2>&-; "$@" -o small/n.json -- echo ran; }')
        self.assertIn("No space left", result.stderr)
        self.assertEqual(result.stdout, "")

    def test_if_the_disk_fills_the_counts_go_to_standard_error_and_the_workload_runs_on(self):
        for options in "-o small/n.json", "-o small/n.html", "-I 1 -o small/n.csv", "-I 1 -o small/n.json":
            result = self.on_a_small_disk(
                f'"$@" {options} -- sh -c "cat /dev/zero >small/all 2>&-; sleep 0.3; {INJECT}; echo finished"')
            self.assertEqual(result.stdout, "finished\n")
            self.assertRegex(result.stderr, r"(?s)4,321 +instructions.*No space left")

    def test_so_they_do_if_the_folder_vanishes(self):
        machine = self.machine()
        for options, wait in ([], ""), (["-I", "1"], "until [ -e out/n.csv ]; do sleep 0.01; done;"):
            (machine.folder / "out").mkdir()
            result = machine.msrstat(*RUN, *options, "-o", "out/n.csv", "--", "sh", "-c", f"{wait} rm -r out; {INJECT}",
                                     status=125)
            self.assertRegex(result.stderr, r"4,321 +instructions")

    def test_a_kill_while_the_file_is_written_leaves_nothing_behind(self):
        machine = self.machine("genoa:sockets=2,cores=96")
        machine.msrstat("run", "-a", "-o", "whole.json", "--", "true", status=0)
        half = (machine.folder / "whole.json").stat().st_size // 2
        # Unlike run, report dies of the signal that a write beyond the limit raises.
        harness.msrstat("report", "-o", "copy.json", "whole.json", cwd=machine.folder, status=-signal.SIGXFSZ,
                        preexec_fn=lambda: (resource.setrlimit(resource.RLIMIT_FSIZE, (half, half)),
                                            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))))
        self.assertEqual(names_in(machine), ["whole.json"])

    def test_an_ending_gets_its_format_or_a_refusal(self):
        machine = self.machine()
        for name in "x.tsv", "x.json.gz", "x.XLSX":
            self.assertIn("--format", machine.msrstat(*RUN, "-o", name, "--", "touch", "ran", status=125).stderr)
        self.assertEqual(names_in(machine), [])
        for name, start in ("x.htm", "<!doctype html"), ("run.1", "made-up counts"):
            machine.msrstat(*RUN, "-o", name, "--", "true", status=0)
            self.assertIn(start, (machine.folder / name).read_text()[:80].lower())

    def test_with_as_caller_the_file_is_the_callers(self):
        harness.need("root")
        machine = self.machine()
        for options in [], ["--as-caller"]:
            machine.msrstat(*RUN, *options, "-o", "r.json", "--", "true", umask=0o77, status=0,
                            env={"SUDO_UID": str(NOBODY), "SUDO_GID": "4321"})
        found = (machine.folder / "r.json").stat()
        self.assertEqual((found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode)), (NOBODY, 4321, 0o600))


class FilesThatCannotBeReplaced(harness.TestCase):
    """They can be written, so they get the result."""

    OLD = "an older and longer result\n" * 1000

    def setUp(self):
        harness.need("root")
        self.box = self.machine("genoa:clock=manual")
        self.box.folder.chmod(0o777)
        for program in harness.MSRSTAT_SIM, harness.SIMCTL:  # the build's folder may be private
            shutil.copy(program, self.box.folder)
        self.out = self.box.folder / "out"
        self.out.mkdir()
        for name in "r.csv", "r.html":
            (self.out / name).write_text(self.OLD)
            (self.out / name).chmod(0o666)

    def measure(self, *options, command=("./simctl", "flow cpu:2 0xc0 1000", "advance 3s"), status=0):
        return self.box.run(["./msrstat-sim", *RUN, *options, "--", *command], status=status, user=NOBODY,
                            group=NOBODY, extra_groups=[])

    def values(self):
        return [row["value"] for row in harness.parse_csv((self.out / "r.csv").read_text())]

    def test_in_a_folder_that_is_read_only_or_sticky(self):
        for mode in 0o755, 0o1777:
            self.out.chmod(mode)
            for options, values in (["-I", "1000"], ["1000", "1000", "1000", "3000"]), ([], ["3000"]):
                self.measure(*options, "-o", "out/r.csv", "-o", "out/r.html")
                self.assertEqual([value for value in self.values() if value != "0"], values)
                page = (self.out / "r.html").read_text()
                self.assertEqual((page.count("</html>"), "cut-off" in page, "older" in page), (1, False, False))
                self.assertEqual(sorted(os.listdir(self.out)), ["r.csv", "r.html"])

    def test_a_command_that_could_not_start_leaves_it(self):
        self.out.chmod(0o755)
        self.measure("-I", "1000", "-o", "out/r.csv", command=["./missing"], status=127)
        self.assertEqual((self.out / "r.csv").read_text(), self.OLD)

    def test_what_another_process_wrote_meanwhile_stays_and_the_counts_go_to_standard_error(self):
        self.out.chmod(0o755)
        result = self.measure("-o", "out/r.csv", status=125,
                              command=["sh", "-c", "echo theirs >out/r.csv; ./simctl inject cpu:2 0xc0 4321"])
        self.assertEqual((self.out / "r.csv").read_text(), "theirs\n")
        self.assertRegex(result.stderr, r"4,321 +instructions")

    def test_a_file_that_is_mounted_by_itself_as_into_a_container(self):
        harness.need("unshare")
        harness.require(harness.run(["unshare", "--mount", "true"]).returncode == 0, "needs mount namespaces")
        self.box.run(["unshare", "--mount", "sh", "-c", f': >in.csv; mount --bind out/r.csv in.csv && "$@" {INJECT}',
                      "sh", harness.MSRSTAT_SIM, *RUN, "-o", "in.csv", "--"], status=0)
        self.assertEqual(self.values(), ["4321"])
