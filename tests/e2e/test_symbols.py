"""The linker takes the first of two functions with one name from a library, and says nothing."""

import collections
import re

from tests.e2e import harness


class Symbols(harness.TestCase):
    def test_no_two_files_define_the_same_function(self):
        harness.need("nm")
        listing = harness.run(["nm", harness.BUILD / "libmsrstat.a"], status=0).stdout
        definitions = collections.Counter(re.findall(r" T (\w+)$", listing, re.M))
        self.assertEqual(definitions["notes_add"], 1)
        self.assertEqual([name for name, count in definitions.items() if count > 1], [])
