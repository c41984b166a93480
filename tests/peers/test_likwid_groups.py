"""The group files of the installed LIKWID, planned for the CPUs that they are written for."""

import pathlib
import re

from tests.e2e import harness

FOLDER = pathlib.Path("/usr/share/likwid/perfgroups")
MODELS = {
    "k10": "fam10h", "interlagos": "fam15h", "zen": "zen1", "zen2": "zen2", "zen3": "zen3",
    "nehalem": "nehalem", "westmere": "westmere", "sandybridgeEP": "sandybridge-ep", "ivybridgeEP": "ivybridge-ep",
    "haswellEP": "haswell-ep", "broadwellEP": "broadwell-ep", "skylakeX": "skylake-sp", "CLX": "cascadelake",
    "ICX": "icelake-sp",
}
# A unit or event that msrstat does not have.
FAIR_REFUSAL = re.compile(r"no LIKWID counter|knows no such event|does not program|is too wide")


class LikwidsGroups(harness.TestCase):
    def test_nearly_all_load_and_the_rest_say_why(self):
        harness.require(FOLDER.is_dir(), "needs likwid")
        paths = [(path, model) for folder, model in MODELS.items() for path in sorted((FOLDER / folder).glob("*.txt"))]
        refused = []
        for path, model in paths:
            result = harness.msrstat("plan", "--model", model, "-C", 0, "--passes", "-g", path)
            if result.returncode:
                refused.append(result.stderr)
                with self.subTest(path=str(path)):
                    self.assertRegex(result.stderr, FAIR_REFUSAL)
        self.assertLess(len(refused), 0.05 * len(paths), "".join(refused))
