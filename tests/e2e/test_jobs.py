"""Merging the results of a job's ranks, and not losing any of them."""

import json

from tests.e2e import harness
from tests.e2e.test_sharing import CHANNEL, Held


def open_mpi(rank, size=None, job=None):
    variables = {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": size, "PMIX_NAMESPACE": job}
    return {name: str(value) for name, value in variables.items() if value is not None}


class JobCase(harness.TestCase):
    ENDING = "json"

    def setUp(self):
        self.genoa = self.machine("genoa:sockets=2,cores=4,threads=1,clock=manual")

    def name(self, number):
        return f"j-{number}.{self.ENDING}"

    def together(self, *runs):
        """Each run is its CPUs and its variables. Every CPU retires 7 instructions; the sockets read 100 and 200."""
        held = [Held(self.genoa, self.name(number), "-C", cpus, "-e", f"instructions,{CHANNEL}", env=env)
                for number, (cpus, env) in enumerate(runs)]
        self.genoa.simctl("inject cpu:all 0xc0 7", "inject df:0 0x1f/0x7fe 100", "inject df:1 0x1f/0x7fe 200")
        for each in held:
            each.process.finish(0)

    def job(self, ranks, **more):
        self.together(*((rank, open_mpi(rank, **more)) for rank in range(ranks)))

    def merged(self, *numbers):
        return self.genoa.msrstat("report", "--format", "csv", *map(self.name, numbers), status=0).csv()

    def total(self, *numbers, name="instructions"):
        rows = self.merged(*numbers)
        return rows.value(name, rank="total"), rows.codes(name, rank="total") - {"simulated"}


class MergingJson(JobCase):
    def test_a_whole_job_has_a_plain_total(self):
        self.job(4, size=4, job="a")
        self.assertEqual(self.total(0, 1, 2, 3), (28, set()))
        self.assertEqual(self.total(3, 2, 1, 0, name=CHANNEL), (100, set()))

    def test_without_some_ranks_there_is_a_mean_but_no_total(self):
        self.job(4, size=4)
        self.assertEqual(self.total(0, 1), (None, {"ranks-missing"}))
        self.assertEqual(self.merged(0, 1).value("instructions", rank="mean"), 7)
        said = self.genoa.msrstat("report", self.name(0), self.name(3), status=0).stdout
        self.assertIn("2 of 4 ranks are missing (1-2)", harness.unwrapped(said))

    def test_a_gap_in_the_ranks_shows_even_if_the_launcher_gives_no_size(self):
        self.job(3)
        self.assertEqual(self.total(0, 2), (None, {"ranks-missing"}))

    def test_a_job_merged_in_parts_is_whole_again(self):
        self.job(3, size=3)
        self.genoa.msrstat("report", "-o", self.name("part"), self.name(0), self.name(1), status=0)
        self.assertEqual(self.total("part", 2), (21, set()))

    def test_files_left_by_a_larger_job_give_no_plain_total(self):
        for first, second, expected in (({"size": 3}, {"size": 2}, (None, {"not-one-job"})),
                                        ({"job": "a"}, {"job": "b"}, (None, {"not-one-job"})),
                                        ({}, {}, (21, {"not-concurrent"}))):
            self.job(3, **first)
            self.job(2, **second)
            self.assertEqual(self.total(0, 1, 2), expected)
            self.assertEqual(self.total(0, 1), (14, set()))

    def test_a_socket_that_two_ranks_both_counted_is_in_the_total_once(self):
        for rank in range(2):
            self.genoa.msrstat("run", "-C", rank, "-e", CHANNEL, "-o", self.name(rank), env=open_mpi(rank),
                               workload=["inject df:0 0x1f/0x7fe 100"], status=0)
        self.assertEqual(self.total(0, 1, name=CHANNEL), (100, {"counted-once", "not-concurrent"}))

    def test_runs_without_ranks_add_up_over_different_sockets_only(self):
        self.together(("S0:0", {}), ("S1:0", {}), ("S1:1", {}))
        self.assertEqual(self.total(0, 1), (14, set()))
        self.assertEqual(self.total(0, 1, name=CHANNEL), (300, set()))
        self.assertEqual(self.total(0, 1, 2, name=CHANNEL), (300, {"counted-once"}))

    def test_runs_that_share_some_cpus_count_them_once_or_give_no_total(self):
        self.together(("0-1", {}), ("1-2", {}))
        self.assertEqual(self.total(0, 1), (21, {"counted-once"}) if self.ENDING == "json" else (None, {"may-overlap"}))

    def test_a_socket_whose_counting_rank_ended_early_is_said(self):
        owner, other = (Held(self.genoa, self.name(rank), "-C", rank, "-e", f"instructions,{CHANNEL}",
                             env=open_mpi(rank)) for rank in range(2))
        for rank in (owner, other):
            self.genoa.simctl("jump 10s")
            rank.process.finish(0)
        self.assertEqual(self.total(0, 1, name=CHANNEL), (0, {"owner-ended-early"}))

    def test_an_event_that_only_some_ranks_counted_has_no_plain_total(self):
        held = [Held(self.genoa, self.name(rank), "-C", rank, "-e", events, env=open_mpi(rank))
                for rank, events in enumerate(("instructions,cycles", "instructions"))]
        for rank in held:
            rank.process.finish(0)
        self.assertEqual([self.total(0, 1, name=name)[1] for name in ("instructions", "cycles")],
                         [set(), {"not-all-ranks"}])

    def test_a_forgotten_output_name_destroys_no_rank(self):
        self.job(3)
        first = self.genoa.folder / self.name(0)
        before = first.read_bytes()
        for ranks in (2, 3):
            refusal = self.genoa.msrstat("report", "-o", *map(self.name, range(ranks)), status=2)
            self.assertIn("another measurement", refusal.stderr)
        self.assertEqual(first.read_bytes(), before)

    def test_a_report_can_be_made_again_after_measuring_again(self):
        for _ in range(2):
            self.job(2)
            for output, ranks in (("out.html", 1), (f"one.{self.ENDING}", 1), (self.name("all"), 2)):
                self.genoa.msrstat("report", "-o", output, *map(self.name, range(ranks)), status=0)


class MergingCsv(MergingJson):
    ENDING = "csv"

    def test_a_csv_and_a_json_of_one_socket_count_it_once(self):
        self.together(("0", {}), ("1", {}))
        self.genoa.msrstat("run", "-C", "2", "-e", CHANNEL, "-o", "other.json", workload=["inject df:0 0x1f/0x7fe 100"])
        rows = self.genoa.msrstat("report", "--format", "csv", self.name(0), "other.json", status=0).csv()
        self.assertEqual(rows.value(CHANNEL, rank="total"), 100)

    def test_totals_that_do_not_say_where_they_were_counted_are_not_guessed_at(self):
        self.together(("S0:0", {}), ("S1:0", {}))
        for path in self.genoa.folder.glob("j-*.csv"):
            path.write_text("".join(",".join(line.split(",")[:-5]) + "\n" for line in path.read_text().splitlines()))
        self.assertEqual(self.total(0, 1, name=CHANNEL), (None, {"may-overlap"}))


class Origins(JobCase):
    def test_each_launcher_gives_the_job_and_its_size(self):
        step = {"SLURM_PROCID": "1", "SLURM_JOB_ID": "7", "SLURM_STEP_ID": "2", "SLURM_STEP_NUM_TASKS": "4"}
        for env, expected in ((open_mpi(1, 8, "prterun-a@1"), ("prterun-a@1", 8)),
                              ({"PMI_RANK": "1", "PMI_SIZE": "6", "PMI_KVSNAME": "kvs_1"}, ("kvs_1", 6)),
                              (step, ("slurm.7.2", 4)),
                              (dict(step, PMIX_RANK="1", PMIX_NAMESPACE="slurm.pmix.7.2"), ("slurm.pmix.7.2", 4)),
                              (dict(step, PMIX_RANK="1", PMIX_NAMESPACE="prun@3"), ("prun@3", None)),
                              ({"SLURM_JOB_ID": "7", "PMI_SIZE": "6"}, (None, None))):
            self.genoa.msrstat("run", "-C", "0", "-o", "r.json", workload=["exit 0"], env=env, status=0)
            origin = json.loads((self.genoa.folder / "r.json").read_text())["origins"][0]
            self.assertEqual((origin.get("job"), origin.get("job_size")), expected)

    def test_a_smaller_job_of_the_real_mpirun_is_told_from_what_a_larger_one_left(self):
        harness.need("mpirun")
        for ranks in (3, 2):
            self.genoa.run(["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", ranks, harness.MSRSTAT_SIM, "run",
                            "-e", "instructions", "-o", self.name("%r"), "--", "true"], status=0)
        self.assertEqual(self.total(0, 1, 2)[0], None)
        self.assertIn("not-one-job", self.total(0, 1, 2)[1])
        self.assertEqual(self.total(0, 1)[0], 0)

    def test_different_commands_one_after_the_other_have_no_total(self):
        for cpu in range(2):
            self.genoa.msrstat("run", "-C", cpu, "-e", "instructions", "-o", self.name(cpu),
                               workload=[f"inject cpu:{cpu} 0xc0 7"], status=0)
        self.assertEqual(self.total(0, 1), (None, {"not-one-job"}))

    def test_two_runs_of_one_batch_script_each_count_the_socket(self):
        script = {"SLURM_PROCID": "0", "SLURM_JOB_ID": "7"}
        self.together(("0", script), ("1", script))
        self.assertEqual([self.merged(number).value(CHANNEL) for number in range(2)], [100, 100])

    def test_no_input_is_replaced_under_any_name(self):
        self.job(2)
        path = self.genoa.folder / self.name(0)
        before = path.read_bytes()
        (self.genoa.folder / "link").symlink_to(path)
        for arguments in (("report", "-o", path, self.name(0)), ("report", "-o", "link", self.name(1), path),
                          ("report", "-o", path, "-"), ("compare", "-o", path, self.name(0), self.name(1))):
            with path.open() as standard_input:
                refusal = self.genoa.msrstat(*arguments, "--format", "text", stdin=standard_input, status=2)
            self.assertIn("one of the files to be read", harness.unwrapped(refusal.stderr))
        self.assertEqual(path.read_bytes(), before)
