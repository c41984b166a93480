"""The group `health`: idle states, temperature, throttling and clocks, with no write. Addresses are turbostat's."""

from tests.e2e import harness

SERVER = "icelake-sp:sockets=2,clock=manual"  # CPUs 8 and 24 are a core of the second socket
CORE_STATES = {"c1": 0x660, "c3": 0x3fc, "c6": 0x3fd, "c7": 0x3fe}
PACKAGE_STATES = {"c2": 0x60d, "c3": 0x3f8, "c6": 0x3f9, "c7": 0x3fa, "c8": 0x630, "c9": 0x631, "c10": 0x632}


class Health(harness.TestCase):
    def ticks_a_second(self, machine):
        first = machine.peek("cpu:0", 0x10)
        machine.simctl("advance 1s")
        return machine.peek("cpu:0", 0x10) - first

    def test_each_residency_is_counted_under_perfs_name(self):
        for model, core, package in (("westmere", "c3 c6", "c3 c6 c7"), ("skylake", "c3 c6 c7", "c2 c7 c8 c9 c10"),
                                     ("sapphirerapids", "c1 c6", "c2 c6"), ("lunarlake", "c1 c6 c7", "c2 c6 c10")):
            events = {f"cstate_core/{state}-residency/": CORE_STATES[state] for state in core.split()}
            events.update({f"cstate_pkg/{state}-residency/": PACKAGE_STATES[state] for state in package.split()})
            with self.subTest(model):
                counts = self.machine(model).count("-C", "0", "-e", ",".join(events), workload=[
                    f"inject cpu:0 msr={address} {address}" for address in events.values()])
                self.assertEqual({event: counts.value(event) for event in events}, events)

    def test_shares_hold_for_any_choice_of_threads_and_sockets(self):
        machine = self.machine(SERVER)
        hz = self.ticks_a_second(machine)
        workload = [f"inject cpu:0 msr=0x3fd {hz // 2}", f"inject cpu:0 msr=0x3f9 {hz // 4}",
                    "inject cpu:0 msr=0x613 256", "inject cpu:0 msr=0x61b 128", "advance 1s"]
        for cpus, part in (("0", 1), ("0,16", 1), ("0,8,24", 0.5)):
            counts = machine.count("-C", cpus, "-g", "health", workload=workload)
            for name, share in (("core_c6", 50), ("package_c6", 25), ("throttled_by_power", 25), ("core_c1", 0),
                                ("throttled_by_memory_power", 12.5)):
                self.assertAlmostEqual(counts.value(name), share * part, 3, (cpus, name))
            self.assertEqual((counts.value("uncore_clock"), counts.value("temperature")), (2400, 45))

    def test_it_gives_what_is_injected_where_writes_are_forbidden_and_taints_nothing(self):
        for model, energy in (("genoa", 0xc001029b), ("haswell-ep", 0x611), ("alderlake", 0x611)):
            for ban in ("lockdown=on", "allow_writes=off"):
                with self.subTest(model=model, ban=ban):
                    machine = self.machine(f"{model}:clock=manual,{ban}")
                    hz = self.ticks_a_second(machine)
                    counts = machine.count("-C", "0", "-g", "health", workload=[
                        f"inject cpu:0 msr=0xe7 {hz // 2}", f"inject cpu:0 msr=0xe8 {hz}",
                        f"inject cpu:0 joules={energy} 80", "advance 1s"])
                    self.assertAlmostEqual(counts.value("running"), 50, 3)
                    self.assertAlmostEqual(counts.value("clock"), 2 * hz / 1e6, 1)
                    self.assertEqual(counts.value("package_power"), 80)
                    self.assertEqual((machine.writes(), machine.counts()["tainted"]), ([], 0))

    def test_every_generation_gives_all_of_its_metrics(self):
        for model in harness.msrstat("list", "models", "--format", "json", status=0).json():
            if model["name"] == model["generation"] and "unknown" not in model["name"]:
                with self.subTest(model["name"]):
                    machine = self.machine(model["name"] + ":clock=eager", exact=False)
                    counts = machine.count("-C", "0", "-g", "health", "--duration", "1")
                    self.assertEqual({row["status"] for row in counts}, {"ok"})

    def test_each_reason_for_throttling_is_named_with_a_remedy(self):
        for model, cause, name, code in (
                ("skylake-sp", "poke cpu:0 0x1b1 0x88000001", "heat", "throttled-heat"),
                ("ivybridge", "poke cpu:0 0x1b1 0x88000400", "power", "throttled-power"),
                ("skylake-sp", "flow cpu:0 msr=0x61b 1024", "memory_power", "throttled-memory"),
                ("skylake", "poke cpu:0 0x64f 0x1", "prochot", "throttled-prochot"),
                ("skylake", "poke cpu:0 0x64f 0x40", "regulator", "throttled-regulator"),
                ("meteorlake", "poke cpu:0 0x64f 0x80", "current", "throttled-current"),
                ("haswell", "poke cpu:0 0x690 0x100", "current", "throttled-current")):
            with self.subTest(model=model, name=name):
                machine = self.machine(model + ":clock=manual")
                machine.simctl(cause)
                machine.msrstat("run", "-C", "0", "-g", "health", "-o", "a.csv", workload=["advance 1s"], status=0)
                counts = harness.parse_csv((machine.folder / "a.csv").read_text())
                self.assertAlmostEqual(counts.value("throttled_by_" + name), 100, 3)
                text = machine.msrstat("report", "a.csv", status=0).stdout
                self.assertIn(code, text)
                self.assertEqual(text.count("throttled-"), 1)

    def test_amds_temperature_is_k10temps_for_each_socket_without_the_fans_offset(self):
        for model in ("genoa:sockets=2", "naples:sockets=2,k10temp=offset"):
            counts = self.machine(model + ",clock=manual").count("-a", "--per-socket", "-g", "health",
                                                                 workload=["set warmer=10", "advance 500ms"])
            self.assertEqual([float(row["value"]) for row in counts.rows("temperature")], [50.125, 60.125])

    def test_amds_temperature_between_start_and_stop(self):
        machine = self.machine("genoa:clock=manual")
        self.assertIn("health-partial", machine.msrstat("start", "-C", "0", "-g", "health", status=0).stdout)
        machine.simctl("advance 2s")
        self.assertEqual(machine.msrstat("stop", "--format", "csv", status=0).csv().value("temperature"), 45.125)

    def test_what_a_machine_lacks_costs_only_its_own_metric(self):
        for model, lost, reason in (("genoa:k10temp=none", "temperature", "modprobe k10temp"),
                                    ("icelake-sp:broken=0x3fd", "core_c6", "c6-residency"),
                                    ("icelake-sp:broken=0x613", "throttled_by_power", "time-pkg"),
                                    ("icelake-sp:broken=0x621", "uncore_clock", "0x621")):
            with self.subTest(model):
                machine = self.machine(model + ",clock=manual", exact=False)
                counts = machine.count("-C", "0", "-g", "health", "-o", "a.txt", workload=["advance 1s"])
                self.assertEqual([(row["name"], row["value"]) for row in counts if row["status"] != "ok"], [(lost, "")])
                self.assertIn(reason, harness.unwrapped((machine.folder / "a.txt").read_text()))

    def test_a_guest_keeps_its_clocks_and_is_told_why_it_lacks_the_rest(self):
        dump = self.folder() / "guest.txt"
        lines = (harness.ROOT / "tests/machines/core-i7-6700k.txt").read_text().splitlines()
        features = next(line for line in lines if line.startswith("cpuid all 1 ")).split()
        features[6] = f"{int(features[6], 16) | 1 << 31:x}"
        dump.write_text("\n".join([*lines, " ".join(features), "cpuid all 40000000 0 40000001 4b4d564b 564b4d56 4d\n"]))
        counts = self.machine(f"{dump}:clock=manual", exact=False).count("-C", "0", "-g", "health", "-o", "/dev/stdout",
                                                                         workload=["advance 1s"])
        self.assertEqual([counts.status(name) for name in ("running", "core_c6", "throttled_by_heat")],
                         ["ok", "unavailable", "unavailable"])
        self.assertIn("a virtual machine cannot see", harness.unwrapped(counts.result.stdout))

    def test_pperf_is_left_out_where_it_faults(self):
        counts = self.machine("sapphirerapids:broken=0x64e").count("-C", "0", "-e", "msr/pperf/,msr/tsc/", workload=[])
        self.assertEqual((counts.status("msr/pperf/"), counts.status("msr/tsc/")), ("unavailable", "ok"))

    def test_it_can_be_given_with_clock_and_energy(self):
        for groups in ("clock,energy,health", "health,clock,energy"):
            counts = self.machine(SERVER, exact=False).count("-C", "0", "-g", groups, workload=["advance 1s"])
            self.assertEqual([len(counts.rows(name)) for name in ("clock", "running", "package_power")], [1, 1, 1])
            self.assertAlmostEqual(counts.value("running"), 100, 1)
