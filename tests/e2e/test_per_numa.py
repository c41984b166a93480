"""--per-numa. The clusters of Intel's boxes are those of perf (tools/perf/arch/x86/util/pmu.c, after Linux 6.12)."""

import json
import pathlib

from tests.e2e import harness
from tests.e2e.test_groups import GroupTest

RELEASED = pathlib.Path(__file__).parent / "data/stored/result-1.json"
# With NPS2, cores 0-7 are node 0, 8-15 node 1, and so on; CPU 40 is the second thread of core 8.
EPYC = "genoa:sockets=2,nps=2"
WORK = ["inject cpu:0 0xc0 1", "inject cpu:7 0xc0 20", "inject cpu:40 0xc0 300", "inject cpu:31 0xc0 4000",
        "inject cpu:0-63 0x76 10", "inject l3:1 4/1 7", "inject umc:1.3 0xa/1 9", "advance 1s"]
INSTRUCTIONS = {"numa0": 21, "numa1": 300, "numa2": 0, "numa3": 4000}
EVENTS = "-a", "-e", "instructions,l3_lookup_state.l3_miss,umc_cas_cmd.rd", "-g", "ipc"


def by_scope(counts, name):
    return {row["scope"]: float(row["value"]) for row in counts.rows(name)}


def notes_of(counts, name):
    return " ".join(row["notes"] for row in counts.rows(name))


class Mapping(GroupTest):
    def boxes(self, description, where, what, event, count):
        """Box n counts 2 to the power of n, so a sum tells which boxes are in it."""
        workload = [f"inject {where}.{box} {what} {1 << box}" for box in range(count)]
        return self.machine(description).count("-a", "-e", event, "--per-numa", workload=workload)

    def test_cores_and_l3s_go_by_node_and_amds_channels_stay_with_their_socket(self):
        counts = self.machine(EPYC).count(*EVENTS, "--per-numa", workload=WORK)
        self.assertEqual(by_scope(counts, "instructions"), INSTRUCTIONS)
        self.assertEqual(by_scope(counts, "ipc")["numa3"], 25)
        self.assertEqual(by_scope(counts, "l3_lookup_state.l3_miss"), {"numa0": 0, "numa1": 7, "numa2": 0, "numa3": 0})
        self.assertEqual(by_scope(counts, "umc_cas_cmd.rd"), {"socket0": 0, "socket1": 9})
        self.assertIn("numa-unmapped", notes_of(counts, "umc_cas_cmd.rd"))
        self.assertNotIn("numa-", notes_of(counts, "instructions"))

    def test_a_socket_or_a_die_that_is_one_node_is_that_node(self):
        counts = self.machine("genoa:sockets=2").count(*EVENTS, "--per-numa", workload=WORK)
        self.assertEqual(by_scope(counts, "umc_cas_cmd.rd"), {"numa0": 0, "numa1": 9})
        self.assertNotIn("numa-", notes_of(counts, "umc_cas_cmd.rd"))
        counts = self.machine("naples").count("-a", "-g", "mem", "--per-numa",
                                              workload=["inject df:2 7/0x38 1000000000", "advance 1s"])
        self.assertEqual(by_scope(counts, "mem_volume"), {"numa0": 0, "numa1": 0, "numa2": 64, "numa3": 0})

    def test_intels_channels_and_slices_go_to_their_clusters_and_say_how_that_is_known(self):
        channel, slice_ = ("5/0xcf", "uncore_imc/event=5,umask=0xcf/"), ("0x50/1", "uncore_cha/event=0x50,umask=1/")
        for description, where, (what, event), count, expected in [
                ("sapphirerapids:sockets=2,snc=2", "imc:1", channel, 8, [0, 0, 0b00110011, 0b11001100]),
                ("emeraldrapids:snc=2", "cha:0", slice_, 8, [0x0f, 0xf0]),
                ("graniterapids:snc=2", "imc:0", channel, 8, [0b11001100, 0b00110011]),
                ("graniterapids:snc=3,cores=9", "imc:0", channel, 8, [0b00001100, 0b11000011, 0b00110000]),
                ("graniterapids:snc=3,cores=9", "cha:0", slice_, 9, [0o7, 0o70, 0o700])]:
            with self.subTest(description, where=where):
                counts = self.boxes(description, where, what, event, count)
                self.assertEqual(by_scope(counts, event), {f"numa{n}": value for n, value in enumerate(expected)})
                self.assertIn("numa-inferred", notes_of(counts, event))

    def test_boxes_that_no_source_places_are_given_by_socket(self):
        event = "uncore_cha/event=0x50,umask=1/"
        for description in ("skylake-sp:snc=2", "sapphirerapids:snc=4", "graniterapids:snc=2,cores=9",
                            "sapphirerapids:snc=2,offline=4-7+12-15"):
            with self.subTest(description):
                counts = self.boxes(description, "cha:0", "0x50/1", event, 8)
                self.assertEqual(by_scope(counts, event), {"socket0": 255})
                self.assertIn("numa-unmapped", notes_of(counts, event))

    def test_each_cluster_has_its_own_latency(self):
        counts = self.machine("sapphirerapids:snc=2").count("-a", "-g", "latency", "--per-numa", workload=[
            "inject cha:0 1 2000000000", "inject cha:0 0x35/0xc817fe01 10", "inject cha:0 0x36/0xc817fe01 1600",
            "inject cha:0.4-7 0x36/0xc817fe01 400", "advance 1s"])
        self.assertEqual(by_scope(counts, "mem_latency"), {"numa0": 80, "numa1": 100})


