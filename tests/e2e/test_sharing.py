"""Living with others who use the counters: strangers, the NMI watchdog, other runs and other ranks."""

import signal
import subprocess

from tests.e2e import harness

GENOA_CONTROLS = [0xC0010200 + 2 * counter for counter in reversed(range(6))]  # in the order that msrstat takes them
SIX_EVENTS = "rc0,rc1,rc2,rc3,rc4,rc5"
CHANNEL = "DRAM_READS_LOCAL_CHANNEL_0"


class Held:
    """A run in the background that counts until it is released."""

    def __init__(self, machine, name, *arguments, **options):
        self.output = machine.folder / name
        self.process = machine.start("run", "-o", self.output, *arguments, "--", "sh", "-c", "echo; read _; true",
                                     stdin=subprocess.PIPE, **options)
        if not self.process.stdout.readline():
            raise AssertionError(self.process.finish())

    def release(self, status=0):
        self.process.finish(status)
        return harness.parse_csv(self.output.read_text())


class Strangers(harness.TestCase):
    def occupied(self, counters):
        machine = self.machine()
        for control in GENOA_CONTROLS[:counters]:
            machine.poke("cpu:3", control, 0x530076)
            machine.poke("cpu:3", control + 1, 777)
        machine.remember()
        return machine

    def test_a_counter_that_is_busy_on_the_second_cpu_only_is_worked_around(self):
        machine = self.occupied(1)
        counts = machine.count("-C", "2,3", "-e", "instructions", workload=["inject cpu:2,3 0xc0 50"])
        self.assertEqual(counts.value(), 100)
        self.assertEqual([write for write in machine.writes() if write.where == "cpu:3" and
                          write.address in (0xC001020A, 0xC001020B)], [])
        machine.assert_as_found()

    def test_a_strangers_set_up_is_named_and_not_overwritten(self):
        machine = self.occupied(6)
        message = machine.count("-C", "3", "-e", "instructions", workload=[], status=125).result.stderr
        for fact in ("CPU 3", "0xc001020a", "0x76", "--force"):
            self.assertIn(fact, message)
        self.assertEqual(machine.writes(), [])

    def test_force_borrows_counters_and_gives_them_back(self):
        machine = self.occupied(6)
        counts = machine.count("-C", "3", "--force", "-e", "instructions", workload=["inject cpu:3 0xc0 50"])
        self.assertEqual(counts.value(), 50)
        self.assertEqual([machine.peek("cpu:3", control + 1) for control in GENOA_CONTROLS], [777] * 6)
        machine.assert_as_found()

    def test_a_borrowed_counter_that_its_owner_has_stopped_is_not_started_again(self):
        for ending, status in (("true", 125), ("kill -9 $PPID; sleep 600", -signal.SIGKILL)):
            machine = self.occupied(6)
            stop = " ".join(f"poke cpu:3 {control:#x} 0x130076" for control in GENOA_CONTROLS)
            machine.count("-C", "3", "--force", "-e", "instructions", "--", "sh", "-c",
                          f"{harness.SIMCTL} {stop}; {ending}", status=status)
            self.assertEqual([machine.peek("cpu:3", control) for control in GENOA_CONTROLS], [0x130076] * 6)

    def test_old_values_come_back_also_where_nothing_was_running(self):
        machine = self.machine()
        machine.poke("cpu:2", 0xC001020A, 0x130076)
        machine.poke("cpu:2", 0xC001020B, 0x123456789A)
        machine.poke("cpu:2", 0xC0010015, machine.peek("cpu:2", 0xC0010015) | 1 << 30)
        machine.remember()
        machine.count("-C", "2", "-e", "instructions,msr/irperf/", workload=["inject cpu:2 0xc0 50"])
        self.assertEqual(machine.peek("cpu:2", 0xC001020B), 0x123456789A)
        machine.assert_as_found()


