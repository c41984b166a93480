"""msrstat on every dump of a real machine. What is expected comes from the index, which msrstat had no part in."""

from tests.e2e import dumps, harness

REFUSED = 125
CORE_PMUS = ("cpu", "cpu_core", "cpu_atom", "cpu_lowpower")
SMALL = ("small", "lowpower")

# The generations that lack a group, as docs/groups.md lists them.
OLD = {"fam15h", "nehalem", "westmere-ex"}
CLIENTS = {"skylake", "icelake", "alderlake", "alderlake-n", "bartlettlake", "meteorlake", "arrowlake-u", "arrowlake",
           "lunarlake", "pantherlake", "westmere-ex"}
LACKING = {
    "ipc": set(), "clock": set(), "branch": set(), "cache": set(), "tlb": set(),
    "energy": OLD,
    "topdown": OLD | {"zen1", "zen2", "zen3", "hygon"},
    "mem": {"westmere-ex"},
    "numa": CLIENTS | {"broadwell-de", "icelake-d"},
}


def counters_of(instance):
    """As the index writes them: general + fixed. Bit 48 is the register of top-down shares."""
    mask = int(instance["counters"], 16)
    return f"{bin(mask & 0xffffffff).count('1')}+{bin(mask >> 32 & 0xffff).count('1')}"


def needs_two_passes(row, group):
    """Zen 2 and 3 have four counters for the eight channels of their server die."""
    return (row["generation"] in ("zen2", "zen3") and row["file"].startswith(("epyc", "threadripper"))
            and group.startswith(("mem", "roofline")))


def shows_no_uncore(row):
    """A guest is not given it, and the model has no PCI devices to add to a dump of more than eight sockets."""
    return row["guest"] == "1" or int(row["sockets"]) > 8


def may_lack(row, group, name):
    if group == "energy" and name.startswith(("dram_", "core_")) and row["energy_domains"]:
        return ("ram" if name.startswith("dram_") else "cores") not in row["energy_domains"]
    if name == "link_bandwidth":
        return "QPI counters hidden" in row["remark"] or row["cpu"].startswith("Intel(R) Core") or shows_no_uncore(row)
    return shows_no_uncore(row) and group not in ("ipc", "branch", "tlb")


def first_cpu_of_each_type(machine):
    rows = machine.msrstat("list", "cpus", "--format", "csv", status=0).csv().rows(allowed="yes")
    return ",".join({row["type"]: row["cpu"] for row in reversed(rows)}.values())


