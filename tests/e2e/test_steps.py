"""start, read and stop; and run --recipe."""

import json

from tests.e2e import harness


class Steps(harness.TestCase):
    def started(self, *arguments, description="genoa:global=0,clock=manual"):
        machine = self.machine(description)
        machine.remember()
        machine.msrstat("start", "-C", "2", *(arguments or ("-e", "instructions,cycles")), status=0)
        return machine

    @staticmethod
    def since(machine, status=0, snapshot="before.json"):
        return machine.msrstat("read", "--since", snapshot, "--format", "csv", status=status)

    def test_counts_and_metrics_are_those_since_the_snapshot_and_stop_has_the_whole(self):
        machine = self.started("-e", "instructions", "--metric", "ipc=instructions/cycles")
        machine.simctl("inject cpu:2 0xc0 5", "advance 1s", "clear-log")
        machine.msrstat("read", "-o", "before.json", status=0)
        machine.simctl("inject cpu:2 0xc0 3000", "inject cpu:2 0x76 2000", "advance 2s")
        counts = self.since(machine).csv()
        self.assertEqual((counts.value("instructions"), counts.value("ipc")), (3000, 1.5))
        self.assertEqual(float(counts.row("instructions")["seconds"]), 2)
        self.assertEqual(machine.writes(), [])
        self.assertEqual(machine.msrstat("stop", "--format", "csv", status=0).csv().value("instructions"), 3005)
        machine.assert_as_found()

    def test_a_snapshot_of_the_first_release_is_still_read_also_as_windows_saves_it(self):
        machine = self.started("-e", "instructions:PMC0,cycles:PMC1")  # where that release put them
        stored = json.loads((harness.ROOT / "tests/e2e/data/stored/snapshot-1.json").read_text())
        text = json.dumps(dict(stored, setup=machine.msrstat("read", status=0).json()["setup"]), indent=1)
        machine.simctl("poke cpu:2 0xc0010201 1050", "poke cpu:2 0xc0010203 0", "advance 2s")  # it was taken at 1000
        for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
            (machine.folder / "before.json").write_bytes(saved.encode())
            self.assertEqual(self.since(machine).csv().value("instructions:PMC0"), 50)

    def test_counts_since_a_start_are_held_against_physical_bounds_too(self):
        machine = self.machine()
        machine.msrstat("start", "-C", "0", "-e", "umc_cas_cmd.rd,instructions", status=0)
        machine.msrstat("read", "-o", "before.json", status=0)
        for happening, silent in (("cpu:0 0xc0 1000000000", True), ("umc:0.5 0xa/1 1", False)):
            machine.simctl(f"inject {happening}")
            counts = machine.msrstat("read", "--since", "before.json", "--format", "csv", status=0).csv()
            self.assertEqual("channels-silent" in counts.row("umc_cas_cmd.rd")["notes"], silent)

    def test_a_started_set_up_is_no_leftover_to_other_commands(self):
        machine = self.started()
        machine.msrstat("restore", status=0)
        machine.count("-C", "2", "-e", "instructions", workload=["inject cpu:2 0xc0 5"])
        self.assertIn("msrstat stop", machine.msrstat("start", "-C", "3", status=2).stderr)
        self.assertEqual(machine.msrstat("stop", "--format", "csv", status=0).csv().value("instructions"), 5)
        machine.assert_as_found()

    def test_read_and_stop_say_when_nothing_has_been_started(self):
        machine = self.machine()
        for command in (["read"], ["stop"], ["stop", "--quiet"]):
            self.assertIn("msrstat start", machine.msrstat(*command, status=2).stderr)

    def test_a_snapshot_of_another_set_up_or_boot_is_refused(self):
        machine = self.started()
        machine.msrstat("read", "-o", "before.json", status=0)
        machine.msrstat("stop", status=0)
        machine.msrstat("start", "-C", "2", "-e", "instructions,cycles", status=0)
        self.assertIn("another set-up", self.since(machine, status=2).stderr)
        machine.simctl("reboot")
        machine.msrstat("start", "-C", "2", "-e", "instructions,cycles", status=0)
        self.assertIn("another boot", self.since(machine, status=2).stderr)

    def test_a_damaged_snapshot_is_refused_and_stop_then_loses_nothing(self):
        machine = self.started()
        snapshot = machine.msrstat("read", status=0).json()
        first, second = snapshot["readings"]
        for readings in ([first], [second, first], [first, dict(second, time_ns=str(2**63))], None):
            (machine.folder / "before.json").write_text(json.dumps(dict(snapshot, readings=readings)))
            self.assertIn("damaged", self.since(machine, status=2).stderr)
        machine.msrstat("stop", "--since", "before.json", status=2)
        machine.msrstat("stop", "-o", "missing/counts.csv", status=2)
        machine.msrstat("stop", status=0)

    def test_a_control_that_was_anothers_at_either_end_gives_no_number(self):
        machine = self.started()
        ours = machine.peek("cpu:2", 0xC001020A)
        machine.msrstat("read", "-o", "before.json", status=0)
        machine.poke("cpu:2", 0xC001020A, 0x5300C2)
        self.assertEqual([row["status"] for row in self.since(machine, status=1).csv()], ["disturbed", "ok"])
        machine.msrstat("read", "-o", "before.json", status=1)
        machine.poke("cpu:2", 0xC001020A, ours)
        self.assertEqual([row["status"] for row in self.since(machine, status=1).csv()], ["disturbed", "ok"])

    def test_stop_brings_the_watchdog_back_even_if_the_set_up_file_is_lost(self):
        machine = self.started("--pause-watchdog", "-e", "rc0,rc1,rc2,rc3,rc4,rc5", description="genoa:watchdog=on")
        (machine.state_directory / "setup").unlink()
        self.assertIn("--quiet", machine.msrstat("stop", status=2).stderr)
        machine.msrstat("stop", "--quiet", status=0)
        machine.assert_as_found(counters=False)

    def test_many_cpus_are_each_read_by_a_thread_of_their_own(self):
        machine = self.machine()
        machine.msrstat("start", "-a", "-e", "instructions,cycles", status=0)
        before = machine.counts()
        for _ in range(5):
            machine.msrstat("read", status=0)
        after = machine.counts()
        # Read from one CPU, 31 of 32 would be remote. How many threads come in time depends on the load.
        self.assertLess(after["remote"] - before["remote"], (after["reads"] - before["reads"]) * 31 // 32)


class Recipes(harness.TestCase):
    RECIPE = """\
        wrmsr -p 2 0xc0010200 0x4300c0
        wrmsr -p 2 0xc0010201 0
        wrmsr -p 2 0xc0000301 0x1
        sleep 3
        wrmsr -p 2 0xc0000301 0x0
        rdmsr -p 2 0xc0010201
        """

    def with_recipe(self, description):
        machine = self.machine(description)
        machine.poke("cpu:2", 0xC0010201, 777)
        machine.remember()
        (machine.folder / "recipe").write_text(self.RECIPE)
        return machine

    def test_a_recipe_is_written_as_it_stands_counted_and_undone(self):
        machine = self.with_recipe("genoa")
        counts = machine.count("--recipe", "recipe", workload=["affinity", "inject cpu:self 0xc0 1000"])
        self.assertEqual((counts.result.stdout, counts.value("ex_ret_instr")), ("2\n", 1000))
        self.assertEqual([(write.address, write.value) for write in machine.writes()[:4]],
                         [(0xC0010200, 0x4300C0), (0xC0010201, 0), (0xC0000301, 1), (0xC0000301, 0)])
        machine.assert_as_found()

    def test_with_no_command_it_counts_for_as_long_as_the_recipe_sleeps(self):
        machine = self.with_recipe("genoa:clock=eager")
        machine.simctl("flow cpu:2 0xc0 100")
        self.assertEqual(machine.count("--recipe", "recipe").value(), 300)
        machine.assert_as_found()

    def test_a_kill_at_any_access_of_a_recipe_is_undone(self):
        machine = self.with_recipe("genoa")
        machine.count("--recipe", "recipe", workload=[])
        for number in range(1, len(machine.log()) + 1):
            machine.simctl(f"set kill={number}")
            machine.count("--recipe", "recipe", workload=["inject cpu:2 0xc0 1000"], status=-9)
            machine.assert_as_found()

    def test_a_recipe_can_be_started_and_stopped(self):
        machine = self.with_recipe("genoa")
        machine.msrstat("start", "--recipe", "recipe", status=0)
        machine.simctl("inject cpu:2 0xc0 1000")
        self.assertEqual(machine.msrstat("stop", "--format", "csv", status=0).csv().value(), 1000)
        machine.assert_as_found()
