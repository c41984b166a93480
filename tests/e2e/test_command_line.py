import re

from tests.e2e import harness

COMMANDS = "run start read stop plan explain status compare report list doctor selftest restore".split()


class CommandLine(harness.TestCase):
    def test_every_command_has_help_with_examples_that_fits_a_terminal(self):
        overview = harness.msrstat("--help", status=0).stdout
        for command in COMMANDS:
            with self.subTest(command):
                self.assertRegex(overview, rf"\n  {command} ")
                text = harness.msrstat(command, "--help", status=0).stdout
                self.assertIn(f"msrstat {command}", text.partition("\nExamples:\n")[2])
                self.assertEqual([line for line in text.splitlines() if len(line) > 80], [])

    def test_a_letter_means_the_same_in_every_command(self):
        meanings = {}
        for command in COMMANDS:
            for letter, name in re.findall(r"^  -(\w), --([\w-]+)", harness.msrstat(command, "-h").stdout, re.M):
                self.assertEqual(meanings.setdefault(letter, name), name)
        self.assertEqual(meanings["C"], "cpus")

    def test_version(self):
        self.assertRegex(harness.msrstat("--version", status=0).stdout, r"^msrstat \d+\.\d+\.\d+\n$")

    def test_a_misspelt_command_gets_a_suggestion(self):
        self.assertIn("'msrstat doctor'", harness.msrstat("docter", status=2).stderr)

    def test_bad_input_gets_cause_and_remedy_before_any_write_or_workload(self):
        machine = self.machine()
        for arguments, words in [
            (["--durat", "1"], "did you mean --duration"), (["-Z"], "no option '-Z'"), (["-C", "1", "-C", "2"], "twice"),
            (["-C", "E:N:0"], "from 1 to"), (["-C", "0,,1"], "CPU list"), (["-C", "4000"], "4000"), (["-r", "0"], "whole number"),
            (["-I", "0"], "from 1 ms"), (["-I", "1,5"], "'1,5'"), (["--format", "xml"], "text, csv"),
            (["--force=yes"], "takes no value"), (["-e", "ex_ret_instrr"], "ex_ret_instr"), (["-g", "nope"], "nope"),
            (["-o", "missing/out.csv"], "missing/"), (["--passes", "--multiplex"], "do not go together"),
            (["-o", "--format", "csv"], "needs a value"), (["-e", "-C", "0"], "needs a value"), (["-o"], "needs a value"),
            (["-output", "x"], "two dashes"),
        ]:
            with self.subTest(arguments):
                result = machine.msrstat("run", *arguments, "--", "touch", "started", status=125)
                self.assertIn(words, result.stderr)
                self.assertEqual(len(result.stderr.splitlines()), 2, result.stderr)
        self.assertEqual(machine.writes(), [])
        self.assertFalse((machine.folder / "started").exists())

    def test_the_habits_of_perf_and_likwid_get_the_way_to_say_it(self):
        machine = self.machine()
        for line, remedy in [
            ("stat -e cycles true", "use 'msrstat run'"), ("record true", "does not sample"),
            ("-C 0 -g MEM true", "options follow a command"), ("run -x, true", "--format csv"),
            ("run -aO true", "--format csv"), ("report -j a.json", "--format json"), ("run -p 1", "not processes"),
            ("run --pid=1", "not processes"), ("run -C 0 -g MEM -m true", "always reported"), ("run -c 0 true", "--pin"),
            ("plan -c 0", "use -C"), ("plan -r 5", "leave it out"),
            ("run -t 1s true", "-I MS"), ("run --per-node true", "-A shows"),
            ("run --model genoa true", "msrstat-sim"), ("run -e MEM true", "use -g mem"),
            ("run -g RETIRED_INSTRUCTIONS:PMC0 true", "use -e"), ("run -g memory true", "did you mean mem?"),
            ("run --metric ipc true", "come with -g"), ("doctor -p 1", "doctor --help"),
        ]:
            with self.subTest(line):
                result = machine.msrstat(*line.split(), status=125 if line.startswith("run") else 2)
                self.assertIn(remedy, result.stderr.splitlines()[1])

    def test_every_command_writes_text_csv_and_json_to_a_file_by_its_ending(self):
        machine = self.machine(exact=False)
        machine.msrstat("run", "-C", "0", "-o", "result.json", "true", status=0)
        machine.msrstat("start", "-C", "0", status=0)
        machine.msrstat("read", "-o", "snapshot.json", status=0)
        lines = ["read --since snapshot.json", "stop", "start -C 0", "run -C 0 true", "plan -C 0", "explain cycles",
                 "status", "compare result.json result.json", "report result.json", "list groups", "doctor",
                 "selftest -C 0", "restore"]
        self.assertCountEqual([line.split()[0] for line in lines], COMMANDS)
        for line in lines:
            for ending, start in ("json", r"[\[{]"), ("csv", r"\w+,\w+,"), ("txt", r"\s*\w+[ :-]"):
                with self.subTest(line=line, ending=ending):
                    command, *rest = line.split()
                    if command == "stop":
                        machine.msrstat("start", "-C", "0")
                    elif command in ("start", "run"):
                        machine.msrstat("stop", "-q")
                    self.assertEqual(machine.msrstat(command, "-o", f"out.{ending}", *rest, status=0).stdout, "")
                    self.assertRegex((machine.folder / f"out.{ending}").read_text(), r"\A" + start)

    def test_an_ending_that_promises_a_format_which_the_command_lacks_is_refused(self):
        machine = self.machine()
        for line in "plan -o out.html", "doctor --dump -o out.csv", "report -o out.sh none.json":
            self.assertIn("cannot write this as", machine.msrstat(*line.split(), status=2).stderr)
        self.assertEqual(list(machine.folder.glob("out.*")), [])
        self.assertEqual(machine.msrstat("doctor", "--dump", "--format", "json", status=0).json()["format"], "msrstat-machine")

    def test_plan_takes_the_command_line_of_run_and_does_not_run_it(self):
        machine = self.machine()
        self.assertEqual(machine.msrstat("plan", "-C", "s0:1", "--", "touch", "started", status=0).stdout,
                         machine.msrstat("plan", "-C", "1", status=0).stdout)
        self.assertFalse((machine.folder / "started").exists())
        self.assertIn("'cycles'", machine.msrstat("plan", "cycles", status=2).stderr)

    def test_list_takes_a_pattern_alone_as_perf_does(self):
        self.assertEqual(self.machine().msrstat("list", "--names", "umc_cas_cmd.r", status=0).stdout, "umc_cas_cmd.rd\n")

    def test_output_that_cannot_be_written_is_trouble(self):
        with open("/dev/full", "w") as full:
            self.assertIn("No space", harness.msrstat("list", "models", stdout=full, status=2).stderr)
