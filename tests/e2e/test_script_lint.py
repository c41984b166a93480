"""The linters of Python and shell find every new script, fail on a bad one, and pass over those of release 1.0.0."""

from tests.e2e import harness

UNTYPED = "def double(number):\n    return 2 * number\n"
TYPED = "def double(number: int) -> int:\n    return 2 * number\n"
UNUSED_IMPORT = "import os\n"
UNQUOTED = "rm $1\n"


class ScriptLint(harness.TestCase):
    def check(self, files, status):
        """What the check says of a tree of these files, which has no git history."""
        harness.need("flake8", "mypy", "shellcheck")
        tree = self.folder()
        for name, text in files.items():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_text(text)
        return harness.run([harness.ROOT / ".ci/check-scripts"], status, env={"BUILD": "build"}, cwd=tree).stdout

    def test_flake8_judges_tests_too_and_allows_120_columns(self):
        said = self.check({"tests/new.py": UNUSED_IMPORT, "tests/tool": "#!/usr/bin/env python3\n" + UNUSED_IMPORT,
                           "tests/fits.py": f"# {'x ' * 58}xx\n", "tests/wide.py": f"# {'x ' * 59}x\n"}, 1)
        self.assertEqual({(line.split(":")[0], line.split()[1]) for line in said.splitlines()},
                         {("tests/new.py", "F401"), ("tests/tool", "F401"), ("tests/wide.py", "E501")})

    def test_mypy_wants_types_only_outside_the_tests(self):
        said = self.check({"arch/untyped.py": UNTYPED, "arch/typed.py": TYPED, "tests/untyped.py": UNTYPED}, 1)
        self.assertRegex(said, r"\Aarch/untyped.py:1: .*\[no-untyped-def\]\n\Z")

    def test_a_shell_script_is_known_by_its_ending_or_its_first_line(self):
        files = {"base/new.sh": "# shellcheck shell=sh\n", "cli/new.bash": "\n", ".ci/new": "#!/bin/sh\n",
                 "tests/with space": "#!/usr/bin/env bash\n", "tests/init": "#!/bin/busybox sh\n"}
        said = self.check({name: first + UNQUOTED for name, first in files.items()}, 1)
        self.assertEqual({line.split(":")[0] for line in said.splitlines() if "SC2086" in line}, set(files))

    def test_good_scripts_exempt_files_and_test_data_pass(self):
        bad_shell = "#!/bin/sh\n" + UNQUOTED
        self.assertEqual(self.check({"tests/new.py": UNTYPED, "base/new.sh": '#!/bin/sh\nrm "$1"\n',
                                     "tests/e2e/harness.py": UNUSED_IMPORT, ".ci/run": bad_shell,
                                     "tests/e2e/data/users.sh": bad_shell, "build/made.sh": bad_shell}, 0), "")

    def test_every_exempt_file_exists(self):
        names = (harness.ROOT / ".ci/exempt-scripts").read_text().splitlines()[1:]
        self.assertEqual([name for name in names if not (harness.ROOT / name).exists()], [])
