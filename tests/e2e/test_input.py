"""Each repeat and pass of a workload gets the same input."""

import hashlib
import random
import socket

from tests.e2e import harness

TEXT = random.Random(1).randbytes(150_000).hex()  # more than a pipe holds
DIGEST = hashlib.md5(TEXT.encode()).hexdigest()
RUN = ["run", "-C", "2", "-o", "counts.csv"]
TWO_PASSES = ["--passes", "-e", ",".join(f"r{umask:x}c4" for umask in range(1, 13))]


class Input(harness.TestCase):
    def setUp(self):
        self.box = self.machine()
        (self.box.folder / "text").write_text(TEXT)

    def shell(self, script, status=0):
        return self.box.run(["bash", "-c", script, "bash", harness.MSRSTAT_SIM, *RUN], status=status)

    def test_from_a_file_a_pipe_or_a_process_substitution(self):
        for options, runs in ("-r 3", 3), (" ".join(TWO_PASSES), 2):
            for script in '"$@" {} -- md5sum <text', 'cat text | "$@" {} -- md5sum', '"$@" {} -- md5sum <(cat text)':
                with self.subTest(script.format(options)):
                    self.assertEqual(self.shell(script.format(options)).stdout.split()[::2], [DIGEST] * runs)

    def test_from_a_socket(self):
        ours, theirs = socket.socketpair()
        with ours, theirs:
            run = self.box.start(*RUN, "-r", "2", "--", "md5sum", stdin=theirs)
            ours.sendall(TEXT.encode())
        self.assertEqual(run.finish(0).stdout.split()[::2], [DIGEST] * 2)

    def test_a_file_is_read_from_where_it_stood(self):
        self.assertEqual(self.shell('{ head -c 7 >/dev/null; "$@" -r 2 -- head -c 5; } <text').stdout, TEXT[7:12] * 2)

    def test_from_a_file_on_any_inherited_descriptor(self):
        self.assertEqual(self.shell('"$@" -r 3 -- sh -c "md5sum <&5" 5<text').stdout.split()[::2], [DIGEST] * 3)

    def test_an_inherited_file_that_is_open_for_writing_is_not_rewound(self):
        self.shell('echo 0 >log; { read <&5; "$@" -r 2 -- sh -c "echo 1 >&5"; } 5<>log')
        self.assertEqual((self.box.folder / "log").read_text().split(), list("011"))

    def test_a_caller_that_reads_on_meanwhile_is_not_set_back(self):
        with open(self.box.folder / "text", "rb", buffering=0) as text:
            run = self.box.start(*RUN, "-r", "2", "--", "sh", "-c", "touch began; until [ -e go ]; do sleep 0.01; done",
                                 stdin=text)
            harness.wait_until((self.box.folder / "began").exists, "the first repeat runs")
            text.read(7)
            (self.box.folder / "go").touch()
            run.finish(0)
            self.assertEqual(text.tell(), 7)

    def test_a_pipe_that_never_ends_holds_nothing_up_and_a_later_run_may_read_further(self):
        self.assertEqual(self.shell('yes ab | "$@" -r 3 -- head -c 5').stdout, "ab\nab" * 3)
        longer = "mkdir first 2>&- && head -c 5000 >/dev/null || md5sum"
        self.assertEqual(self.shell(f'cat text | "$@" -r 2 -- sh -c "{longer}"').stdout.split()[0], DIGEST)

    def test_a_pipe_that_the_workload_does_not_read_is_left_to_the_shell(self):
        self.assertEqual(self.shell('seq 3 | while read n; do "$@" -r 2 -- echo $n; done').stdout.split(),
                         list("112233"))

    def test_input_too_large_to_keep_gives_one_whole_run_and_no_mean(self):
        result = self.shell('head -c 257M /dev/zero | "$@" -r 3 -e instructions -- wc -c', status=125)
        self.assertEqual(result.stdout, f"{257 << 20}\n")
        self.assertIn("put the input in a file", result.stderr)
        self.assertIn("repeats-missing", (self.box.folder / "counts.csv").read_text())
