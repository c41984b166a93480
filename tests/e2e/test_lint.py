"""The project's own lint rules pass on the tree, and fail on what they forbid."""

import pathlib
import shutil
import subprocess
import tempfile
import unittest

from tests.e2e import harness


def check(script, tree):
    return subprocess.run([harness.ROOT / ".ci" / script], cwd=tree, capture_output=True, text=True)


class Lint(unittest.TestCase):
    def check_line(self, script, path, line):
        """Checks a tree of the vendors' folders and one more file, which holds `line`."""
        with tempfile.TemporaryDirectory() as folder:
            tree = pathlib.Path(folder)
            for vendor in "arch/amd", "arch/intel":
                shutil.copytree(harness.ROOT / vendor, tree / vendor)
            for name in "base", "msr", "pci", "cli", "tests/sim", pathlib.Path(path).parent:
                (tree / name).mkdir(parents=True, exist_ok=True)
            (tree / "base/other.c").write_text("\n")
            (tree / path).write_text(line + "\n")
            return check(script, tree)

    def assert_refused(self, script, path, line):
        result = self.check_line(script, path, line)
        self.assertEqual(result.returncode, 1, line)
        self.assertIn(f"{path}:1:{line}", result.stdout)

    def test_the_tree_keeps_the_rules(self):
        for script in "check-includes", "check-cpu-questions":
            result = check(script, harness.ROOT)
            self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""))

    def test_a_question_about_the_cpu_is_refused_outside_the_vendors_folders(self):
        for line in ('#include "arch/intel/intel.h"',
                     "if (vendor == &amd_vendor)",
                     "if (machine->signature.family == 0x19)",
                     "if (signature->model >= 0x55)",
                     "if (5 < machine->signature.stepping)",
                     "switch (machine->signature.model) {",
                     'if (text_after(machine->generation->name, "zen"))',
                     'if (fnmatch("*-ep", machine->generation->name, 0))',
                     'if (strstr(signature->brand, "EPYC"))',
                     "if (signature->vendor[0] == 'A')",
                     "if (machine->generation == other)",
                     'if (cpu_key_matches("skylake-sp", machine, CORE_ANY))',
                     'const char *product = "genoa";',
                     'const char *vendor = "GenuineIntel";'):
            self.assert_refused("check-cpu-questions", "cli/new.c", line)
            self.assertEqual(self.check_line("check-cpu-questions", "arch/amd/new.c", line).returncode, 0, line)

    def test_printing_an_identity_or_naming_a_cpu_in_a_comment_is_allowed(self):
        for line in ('printf("%s %u", machine->generation->name, signature->family);',
                     'const char *name; /* "zen4" */'):
            self.assertEqual(self.check_line("check-cpu-questions", "cli/new.c", line).returncode, 0, line)

    def test_an_include_that_points_up_or_sideways_is_refused(self):
        self.assert_refused("check-includes", "base/new.c", '#include "arch/pmu/unit.h"')
        self.assert_refused("check-includes", "pci/new.c", '#include "msr/device.h"')
        self.assert_refused("check-includes", "tests/sim/new.c", '#include "arch/pmu/unit.h"')
        self.assert_refused("check-includes", "arch/access/new.c", '#include "arch/pmu/unit.h"')
        self.assert_refused("check-includes", "arch/events/new.c", '#include "arch/metrics/group.h"')
        self.assert_refused("check-includes", "cli/print/new.c", '#include "arch/pmu/unit.h"')
        self.assert_refused("check-includes", "cli/results/new.c", '#include "cli/formats/load.h"')
        self.assert_refused("check-includes", "cli/measure/new.c", '#include "cli/views/report.h"')
        self.assert_refused("check-includes", "cli/compare/new.c", '#include "cli/health/status.h"')
        self.assert_refused("check-includes", "cli/unlisted/new.c", '#include "base/text.h"')
