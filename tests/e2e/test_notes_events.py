"""The notes that an event, a group or a recipe draws before anything is counted."""

import json

from tests.e2e import harness

# The code, then a model and a spelling that must draw it.
EVENTS = """
bits-dropped          genoa           r1000000000c0
cmask-limit           opteron-6172    cpu/event=0xc0,cmask=4/
code-of-other-core    alderlake       r01ae
dram-approximate      milan           amd_df/event=0x07,umask=0x38/
erratum-bj122         sandybridge     r01d1
erratum-bv98          ivybridge       r01d1
erratum-clx3          cascadelake     r02fe
erratum-hsd25         haswell         r01d2
erratum-hsw62         haswell         r0160
erratum-hsw65         haswell         r40c9
filter-ignored        skylake-sp      UNC_CHA_REQUESTS.READS:filter_opc0=0x202
flops-executed        nehalem         r0110
flops-unreliable      sandybridge     r0111
likwid-box            genoa           CAS_CMD_RD:UMC0C0
likwid-modes          skylake         INSTR_RETIRED_ANY:FIXC0
may-overcount         nehalem         r0f40
needs-match           haswell-ep      uncore_ha/event=0x20,umask=1/
needs-pebs            sapphirerapids  r01cd
no-band               haswell-ep      uncore_pcu/event=0x0b/
no-opcode             haswell-ep      uncore_cbox/event=0x35,umask=1/
no-operation          turin           cpu/event=0x03,umask=0x20/
no-request            sandybridge-ep  cpu/event=0xb7,umask=1,offcore_rsp=0x10000/
no-request-type       opteron-6172    cpu/event=0x4e0,umask=0xf0/
no-requester          genoa           amd_df/event=0x1f,umask=0x3fe/
no-response           westmere        cpu/event=0xb7,umask=1,offcore_rsp=0x7f/
no-selection          skylake         r01c6
no-snoop-response     haswell         cpu/event=0xb7,umask=1,offcore_rsp=0x400002/
no-supplier           haswell         cpu/event=0xb7,umask=1,offcore_rsp=0x3f80000001/
no-threshold          skylake         UOPS_ISSUED.ANY:inv
no-umask              skylake         cpu/event=0xd1/
node-wide             opteron-6172    cpu/event=0xe0,umask=0x3f/
offcore-code          sapphirerapids  r01b7
one-core-only         interlagos      amd_nb/event=0x4e0,umask=0x17/
refused-on-core-type  alderlake       cpu/event=0xc6,umask=1,frontend=0x11/
reported-broken       sandybridge-ep  uncore_ha/event=0x11/
table-fit             AuthenticAMD-21-30-1  r41
umasks-combined       skylake         MEM_LOAD_RETIRED:L1_HIT:L2_HIT
undocumented          genoa           r40
vendor-errata         haswell         MEM_UOPS_RETIRED.ALL_LOADS
"""

GROUPS = """
clock-with-halts      opteron-6172    clock
demand-only           rome            cache
flops-any-precision   genoa           flops_dp
flops-double-only     skylake         flops
flops-one-precision   nehalem         flops_dp
group-alias           genoa           CPI
group-partial         alderlake       flops_dp
l3-only               sierraforest    cache
numa-at-home          skylake-sp      numa
numa-requests         opteron-6172    numa
numa-sample           genoa           numa
topdown-whole-core    skylake         topdown
"""

COUNTING = "wrmsr -p 0 0x38f 1\nwrmsr -p 0 0x186 0x4300c4\n"
READ = "sleep 1\nrdmsr -p 0 0xc1\n"
RECIPES = {
    "bus-assumed": ("skylake-sp", "setpci -s 2e:0a.2 d8.l=00400304\nsleep 1\nsetpci -s 2e:0a.2 a0.l a4.l\n"),
    "counts-nothing": ("skylake", "wrmsr -p 0 0x186 0\nsleep 1\n"),
    "more-traps": ("skylake", COUNTING + "wrmsr -p 0 0x187 0x5300c4\n" * 60 + READ),
    "no-sleep": ("skylake", COUNTING + "rdmsr -p 0 0xc1\n"),
    "no-such-counter": ("skylake:threads=2", "wrmsr -p 0 0x38f 0x20\nwrmsr -p 0 0x18b 0x4300c4\nrdmsr -p 0 0xc6\n"),
    "pasted-text": ("skylake", "$ wrmsr -p 0 0x38f 1\n$ wrmsr -p 0 0x186 0x4300c4\n$ rdmsr -p 0 0xc1\n1b3e70\n"),
    "reads-no-counter": ("skylake", COUNTING),
    "second-half": ("genoa", "wrmsr -p 0 0xc0010202 0xf004000ff\nwrmsr -p 0 0xc0010200 0x43ff03\nsleep 1\n"
                             "rdmsr -p 0 0xc0010203\n"),
}

LIKWID_GROUP = "SHORT mine\n{}\nEVENTSET\nMBOX0C0 CAS_COUNT_RD\n{}\n\nMETRICS\nreads MBOX0C0\n"


def cases(table):
    return [line.split() for line in table.strip().splitlines()]


class Notes(harness.TestCase):
    def saved(self, text):
        path = self.folder() / "input.txt"
        path.write_text(text)
        return path

    def assert_gives(self, code, *arguments):
        with self.subTest(code):
            result = harness.msrstat(*arguments, status=0)
            self.assertIn(f"[{code}]", result.stdout + result.stderr)

    def test_events(self):
        for code, model, spelling in cases(EVENTS):
            self.assert_gives(code, "explain", "--model", model, spelling)

    def test_built_in_groups(self):
        for code, model, group in cases(GROUPS):
            self.assert_gives(code, "plan", "--model", model, "-a", "--passes", "-g", group)

    def test_recipes(self):
        for code, (model, text) in RECIPES.items():
            self.assert_gives(code, "plan", "--model", model, "--recipe", self.saved(text))

    def test_a_recipe_that_is_allowed_to_zero_aperf(self):
        self.assert_gives("not-undone", "plan", "--model", "genoa", "--allow-any-register",
                          "--recipe", self.saved("wrmsr -p 0 0xe8 0\nsleep 1\nrdmsr -p 0 0xe8\n"))

    def test_likwids_groups(self):
        for code, text in (("group-wants-no-smt", LIKWID_GROUP.format("REQUIRE_NOHT", "")),
                           ("boxes-left-out", LIKWID_GROUP.format("", "MBOX7C0 CAS_COUNT_RD"))):
            self.assert_gives(code, "plan", "--model", "skylake-sp", "-g", self.saved(text))

    def test_a_constant_that_is_not_looked_up(self):
        self.assert_gives("constant-assumed", "plan", "--model", "skylake-sp", "--metric", "m=cycles * #has_pmem")

    def test_events_of_a_file_that_are_left_out(self):
        event = {"EventName": "NEW.ONE", "EventCode": "0xe7"}
        for code, other in ("events-json-units", {"Unit": "nowhere"}), ("events-json-unfit", {"UMask": "0x1000"}):
            path = self.saved(json.dumps([event, dict(event, EventName="NEW.TWO", **other)]))
            self.assert_gives(code, "list", "events", "new", "--model", "skylake", "--events-json", path)