class Watchdog(harness.TestCase):
    def test_memory_controller_events_leave_the_watchdog_and_the_cores_alone(self):
        machine = self.machine("sandybridge-ep:watchdog=on")
        machine.remember()
        machine.count("-C", "0", "-e", "uncore_imc/event=4,umask=3/", workload=[])
        self.assertTrue(machine.writes())
        self.assertEqual([write for write in machine.writes() if write.where.startswith("cpu")], [])
        machine.assert_as_found()

    def test_core_events_work_around_its_counter(self):
        machine = self.machine("skylake-sp:watchdog=on")
        machine.remember()
        counts = machine.count("-C", "2", "-e", "cycles,instructions",
                               workload=["inject cpu:2 0x3c 70", "inject cpu:2 0xc0 50", "peek cpu:2 0x38d"])
        self.assertEqual((counts.value("cycles"), counts.value("instructions")), (70, 50))
        self.assertEqual(int(counts.result.stdout, 16) & 0xF0, 0xB0)
        machine.assert_as_found()

    def test_it_is_paused_on_request_and_comes_back(self):
        machine = self.machine("genoa:watchdog=on")
        machine.remember()
        refusal = machine.count("-C", "2", "-e", SIX_EVENTS, workload=[], status=125).result
        self.assertIn("--pause-watchdog", refusal.stderr)
        counts = machine.count("-C", "2", "--pause-watchdog", "-e", SIX_EVENTS, workload=["inject cpu:2 0xc5 9"])
        self.assertEqual(counts.value("rc5"), 9)
        machine.assert_as_found(counters=False)

    def test_it_comes_back_after_a_kill(self):
        machine = self.machine("genoa:watchdog=on")
        machine.remember()
        held = Held(machine, "a.csv", "-C", "2", "--pause-watchdog", "--rdpmc", "-e", SIX_EVENTS)
        self.assertEqual(len([key for key in machine.differences() if key[0] == "setting"]), 2)
        held.process.kill()
        held.process.finish(-signal.SIGKILL)
        machine.assert_as_found(counters=False)

    def test_it_stays_paused_until_the_run_that_got_its_counter_has_ended(self):
        machine = self.machine("genoa:watchdog=on")
        machine.remember()
        pauser = Held(machine, "a.csv", "-C", "2", "--pause-watchdog", "-e", "instructions")
        other = Held(machine, "b.csv", "-C", "3", "-e", SIX_EVENTS)
        pauser.release()
        self.assertEqual({row["status"] for row in other.release()}, {"ok"})
        machine.assert_as_found(counters=False)


class OtherRuns(harness.TestCase):
    def test_two_runs_share_the_free_counters_of_one_cpu_and_one_fabric(self):
        machine = self.machine("genoa:global=0")
        first = Held(machine, "a.csv", "-C", "2", "-e", f"instructions,{CHANNEL}")
        machine.simctl("inject cpu:2 0xc0 1", "inject df:0 0x1f/0x7fe 2")
        second = Held(machine, "b.csv", "-C", "1,2", "-e", f"instructions,{CHANNEL}")
        machine.simctl("inject cpu:2 0xc0 10", "inject df:0 0x1f/0x7fe 20")
        self.assertEqual([row["value"] for row in first.release()], ["11", "22"])
        machine.simctl("inject cpu:2 0xc0 100", "inject df:0 0x1f/0x7fe 200")
        self.assertEqual([row["value"] for row in second.release()], ["110", "220"])
        machine.assert_as_found()

    def check_last_one_restores(self, machine, first_cpu, second_cpu, event, happening):
        machine.remember()
        first = Held(machine, "a.csv", "-C", first_cpu, "-e", event)
        second = Held(machine, "b.csv", "-C", second_cpu, "-e", event)
        first.release()
        machine.simctl(f"inject {happening} 5")
        self.assertEqual(second.release().value(), 5)
        machine.assert_as_found(counters=False)

    def test_an_enable_that_both_need_is_put_back_by_the_last_to_leave(self):
        machine = self.machine()
        machine.poke("cpu:2", 0xC0010015, machine.peek("cpu:2", 0xC0010015) & ~(1 << 30))
        self.check_last_one_restores(machine, "2", "2", "msr/irperf/", "cpu:2 msr=0xc00000e9")

    def test_a_filter_reached_through_different_cpus_is_put_back_by_the_last_to_leave(self):
        self.check_last_one_restores(self.machine("sandybridge-ep"), "1", "2",
                                     "uncore_cbox_0/event=0x34,umask=3,filter_state=0x1f/", "cha:0.0 0x34/3")

    def test_an_offcore_register_that_both_need_is_put_back_by_the_last_to_leave(self):
        self.check_last_one_restores(self.machine("skylake-sp"), "2", "2",
                                     "cpu/event=0xb7,umask=1,offcore_rsp=0x10001/", "cpu:2 0xb7/1,extra=0x10001")

    def test_the_second_run_is_told_who_holds_the_counters_and_cannot_force_them(self):
        machine = self.machine()
        first = Held(machine, "a.csv", "-C", "2", "-e", SIX_EVENTS)
        for options in ([], ["--force"], ["--passes"]):
            refusal = machine.count("-C", "1,2", "-e", "instructions", *options, workload=[], status=125).result
            self.assertIn(f"process ID {first.process.pid}", refusal.stderr)
        self.assertIn("[left-alone]", machine.msrstat("restore", status=0).stdout)
        machine.simctl("inject cpu:2 0xc0 5")
        self.assertEqual(first.release().value("rc0"), 5)
        machine.assert_as_found()

    def test_runs_that_start_at_once_never_take_the_same_counter(self):
        machine = self.machine()
        runs = [machine.start("run", "-C", "2", "-r", "5", "-e", f"rc{index}", "-o", f"{index}.csv",
                              workload=[f"inject cpu:2 0xc{index} {index + 1}"]) for index in range(6)]
        for index, run in enumerate(runs):
            run.finish(0)
            counts = harness.parse_csv((machine.folder / f"{index}.csv").read_text())
            self.assertEqual([counts.value(repeat=repeat) for repeat in range(1, 6)], [index + 1] * 5)
        machine.assert_as_found()