class EveryDump(harness.TestCase):
    def each_machine(self, wanted):
        rows = [row for row in dumps.INDEX if wanted(row)]
        self.assertTrue(rows)
        for row in rows:
            with harness.Machine(f"{dumps.FOLDER / row['file']}:clock=eager", exact=False) as machine:
                yield row, machine

    @staticmethod
    def can_count(row):
        return row["counters"] != "0+0"

    def test_the_index_has_every_dump_and_each_credits_its_source(self):
        self.assertEqual(sorted(row["file"] for row in dumps.INDEX),
                         sorted(path.name for path in dumps.FOLDER.glob("*.txt")))
        for row in dumps.INDEX:
            self.assertIn("# source: " + row["source"].split(";")[0], (dumps.FOLDER / row["file"]).read_text())

    def check_topology(self, row, found):
        cpus = found["cpus"]
        self.assertEqual({"sockets": len({cpu["socket"] for cpu in cpus}), "dies": len({cpu["node"] for cpu in cpus}),
                          "l3s": len({cpu["l3"] for cpu in cpus}), "cores": len({cpu["core"] for cpu in cpus}),
                          "cpus": len(cpus), "small_cpus": sum(cpu.get("type") in SMALL for cpu in cpus),
                          "guest": int(bool(found["hypervisor"]))},
                         {name: int(row[name])
                          for name in ("sockets", "dies", "l3s", "cores", "cpus", "small_cpus", "guest")})

    def check_cores(self, row, found, units):
        types = {cpu["id"]: cpu.get("type") for cpu in found["cpus"]}
        for instance in (instance for name in CORE_PMUS for instance in units.get(name, [])):
            # The index has no column for Arrow Lake-H's third type; its CPUID leaf 0x23 gives 0xff and 7.
            by_type = {"small": row["small_counters"], "lowpower": "8+3"}
            expected = by_type.get(types[instance["domain"]], row["counters"])
            self.assertEqual((counters_of(instance), instance.get("width", 48)), (expected, int(row["width"])))
        self.assertEqual(sum(len(units.get(name, [])) for name in CORE_PMUS), int(row["cpus"]))

    def check_uncore(self, row, units):
        if row["fabric_counters"]:
            fabric = units.get("amd_df") or units["amd_nb"]
            self.assertEqual([counters_of(die) for die in fabric], [row["fabric_counters"] + "+0"] * int(row["dies"]))
        if row["channels"]:
            channels = units.get("amd_umc") or units["uncore_imc"]
            # Nothing that was recorded tells this part's two spare devices from channels that have no memory.
            spare = 2 if row["file"] == "core-i9-7900x.txt" else 0
            self.assertEqual([box.get("absent", False) for box in channels], [False] * (int(row["channels"]) + spare))

    def check_energy(self, row, machine, units):
        self.assertEqual(units["power"][0]["scale"], 2 ** -int(row["energy_shift"]))
        recorded = ["pkg"] if row["generation"].startswith("zen") else ["pkg", "cores", "ram"]
        for domain in recorded:
            counts = machine.count("-C", "0", "-e", f"power/energy-{domain}/", "--duration", "1", status=None)
            self.assertEqual(any(float(count["value"] or 0) > 0 for count in counts),
                             domain in row["energy_domains"].split(","), domain)
            self.assertNotIn(0, [float(count["value"]) for count in counts if count["value"]], domain)

    def test_each_is_found_to_be_what_the_index_says(self):
        for row, machine in self.each_machine(self.can_count):
            with self.subTest(row["file"]):
                found = machine.msrstat("doctor", "--dump", status=0).json()
                units = {pmu["name"]: pmu.get("instances", []) for pmu in found["pmus"]}
                self.assertEqual((harness.unwrapped(found["brand"]), found["generation"]),
                                 (row["cpu"], row["generation"]))
                self.check_topology(row, found)
                if row["tsc_mhz"]:
                    self.assertEqual(found["tsc_hz"], round(float(row["tsc_mhz"]) * 1e6))
                self.check_cores(row, found, units)
                self.check_uncore(row, units)
                if row["energy_domains"]:
                    self.check_energy(row, machine, units)

    def check_counts(self, row, group, counts):
        self.assertTrue(counts, counts.result)
        for count in counts:
            if count["status"] not in ("ok", "scaled"):
                self.assertTrue(may_lack(row, group, count["name"]), count)
                self.assertEqual(count["status"], "unavailable")
                self.assertTrue({"unit-unavailable", "counter-missing"} & set(count["notes"].split()), count)
            self.assertNotIn("absent", count["notes"].split())

    def check_group(self, row, machine, cpus, group):
        name = group["name"]
        if name in LACKING:
            self.assertEqual(group["available"], "no" if row["generation"] in LACKING[name] else "yes")
        arguments = ["-C", cpus, "-g", name, "--duration", "1"]
        counts = machine.count(*arguments, status=None)
        refusal = harness.unwrapped(counts.result.stderr)
        if group["available"] == "no":
            counts.result.expect(REFUSED)
            self.assertIn(group["reason"], refusal)
        elif needs_two_passes(row, name):
            counts.result.expect(REFUSED)
            self.assertIn("--multiplex", refusal)
            self.check_counts(row, name, machine.count(*arguments, "--multiplex"))
        elif counts.result.returncode == REFUSED and shows_no_uncore(row):
            self.assertRegex(refusal, "announces no|shows no|no discovery|PCI device|can use only counters 0-3")
        else:
            counts.result.expect(0)
            self.check_counts(row, name, counts)

    def test_each_runs_every_group_or_says_why_it_has_no_such_group(self):
        for row, machine in self.each_machine(self.can_count):
            cpus = first_cpu_of_each_type(machine)
            for group in machine.msrstat("list", "groups", "--format", "csv", status=0).csv():
                with self.subTest(row["file"], group=group["name"]):
                    self.check_group(row, machine, cpus, group)
            with self.subTest(row["file"]):
                machine.assert_as_found()

    def test_one_without_counters_is_refused_with_the_cause(self):
        for row, machine in self.each_machine(lambda row: not self.can_count(row)):
            with self.subTest(row["file"]):
                refusal = machine.count("-C", "0", "-g", "ipc", "--duration", "1", status=REFUSED).result.stderr
                self.assertIn("no PMU", refusal)
                self.assertEqual(machine.writes(), [])