class Commands(GroupTest):
    def stored(self, *names):
        machine = self.machine(EPYC)
        paths = [machine.folder / name for name in names]
        machine.msrstat("run", *EVENTS, "--per-numa", *(word for path in paths for word in ("-o", path)),
                        workload=WORK, status=0)
        return paths

    def report(self, *arguments):
        return harness.msrstat("report", "--per-numa", *arguments, status=0)

    def test_read_and_stop(self):
        machine = self.machine(EPYC)
        machine.msrstat("start", *EVENTS, status=0)
        machine.simctl(*WORK)
        for command in "read", "stop":
            output = machine.folder / f"{command}.csv"
            machine.msrstat(command, "--per-numa", "-o", output, status=0)
            self.assertEqual(by_scope(harness.parse_csv(output.read_text()), "instructions"), INSTRUCTIONS)

    def test_report_reads_each_stored_form_and_writes_text_and_prometheus(self):
        paths = self.stored("r.json", "r.jsonl", "r.csv")
        for path in paths:
            with self.subTest(path.name):
                self.assertEqual(by_scope(self.report("--format", "csv", path).csv(), "instructions"), INSTRUCTIONS)
        total = harness.msrstat("report", "--format", "csv", paths[2], status=0).csv()
        self.assertEqual(by_scope(total, "instructions"), {"total": 4321})
        self.assertRegex(self.report(paths[0]).stdout, r"\n *numa3 +4,?000 ")
        self.assertRegex(self.report("--format", "prom", paths[0]).stdout, r'socket="1",numa="3".*\} 4000\n')

    def test_a_result_of_the_first_release_is_given_by_socket(self):
        counts = self.report("--format", "csv", RELEASED).csv()
        self.assertEqual({row["scope"] for row in counts.rows("instructions")}, {"socket0", "socket1"})
        self.assertIn("numa-unmapped", notes_of(counts, "instructions"))

    def test_perfs_nodes_are_numa_nodes(self):
        path = self.folder() / "perf.csv"
        path.write_text("N0,8,5,,instructions,1000,100.00,,\nN1,8,7,,instructions,1000,100.00,,\n")
        self.assertEqual(by_scope(self.report("--format", "csv", path).csv(), "instructions"), {"numa0": 5, "numa1": 7})

    def test_compare_goes_by_node_or_else_by_socket(self):
        whole, table = self.stored("r.json", "r.csv")
        older = whole.with_name("older.json")
        content = json.loads(whole.read_text())
        for count in content["counts"]:
            count.pop("numa", None)
        older.write_text(json.dumps(content))
        for other, scopes in (whole, INSTRUCTIONS), (table, INSTRUCTIONS), (older, ["socket0", "socket1"]):
            with self.subTest(other.name):
                compare = "compare", "--per-numa", "-g", "ipc", whole, other
                rows = harness.msrstat(*compare, "--format", "csv", status=0).csv()
                for name in "instructions", "ipc":
                    self.assertEqual([row["scope"] for row in rows if name in row.values()], list(scopes))
                self.assertIn("numa-unmapped", harness.msrstat(*compare, status=0).stdout)

    def test_it_goes_with_no_other_scope(self):
        result = harness.msrstat("report", "--per-numa", "--per-socket", RELEASED)
        self.assertIn("--per-socket and --per-numa do not go together", result.stderr)