class Ranks(harness.TestCase):
    EVENTS = f"instructions,{CHANNEL},power/energy-pkg/"

    @staticmethod
    def rank(number, job="1"):
        return {"SLURM_PROCID": str(number), "SLURM_JOB_ID": job}

    def test_one_rank_owns_each_socket_and_the_others_say_so_and_count_their_cores(self):
        machine = self.machine("genoa:sockets=2")
        cpus = [0, 1, 2, 3, 16, 17, 18, 19]
        ranks = [Held(machine, f"{number}.csv", "-C", cpu, "-e", self.EVENTS, env=self.rank(number))
                 for number, cpu in enumerate(cpus)]
        machine.simctl("inject cpu:all 0xc0 7", "inject df:0 0x1f/0x7fe 100", "inject df:1 0x1f/0x7fe 200")
        counts = [rank.release() for rank in ranks]
        self.assertEqual([rank.value("instructions") for rank in counts], [7] * 8)
        self.assertEqual([rank.value(CHANNEL) for rank in counts], [100, None, None, None, 200, None, None, None])
        self.assertIn("other-rank", counts[1].row(CHANNEL)["notes"])
        self.assertIn("other-rank", counts[1].row("power/energy-pkg/")["notes"])
        machine.assert_as_found()

    def test_a_job_that_outlasts_the_rank_that_counts_its_socket_is_told_so(self):
        for overhang, warned in (("50ms", False), ("2s", True)):
            machine = self.machine("genoa:clock=manual")
            owner, other = (Held(machine, f"{number}.json", "-C", number, "-e", CHANNEL, env=self.rank(number))
                            for number in range(2))
            machine.simctl("jump 10s")
            owner.process.finish(0)
            machine.simctl(f"jump {overhang}")
            other.process.finish(0)
            merged = machine.msrstat("report", "--format", "csv", "0.json", "1.json", status=0).csv()
            self.assertEqual("owner-ended-early" in merged.row(CHANNEL, rank="total")["notes"], warned)

    def test_ranks_that_are_not_bound_count_each_cpu_once(self):
        machine = self.machine("genoa:cores=2")
        ranks = [Held(machine, f"{number}.csv", "-e", "instructions", env=self.rank(number)) for number in range(2)]
        machine.simctl("inject cpu:all 0xc0 7")
        self.assertEqual([rank.release().value() for rank in ranks], [28, None])

    def test_a_rank_makes_no_pass_for_what_another_counts(self):
        machine = self.machine("milan")
        fabric = ",".join(f"amd_df/event={0x07 + 0x40 * channel:#x},umask=0x38/" for channel in range(8))
        owner = Held(machine, "0.csv", "-C", "0", "--multiplex", "--rotate", "1h", "-e", fabric, env=self.rank(0))
        counts = machine.count("-C", "1", "--multiplex", "-e", f"instructions,{fabric}", env=self.rank(1),
                               workload=["inject cpu:1 0xc0 7"])
        self.assertEqual([(row["value"], row["status"]) for row in counts], [("7", "ok")] + [("", "unavailable")] * 8)
        owner.release()
        machine.assert_as_found()

    def test_two_jobs_each_get_their_own_count_of_a_socket(self):
        machine = self.machine()
        jobs = [Held(machine, f"{job}.csv", "-C", job, "-e", CHANNEL, env=self.rank(0, job)) for job in "12"]
        machine.simctl("inject df:0 0x1f/0x7fe 100")
        self.assertEqual([job.release().value() for job in jobs], [100, 100])

    def test_under_the_real_mpirun_the_merged_report_counts_the_socket_once(self):
        harness.need("mpirun")
        machine = self.machine()
        # mpirun binds to this host's CPUs, which the simulated machine knows nothing of: each rank binds itself.
        (machine.folder / "rank").write_text(f"""
            exec {harness.SIMCTL} "pin $OMPI_COMM_WORLD_RANK" exec {harness.MSRSTAT_SIM} \\
                run -e instructions,{CHANNEL} -o rank%r.json -- sh ./work""")
        (machine.folder / "work").write_text(f"""
            barrier() {{ touch $1.$OMPI_COMM_WORLD_RANK; until [ $(ls $1.* | wc -l) = 4 ]; do sleep 0.05; done; }}
            barrier begun
            {harness.SIMCTL} 'inject cpu:self 0xc0 7' 'inject df:0 0x1f/0x7fe 100'
            barrier done""")
        machine.run(["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "4", "sh", "./rank"],
                    status=0)
        merged = machine.msrstat("report", "--format", "csv", *(f"rank{rank}.json" for rank in range(4)), status=0).csv()
        self.assertEqual(merged.value("instructions", rank="total"), 28)
        self.assertEqual(merged.value(CHANNEL, rank="total"), 400)
        machine.assert_as_found()
