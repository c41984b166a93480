"""The table of note codes: what users see of it, and the check that keeps it whole."""

import re
import shutil

from tests.e2e import harness

CHECK = harness.ROOT / ".ci/check-note-codes"
TABLE = 'CODE("too-hot", INFO, RUN, "it is too hot")\n'
GIVES_IT = 'void f(void) { notes_add(notes, NOTE_INFO, "too-hot", "it is %d degrees", 99); }\n'


class Listing(harness.TestCase):
    def test_the_list_has_the_codes_of_the_manual(self):
        listed = harness.msrstat("list", "notes", "--names", status=0).stdout.split()
        self.assertCountEqual(listed, re.findall(r"^\| `(.*?)`", (harness.ROOT / "docs/notes.md").read_text(), re.M))
        self.assertEqual(harness.msrstat("list", "notes", "erratum-12*", "--names", status=0).stdout.split(),
                         ["erratum-1291", "erratum-1292"])

    def test_explain_says_what_a_code_means(self):
        row = harness.msrstat("explain", "cpu-idle", "--format", "csv", status=0).csv().row("cpu-idle")
        self.assertEqual((row["level"], row["concerns"]), ("warning", "run"))
        self.assertIn("stayed idle", row["meaning"])
        self.assertIn("two commands", harness.msrstat("explain", "cpu-idle", "cycles", status=2).stderr)


class Check(harness.TestCase):
    def setUp(self):
        self.tree = self.folder()
        for folder in "base", "docs", "arch/events", "arch/metrics":
            (self.tree / folder).mkdir(parents=True)
        shutil.copy(harness.ROOT / "base/note.h", self.tree / "base")
        self.write("base/note_codes.def", TABLE)
        self.write("base/a.c", GIVES_IT)
        harness.run([CHECK, "--write"], cwd=self.tree, status=0)

    def write(self, path, text):
        (self.tree / path).write_text(text)

    def complaint(self, *options):
        return harness.run([CHECK, *options], cwd=self.tree, status=1).stderr

    def test_the_table_the_sources_and_the_manual_agree(self):
        harness.run([CHECK], cwd=harness.ROOT, status=0)

    def test_a_code_that_the_table_lacks_is_found_however_it_is_given(self):
        self.write("base/b.c", 'static void blame(int n, const char *code);\n'
                   'void g(void) { blame(f(1, 2), x ? "one" : "two"); codes_add(&c, "three"); count.note = "four"; }\n'
                   'struct { int bit; const char *code, *text; } all[] = { { BIT_A, "five", "a text" } };\n'
                   '#define NOTE_SIX "six"\n')
        self.write("arch/events/caveats.txt", "warning seven cpu//\n    a text\n")
        self.write("arch/metrics/group.txt", "note eight: a text\n")
        self.assertCountEqual(re.findall(r"gives the code (\w+)", self.complaint()),
                              "one two three four five six seven eight".split())

    def test_a_code_that_nothing_gives_is_found(self):
        self.write("base/a.c", f"/* {GIVES_IT} */")
        self.assertIn("nothing gives the code too-hot", self.complaint())

    def test_a_warning_that_the_table_plays_down_is_found(self):
        self.write("base/a.c", GIVES_IT.replace("INFO", "WARNING"))
        self.assertIn("too-hot as a warning", self.complaint())

    def test_a_stale_page_is_found(self):
        self.write("base/note_codes.def", TABLE.replace("is too", "is very"))
        self.assertIn("stale", self.complaint())

    def test_a_code_that_no_test_fired_is_found(self):
        self.write("fired", "too-cold\n")
        self.assertIn("too-hot", self.complaint("--fired", "fired"))
        self.write("fired", "too-cold\ntoo-hot\n")
        harness.run([CHECK, "--fired", "fired"], cwd=self.tree, status=0)
