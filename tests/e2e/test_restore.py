"""However a run ends, the registers end as they began."""

import os
import re
import signal

from tests.e2e import harness


class Killed(harness.TestCase):
    def counting(self, script="echo $$; exec sleep 600"):
        """A machine, a run that is counting on it, and the process that its workload names."""
        machine = self.machine("genoa:global=0")
        run = machine.start("run", "-C", "2", "-e", "instructions,cycles", "-o", "counts.csv", "--", "sh", "-c", script)
        workload = int(run.stdout.readline())
        self.assertTrue(machine.differences())
        return machine, run, workload

    def abandoned(self):
        """A machine on which a run and its guardian were both killed, and the journal that they left."""
        machine, run, workload = self.counting()
        (guardian,) = set(run.children()) - {workload}
        os.kill(guardian, signal.SIGKILL)
        run.kill()
        run.finish()
        self.assertTrue(machine.differences())
        (journal,) = machine.state_directory.glob("journal-*")
        return machine, journal

    def assert_all_gone(self, machine, workload):
        harness.wait_until(lambda: not harness.is_running(workload), "the workload has ended")
        self.assertEqual(list(machine.state_directory.glob("journal-*")), [])
        machine.assert_as_found()

    def test_a_signal_ends_the_workload_restores_the_registers_and_keeps_the_counts(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
            with self.subTest(number):
                machine, run, workload = self.counting()
                machine.simctl("inject cpu:2 0xc0 1000")
                run.send_signal(number)
                run.finish(128 + number)
                self.assertEqual(harness.parse_csv((machine.folder / "counts.csv").read_text()).value("instructions"), 1000)
                self.assert_all_gone(machine, workload)

    def test_after_sigkill_the_guardian_restores_and_ends_the_workloads_children_too(self):
        machine, run, grandchild = self.counting("sh -c 'echo $$; exec sleep 600' & wait")
        run.kill()
        run.finish(-signal.SIGKILL)
        self.assert_all_gone(machine, grandchild)

    def test_the_guardian_outlives_a_sigkill_to_the_whole_process_group(self):
        machine, run, workload = self.counting()
        os.killpg(run.pid, signal.SIGKILL)
        run.finish(-signal.SIGKILL)
        self.assert_all_gone(machine, workload)

    def test_a_run_whose_guardian_was_killed_ends_as_usual(self):
        machine, run, workload = self.counting()
        (guardian,) = set(run.children()) - {workload}
        os.kill(guardian, signal.SIGKILL)
        run.terminate()
        run.finish(128 + signal.SIGTERM)
        self.assert_all_gone(machine, workload)

    def test_restore_replays_the_journal_when_the_guardian_died_too(self):
        machine, _ = self.abandoned()
        self.assertIn("put back", machine.msrstat("restore", status=0).stdout)
        machine.assert_as_found()
        self.assertIn("[nothing-to-restore]", machine.msrstat("restore", status=0).stdout)

    def test_the_next_run_recognises_the_leftovers_and_can_use_every_counter(self):
        machine, _ = self.abandoned()
        result = machine.msrstat("run", "-C", "2", "-e", "rc0,rc1,rc2,rc3,rc4,rc5", workload=[], status=0)
        self.assertIn("put back", result.stderr)
        machine.assert_as_found()

    def test_a_counter_that_someone_has_taken_since_is_not_touched(self):
        machine, _ = self.abandoned()
        machine.simctl("poke cpu:2 0xc001020a 0x5300c2", "poke cpu:2 0xc001020b 99")
        machine.msrstat("restore", status=0)
        self.assertEqual([machine.peek("cpu:2", address) for address in (0xC001020A, 0xC001020B, 0xC0010208)],
                         [0x5300C2, 99, 0])

    def test_a_journal_of_the_first_release_is_still_replayed(self):
        machine = self.machine("genoa:global=0")
        machine.simctl("poke cpu:2 0xc0010200 0x130076", "poke cpu:2 0xc0010201 777")
        machine.remember()
        machine.simctl("poke cpu:2 0xc0010200 0x4300c0", "poke cpu:2 0xc0000301 1", "poke cpu:2 0xc0010240 0x740fe1f",
                       "inject cpu:2 0xc0 1000", "inject df:0 0x1f/0x7fe 1000")
        machine.state_directory.mkdir(0o700, exist_ok=True)
        journal = machine.state_directory / "journal-1"
        journal.touch(0o600)
        journal.write_bytes((harness.ROOT / "tests/e2e/data/stored/journal-1.json").read_bytes())
        machine.msrstat("restore", status=0)
        machine.assert_as_found()

    def check_never_replayed(self, machine, journal, reason):
        machine.simctl("clear-log")
        self.assertIn(reason, machine.msrstat("restore", status=1).stdout)
        self.assertIn(reason, machine.msrstat("run", "-C", "5", "-e", "instructions", workload=[], status=0).stderr)
        self.assertTrue(os.path.lexists(journal))
        machine.msrstat("restore", "--discard", status=0)
        self.assertFalse(os.path.lexists(journal))
        self.assertEqual({write.where for write in machine.writes()}, {"cpu:5"})

    def test_a_torn_journal_is_never_replayed(self):
        machine, journal = self.abandoned()
        whole = journal.read_bytes()
        for length in (0, len(whole) // 2, len(whole) - 1):
            journal.touch(0o600)
            journal.write_bytes(whole[:length])
            self.check_never_replayed(machine, journal, "torn")

    def test_a_journal_beyond_its_size_is_never_replayed(self):
        machine, journal = self.abandoned()
        os.truncate(journal, (256 << 20) + 1)
        self.check_never_replayed(machine, journal, "larger than 256 MiB")

    def test_a_journal_with_one_bad_entry_is_not_replayed_in_part(self):
        machine, journal = self.abandoned()
        journal.write_text(journal.read_text().replace('"old":"0x0"', '"old":"zero"', 1))
        self.check_never_replayed(machine, journal, "out of range")

    def test_a_journal_of_an_impossible_process_is_never_replayed(self):
        machine, journal = self.abandoned()
        journal.write_text(re.sub(r'"pid":\d+', '"pid":"0x8000000000000000"', journal.read_text()))
        self.check_never_replayed(machine, journal, "out of range")

    def test_a_journal_that_others_can_write_is_never_replayed(self):
        machine, journal = self.abandoned()
        journal.chmod(0o666)
        self.check_never_replayed(machine, journal, "another user")

    def test_another_users_journal_is_never_replayed(self):
        harness.need("root")
        machine, journal = self.abandoned()
        os.chown(journal, 12345, 12345)
        self.check_never_replayed(machine, journal, "another user")

    def test_a_link_in_place_of_a_journal_is_not_followed(self):
        machine, journal = self.abandoned()
        journal.rename(machine.folder / "elsewhere")
        journal.symlink_to(machine.folder / "elsewhere")
        self.check_never_replayed(machine, journal, "cannot be opened")

    def test_a_journal_of_another_boot_is_removed_without_a_write(self):
        machine, journal = self.abandoned()
        machine.simctl("set boot=2", "clear-log")
        self.assertIn("[journal-other-boot]", machine.msrstat("restore", status=0).stdout)
        self.assertEqual(machine.writes(), [])
        self.assertFalse(journal.exists())

    def test_what_a_dead_run_left_is_named_until_it_can_be_put_back(self):
        machine, _ = self.abandoned()
        self.assertIn("[leftovers]", machine.msrstat("status", "-C", "2").stdout)
        machine.simctl("set allow_writes=off")
        self.assertIn("[leftovers-remain]", machine.msrstat("restore", status=1).stdout)
        machine.simctl("set allow_writes=on")
        self.assertIn("[leftovers-restored]", machine.msrstat("restore", status=0).stdout)
        machine.assert_as_found()

    def test_a_torn_journal_is_reported_and_so_is_discarding_it(self):
        machine, journal = self.abandoned()
        journal.write_text("{")
        self.assertIn("[journal-doubtful]", machine.msrstat("restore", status=1).stdout)
        self.assertIn("[discarded]", machine.msrstat("restore", "--discard", status=0).stdout)
        self.assertFalse(journal.exists())

    def test_a_state_directory_that_others_can_write_is_refused(self):
        machine, _ = self.abandoned()
        machine.state_directory.chmod(0o777)
        machine.simctl("clear-log")
        self.assertIn("others can write", machine.msrstat("restore", status=2).stderr)
        machine.count("-C", "5", "-e", "instructions", workload=[], status=125)
        self.assertEqual(machine.writes(), [])


class EveryAccess(harness.TestCase):
    """Fails the Nth register access of a run, or kills the run at it, for every N."""

    RUNS = {
        "AMD": ("genoa:global=0", ["poke cpu:2 0xc001020a 0x130076", "poke cpu:2 0xc001020b 777"], ["-C", "2"],
                {"instructions": "cpu:2 0xc0", "amd_df/event=0x1f,umask=0x7fe/": "df:0 0x1f/0x7fe",
                 "amd_umc_0/event=0xa/": "umc:0.0 0xa"}),
        "AMD, borrowing": ("milan", [f"poke cpu:2 {0xC0010200 + 2 * counter:#x} 0x530076" for counter in range(6)],
                           ["-C", "2", "--force"], {"instructions": "cpu:2 0xc0"}),
        "Intel, flushing": ("nehalem", [], ["-C", "2"], {"rc4": "cpu:2 0xc4"}),
        "Intel, mapped": ("icelake-sp", [], ["-C", "2"], {"uncore_imc_0/event=4,umask=0xf/": "imc:0.0 4/0xf"}),
        "Intel": ("sandybridge-ep:watchdog=on,global=0", [], ["-C", "2"],
                  {"INST_RETIRED.ANY": "cpu:2 0xc0", "rc4": "cpu:2 0xc4", "uncore_imc_0/event=4,umask=3/": "imc:0.0 4/3"}),
    }

    def sweep(self, fault, check):
        for vendor, (description, pokes, options, events) in self.RUNS.items():
            machine = self.machine(description)
            machine.simctl(*pokes)
            found = machine.simctl("dump", "violations")
            arguments = [*options, "-e", ",".join(events)]
            workload = [f"inject {happening} 1000" for happening in events.values()]
            machine.count(*arguments, workload=workload)
            accesses = len(machine.log())
            self.assertGreater(accesses, 10)
            for number in range(1, accesses + 1):
                with self.subTest(vendor=vendor, access=number):
                    machine.simctl(f"set {fault}={number}")
                    check(machine.count(*arguments, workload=workload, status=None), len(events))
                    self.assertEqual(machine.simctl("dump", "violations"), found)
                    self.assertEqual(list(machine.state_directory.glob("journal-*")), [])

    def test_a_failure_at_any_access_gives_no_false_count_and_no_dirty_register(self):
        def check(counts, events):
            self.assertIn(counts.result.returncode, (0, 125), counts.result)
            for row in counts:
                self.assertEqual(row["value"], "1000" if row["status"] == "ok" else "", row)
            if counts.result.returncode == 0:
                self.assertEqual(len(counts), events)
                self.assertLessEqual({row["status"] for row in counts}, {"ok", "unavailable"})

        self.sweep("fail", check)

    def test_nor_does_it_take_a_channel_out_of_a_total(self):
        machine = self.machine("sapphirerapids:cores=2,missing=2-7")
        run = (["-C", "0", "-e", "uncore_imc/event=5,umask=0xcf/"], ["inject imc:0 5/0xcf 1000"])
        self.assertEqual(machine.count(*run[0], workload=run[1]).value(), 2000)
        for number in range(1, len(machine.log()) + 1):
            machine.simctl(f"set fail={number}")
            values = [row["value"] for row in machine.count(*run[0], workload=run[1], status=None)]
            self.assertIn(values, ([], [""], ["2000"]), number)

    def test_a_kill_at_any_access_gives_no_count_and_no_dirty_register(self):
        def check(counts, _):
            self.assertEqual((counts.result.returncode, counts), (-signal.SIGKILL, []))

        self.sweep("kill", check)
