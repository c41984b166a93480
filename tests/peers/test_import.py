"""The importer behind 'make catalogue', on small checkouts written here. It needs libpfm4 to be built."""

import json

from tests.e2e import harness

IMPORTER = harness.BUILD / "import-events"
CORE = {"EventName": "NEW.THING", "EventCode": "0xe7", "UMask": "0x21", "BriefDescription": "Somebody's prose"}


class Import(harness.TestCase):
    def setUp(self):
        harness.require(IMPORTER.exists(), "the importer needs libpfm4-dev")
        self.top = self.folder()
        self.write("arch/events/import/amendments.list", "")
        self.write("perfmon/mapfile.csv", "GenuineIntel-6-8F,V9.87,/SPR/events/a.json,core,,,\r\n"
                                          "GenuineIntel-6-C5,V6.5,/ARL/events/b.json,hybridcore,,,\r\n")
        (self.top / "arch/events/tables").mkdir()

    def write(self, path, content):
        (self.top / path).parent.mkdir(parents=True, exist_ok=True)
        (self.top / path).write_text(content if isinstance(content, str) else json.dumps(content))

    def run_importer(self, table, status):
        return harness.run([IMPORTER, "perfmon", "linux", "7.1", "4.13", table], status=status, cwd=self.top)

    def imported(self, table):
        self.run_importer(table, 0)
        return (self.top / f"arch/events/tables/{table}.tsv").read_text().splitlines()

    def test_intels_code_stands_with_perfs_scale_and_no_name_is_lost(self):
        self.write("linux/tools/perf/pmu-events/arch/x86/sapphirerapids/a.json",
                   [dict(CORE, UMask="0x1", ScaleUnit="64Bytes"), dict(CORE, EventName="PERF.ONLY")])
        self.write("perfmon/SPR/events/a.json", {"Events": [
            dict(CORE, Errata="SPR1, SPR2"), dict(CORE, EventName="UNC_CHA_NEW", Unit="CHA", UMaskExt="0xC817FE"),
            dict(CORE, EventName="UNC_NOWHERE", Unit="Nowhere")]})
        lines = self.imported("sapphirerapids")
        self.assertEqual(lines[1:3], ["# Source\tLinux\t7.1\ttools/perf/pmu-events/arch/x86/sapphirerapids",
                                      "# Source\tperfmon\tV9.87\tSPR/events"])
        self.assertEqual([line for line in lines[3:] if "!" not in line], [
            "NEW.THING\tcpu\te7\t21\t\t\t\tSPR1,SPR2\t\t64Bytes", "PERF.ONLY\tcpu\te7\t21",
            "UNC_CHA_NEW\tuncore_cha\te7\tc817fe21"])
        before = (harness.ROOT / "arch/events/tables/sapphirerapids.tsv").read_text().splitlines()
        self.assertLessEqual({tuple(line.split("\t")[:3]) for line in before if line[0] != "#"},
                             {tuple(line.split("\t")[:3]) for line in lines})

    def test_three_types_of_core_and_the_second_umask_under_either_name(self):
        for design, more in ("lioncove", {"UMaskExt": "0x1"}), ("skymont", {"UMask2": "0x2"}), ("crestmont", {}):
            self.write(f"perfmon/ARL/events/arrowlake_{design}_core.json", {"Events": [dict(CORE, **more)]})
        self.assertEqual([line for line in self.imported("arrowlake") if line.startswith("NEW.")], [
            "NEW.THING\tcpu_atom\te7\t221", "NEW.THING\tcpu_core\te7\t121", "NEW.THING\tcpu_lowpower\te7\t21"])

    def test_a_failure_leaves_the_table_alone(self):
        self.write("arch/events/tables/zen6.tsv", "as it was")
        self.assertIn("amdzen6", self.run_importer("zen6", 1).stderr)
        self.assertIn("does not list LNL/events", self.run_importer("lunarlake", 1).stderr)
        self.assertIn("no table zen7", self.run_importer("zen7", 1).stderr)
        self.assertEqual((self.top / "arch/events/tables/zen6.tsv").read_text(), "as it was")
