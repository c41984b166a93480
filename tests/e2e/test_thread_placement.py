"""CPU lists have an order, and --pin-threads keeps busy threads apart."""

import os

from tests.e2e import harness


class Expressions(harness.TestCase):
    def test_likwids_expressions_give_the_cpus_in_its_order(self):
        """The examples of likwid-pin(1), on its machine: the sockets are 0,4,1,5 and 2,6,3,7, siblings side by side."""
        for expression, expected in {
            "E:N:4:1:2": "0123", "E:N:4:2:4": "0426", "S:scatter": "02134657", "S:balanced:4": "0426",
            "S:cbalanced:4": "0123", "L:N:0-2": "012",
            # These follow from its rules.
            "5,1-2": "512", "3-0": "3210", "1,0,1": "10", "S1:2,0@S0:1-0": "6210", "S1": "2637", "E:S1:3": "263",
            "E:N:2:1:2:1": "45", "S:scatter:3": "021", "S1:scatter": "2367", "S:balanced:3": "042",
            "S:cbalanced:6": "041263", "N:scatter": "01234567", " e : s1 : 2 ": "26",
        }.items():
            with self.subTest(expression):
                rows = harness.msrstat("list", "cpus", expression, "--model", "genoa:sockets=2,cores=2,threads=2",
                                       "--format", "csv", status=0).csv()
                self.assertEqual("".join(row["cpu"] for row in rows), expected)

    def test_numa_nodes_take_turns(self):
        rows = self.machine("haswell-ep:sockets=2").msrstat("list", "cpus", "M:scatter:4", "--format", "csv",
                                                            status=0).csv()
        self.assertEqual([row["socket"] for row in rows], ["0", "1", "0", "1"])


class Placement(harness.TestCase):
    def place(self, cpus, program, *arguments, status=0):
        """The CPUs that each thread ended on, the oldest first, and the warning about sharing."""
        machine = self.machine("genoa:sockets=2,cores=96")
        machine.msrstat("run", "-C", cpus, "-e", "instructions", "--pin-threads", "-o", "r.json", "--",
                        harness.workload_program(program), *arguments, status=status)
        result = machine.msrstat("report", "--format", "json", "r.json", status=0).json()
        threads = sorted(result["origins"][0]["threads"], key=lambda thread: (thread["tid"] - thread["pid"]) % 2**32)
        return ([thread["cpus"] for thread in threads],
                "".join(note["text"] for note in result["notes"] if note["code"] == "threads-shared-cpu"))

    def test_threads_get_the_cpus_in_the_order_of_the_list(self):
        self.assertEqual(self.place("9,4-2", "static_threads", 3, 1), (["9", "4", "3", "2"], ""))

    def test_threads_that_end_together_with_their_process_are_all_listed(self):
        for _ in range(10):
            self.assertEqual(len(self.place("0-63", "static_threads", 40, 0)[0]), 41)

    def test_openmp_gets_that_order_too(self):
        counts = self.machine().count("-C", "3,1-2", "--pin-threads", "--", "sh", "-c", "echo $OMP_PLACES")
        self.assertEqual(counts.result.stdout, "{3},{1},{2}\n")

    def test_a_busy_thread_takes_over_the_cpu_of_an_idle_one(self):
        self.assertEqual(self.place("5,2", "busy_threads", "ib")[0], ["5", "2", "2"])

    def test_an_idle_thread_beside_a_busy_one_raises_no_alarm(self):
        self.assertEqual(self.place("5,2", "busy_threads", "bi"), (["5", "2", "5"], ""))

    def test_busy_threads_that_must_share_a_cpu_are_reported(self):
        self.assertIn("took turns on CPU 5,", self.place("5", "busy_threads", "b")[1])

    def test_a_program_with_one_thread_is_brought_back_to_the_first_cpu(self):
        first = min(set(range(3, 384)) - os.sched_getaffinity(0), default=None)  # so that it seems to have strayed
        harness.require(first, "needs a simulated CPU that is no real one")
        self.assertEqual(self.place(f"{first},2", "busy_threads", status=128 + 26), ([str(first)], ""))
