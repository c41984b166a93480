"""Memory's peak, the two roofs and the verdicts, against injected traffic and values that were worked out by hand."""

from tests.e2e import harness

MARKS = harness.workload_program("marks")
VERDICTS = {"bandwidth-bound", "latency-bound", "remote-bound", "not-memory-bound", "under-memory-roof",
            "under-compute-roof", "no-verdict"}
MPERF, APERF = "msr=0xe7", "msr=0xe8"
GENOA_TSC, RAPIDS_TSC = 2.4e9, 2e9


def inject(where, counts):
    return [f"inject {where} {what} {round(count)}" for what, count in counts.items()]


def genoa_second(socket=0, gigabytes=46.08, near=0, far=0, busy=1, ns=100, timed=1000):
    """Twelve channels of DDR5-4800 can move 460.8 GB/s. The socket's first CPU does the work."""
    return [*inject(f"umc:{socket}", {"0": 2.4e9, "0xa/1": gigabytes * 1e9 / 64 / 12}),
            *inject(f"l3:{2 * socket}", {"0xac/1": timed * ns / 10, "0xad/1": timed}),
            *inject(f"cpu:{16 * socket}", {"0x43/8": near, "0x43/0x40": far, MPERF: busy * GENOA_TSC})]


class Case(harness.TestCase):
    def count(self, model, *options, traffic):
        self.box = self.machine(harness.with_option(model, "clock=manual"))
        return self.box.count(*options, workload=[*traffic, "advance 1s"])

    def assert_values(self, counts, expected, **columns):
        for name, value in expected.items():
            self.assertAlmostEqual(counts.value(name, **columns), value, delta=value / 1000, msg=name)

    def assert_verdicts(self, counts, *codes, **columns):
        self.assertEqual(counts.codes("mem_bandwidth", **columns) & VERDICTS, set(codes))

    def text(self, *arguments, **options):
        result = self.box.msrstat(*arguments, status=0, **options)
        return harness.unwrapped(result.stdout + result.stderr)


class Peak(Case):
    def test_the_clock_of_each_generation_gives_its_speed(self):
        # Two channels, each with 6.4 GB/s of reads. Every channel's clock ticks.
        for model, clock, ticks, reads, peak in [
                ("sandybridge-ep", "0xff", 800e6, "4/3", 25.6), ("haswell-ep", "0xff", 1066.5e6, "4/3", 34.128),
                ("cascadelake", "0xff", 1466.5e6, "4/3", 46.928), ("icelake-sp", "0xff", 800e6, "4/0xf", 51.2),
                ("emeraldrapids", "1/1", 2.2e9, "5/0xcf", 70.4)]:
            with self.subTest(model=model):
                counts = self.count(model, "-C", 0, "-g", "membound",
                                    traffic=inject("imc:0", {clock: ticks}) + inject("imc:0.0-1", {reads: 1e8}))
                self.assert_values(counts, {"mem_bandwidth": 12.8, "mem_peak": peak, "mem_used": 1280 / peak})

    def test_a_socket_has_the_peak_of_the_controllers_that_cpuid_lists(self):
        for model, peak in [("genoa", 460.8), ("genoa:missing=0-3", 307.2), ("ryzen-7950x", 76.8), ("venice", 614.4)]:
            with self.subTest(model=model):
                self.assert_values(self.count(model, "-C", 0, "-g", "membound", traffic=["inject umc:0 0 2400000000"]),
                                   {"mem_peak": peak})

    def test_the_firmware_gives_the_configured_speed_where_no_clock_is_counted(self):
        # The model's DIMMs run at 3200 and 6400 MT/s, and are rated higher.
        fabric = inject("df:0", {"7/0x38": 1e8, "0xc7/0x38": 1e8, "0x1c7/0x38": 1e8})
        self.assert_values(self.count("milan", "-C", 0, "-g", "membound", "--passes", traffic=fabric),
                           {"mem_peak": 76.8, "mem_used": 25})
        self.assert_values(self.count("bergamo", "-C", 0, "-g", "membound", traffic=inject("umc:0", {"0xa/1": 6e7})),
                           {"mem_peak": 460.8, "mem_used": 10})
        counts = self.count("graniterapids", "-C", 0, "-g", "roofline", traffic=inject("imc:0.0-3", {"6/0xcf": 1e8}))
        self.assert_values(counts, {"mem_peak": 204.8, "mem_used": 12.5})
        self.assertIn("6400 MT/s, is the firmware's word alone; mem_peak is for the channels that had any traffic "
                      "[peak-by-firmware]", self.text("run", "-C", 0, "-g", "membound", workload=["advance 1s"]))

    def test_unequal_sockets_and_empty_channels_are_right_at_every_scope_and_when_stored(self):
        traffic = [*inject("imc:0-1", {"1/1": 2.4e9}), *inject("imc:0", {"5/0xcf": 1e8}),
                   *inject("imc:1.0-1", {"5/0xcf": 2e8, "5/0xf0": 1e8})]
        stored = self.folder() / "result.json"
        counts = self.count("sapphirerapids:sockets=2", "-a", "-g", "membound", "-o", stored, traffic=traffic)
        self.assert_values(counts, {"mem_peak": 384, "mem_used": 100 * 89.6 / 384})
        sockets = self.box.msrstat("report", stored, "--per-socket", "--format", "csv", status=0).csv()
        self.assert_values(sockets, {"mem_peak": 307.2, "mem_used": 100 / 6}, scope="socket0")
        self.assert_values(sockets, {"mem_peak": 76.8, "mem_used": 50}, scope="socket1")
        channels = self.box.msrstat("report", stored, "-A", "--format", "csv", status=0).csv()
        self.assertEqual([round(float(row["value"]), 1) for row in channels.rows("mem_peak", scope="socket1")],
                         [38.4, 38.4, 0, 0, 0, 0, 0, 0])

    def test_a_numa_node_has_the_peak_of_its_own_channels(self):
        counts = self.count("sapphirerapids:snc=2", "-a", "-g", "membound", "--per-numa",
                            traffic=inject("imc:0", {"1/1": 2.4e9}) + inject("imc:0.0-2", {"5/0xcf": 4.8e8}))
        self.assert_values(counts, {"mem_peak": 76.8, "mem_used": 80}, scope="numa0")
        self.assert_values(counts, {"mem_peak": 38.4, "mem_used": 80}, scope="numa1")
        self.assert_verdicts(counts, "bandwidth-bound", scope="numa1")

    def test_each_interval_has_its_own_share(self):
        self.box = self.machine("genoa:clock=manual")
        counts = self.box.count("-C", 0, "-g", "membound", "-I", 1000, workload=[
            "flow umc:0 0 2400000000", "flow umc:0 0xa/1 60000000", "advance 1s", "flow umc:0 0xa/1 300000000",
            "advance 1s"])
        used = [round(float(row["value"]), 3) for row in counts.rows("mem_used") if row["value"]]
        self.assertEqual(used, [10, 50, 30])

    def test_the_notes_say_how_far_a_peak_can_be_trusted(self):
        for model, codes in [("genoa", ["peak-by-clock"]), ("sapphirerapids", ["peak-inferred"]),
                             ("skylake-sp", ["peak-width"]), ("nehalem", ["peak-unknown", "no-verdict"])]:
            with self.subTest(model=model):
                self.box = self.machine(model, exact=False)
                text = self.text("run", "-C", 0, "-g", "roofline", workload=["sleep 1ms"])
                for code in codes:
                    self.assertIn(f"[{code}]", text)

    def test_without_the_machine_there_is_no_firmware_to_ask(self):
        result = harness.msrstat("plan", "--model", "ryzen-5800x", "-C", 0, "-g", "membound", status=0)
        self.assertIn("only the machine's own firmware can tell it [peak-unknown]",
                      harness.unwrapped((result.stdout + result.stderr).replace("\n#", "\n")))


class Membound(Case):
    def test_each_figure(self):
        counts = self.count("genoa", "-C", 0, "-g", "membound",
                            traffic=genoa_second(gigabytes=115.2, near=3e6, far=1e6, busy=0.5, ns=130))
        self.assert_values(counts, {"mem_bandwidth": 115.2, "mem_peak": 460.8, "mem_used": 25, "mem_latency": 130,
                                    "mem_remote": 25, "mem_loads": 4, "busy_cpus": 0.5})

    def test_each_intel_server_tells_near_loads_from_far_ones(self):
        for model, near, far in [("sandybridge-ep", "0xd3/1", "0xd3/4"), ("ivybridge-ep", "0xd3/3", "0xd3/0xc"),
                                 ("broadwell-ep", "0xd3/1", "0xd3/4"), ("skylake-sp", "0xd3/1", "0xd3/2"),
                                 ("graniterapids", "0xd3/1", "0xd3/2")]:
            with self.subTest(model=model):
                counts = self.count(model, "-C", 0, "-g", "membound", traffic=inject("cpu:0", {near: 3e6, far: 1e6}))
                self.assert_values(counts, {"mem_remote": 25, "mem_loads": 4})

    def test_each_verdict_on_both_sides_of_its_threshold(self):
        # 3e6 loads a second of 100 ns each are 0.3 at a time; 60% of the peak are 276.48 GB/s.
        for code, second in [("bandwidth-bound", dict(gigabytes=277, far=9e6)),
                             ("not-memory-bound", dict(gigabytes=276)),
                             ("latency-bound", dict(near=3.1e6)),
                             ("not-memory-bound", dict(far=2.9e6)),
                             ("latency-bound", dict(near=1e6, busy=0.3)),
                             ("not-memory-bound", dict(near=1e6, busy=0.2)),
                             ("remote-bound", dict(near=5.9e6, far=4.1e6)),
                             ("latency-bound", dict(near=6.1e6, far=3.9e6)),
                             ("no-verdict", dict(near=9e6, timed=0)),
                             ("no-verdict", dict(gigabytes=490))]:
            with self.subTest(code=code, **second):
                counts = self.count("genoa", "-C", 0, "-g", "membound", traffic=genoa_second(**second))
                self.assert_verdicts(counts, code)

    def test_an_idle_socket_does_not_hide_a_full_one_in_any_format(self):
        stored = self.folder() / "result.json"
        traffic = genoa_second(0, gigabytes=368.64) + genoa_second(1, gigabytes=13.824, near=4e6, far=6e6)
        counts = self.count("genoa:sockets=2", "-a", "-g", "membound", "-o", stored, traffic=traffic)
        self.assert_verdicts(counts, "bandwidth-bound", "remote-bound")
        sentences = ["socket0 is bound by memory bandwidth: it moves 80% of its peak of 460.8 GB/s",
                     "socket1 is bound by remote memory: a busy CPU waits for 1.00 loads at a time, and 60% of them "
                     "are remote"]
        notes = self.box.msrstat("report", stored, "--format", "json", status=0).json()["notes"]
        self.assertEqual([note["text"] for note in notes if note["code"] in VERDICTS], sentences)
        for scope in ([], ["-A"], ["--per-socket"]):
            text = self.text("report", stored, *scope)
            self.assertEqual([text.count(sentence) for sentence in sentences], [1, 1])
            self.assertLess(text.index(sentences[1]), text.index("seconds elapsed"))
        sockets = self.box.msrstat("report", stored, "--per-socket", "--format", "csv", status=0).csv()
        self.assert_verdicts(sockets, "remote-bound", scope="socket1")

    def test_a_csv_by_socket_gives_its_verdicts_again(self):
        self.count("genoa", "-a", "-g", "membound", "--per-socket", traffic=genoa_second(near=1e7))
        self.assertEqual(self.text("report", self.box.folder / "counts.csv").count("[latency-bound]"), 1)

    def test_a_verdict_that_cannot_be_given_says_what_it_lacks(self):
        self.box = self.machine("genoa:clock=manual")
        text = self.text("run", "-C", 0, "-g", "membound", workload=[*genoa_second(near=9e6, timed=0), "advance 1s"])
        self.assertIn("socket0 has no verdict on memory: it lacks mem_latency [no-verdict]", text)


class Roofline(Case):
    @staticmethod
    def at_3_ghz(cpus, tsc):
        return inject(f"cpu:{cpus}", {MPERF: tsc / 2, APERF: 1.5e9})

    def test_two_threads_of_a_core_are_one_core(self):
        # A Zen 4 core does 16 operations a cycle. CPU 16 is the sibling of CPU 0.
        for cpus, cores in [("0", 1), ("0,16", 1), ("0-1,16", 2), ("0-31", 16)]:
            with self.subTest(cpus=cpus):
                counts = self.count("genoa", "-C", cpus, "-g", "roofline", traffic=self.at_3_ghz(cpus, GENOA_TSC))
                self.assert_values(counts, {"peak_flops": 48 * cores, "peak_flops_sp": 96 * cores})

    def test_each_core_has_its_width(self):
        for model, cpu, width in [("nehalem", 0, 4), ("ivybridge-ep", 0, 8), ("broadwell-ep", 0, 16),
                                  ("cascadelake", 0, 32), ("graniterapids", 0, 32), ("sierraforest", 0, 8),
                                  ("naples", 0, 8), ("ryzen-5800x", 0, 16), ("turin", 0, 32), ("meteorlake", 0, 16),
                                  ("meteorlake", 12, 8), ("lunarlake", 4, 16), ("icelake", 0, 16)]:
            with self.subTest(model=model, cpu=cpu):
                counts = self.count(model, "-C", cpu, "-g", "roofline_dp", "-e", "msr/tsc/",
                                    traffic=inject(f"cpu:{cpu}", {MPERF: 1e9, APERF: 1.5e9}))
                self.assert_values(counts, {"peak_flops": width * 1.5 * counts.value("msr/tsc/") / 1e9})

    def test_the_compute_roof_is_that_of_the_mix_of_precisions(self):
        # 24 of 96 GFLOP/s in double and 48 of 192 in single are half of the time, so 72 of 144.
        self.box = self.machine("sapphirerapids:clock=manual")
        traffic = [*self.at_3_ghz(0, RAPIDS_TSC), *inject("cpu:0", {"0xc7/0x40": 3e9, "0xc7/0x80": 3e9}),
                   *inject("imc:0", {"1/1": 2.4e9, "5/0xcf": 1e6}), "advance 1s"]
        self.assertIn("socket0 is under the compute roof: it reaches 72.0 of 144.0 GFLOP/s (50%)",
                      self.text("run", "-C", 0, "-g", "roofline", workload=traffic))

    def test_each_region_is_under_its_own_roof(self):
        def region(name, flops, gigabytes):
            commands = [*genoa_second(gigabytes=gigabytes), *inject("cpu:0", {APERF: 3e9, "3/0x1f": flops}),
                        "advance 1s"]
            return [f"begin={name}", f"sh={harness.SIMCTL} {' '.join(commands)}", f"end={name}"]

        # 0.05 FLOP/B at 460.8 GB/s are 23.04 GFLOP/s, and the core can do 48.
        self.box = self.machine("genoa:clock=manual")
        stored = self.folder() / "result.json"
        counts = self.box.count("-C", 0, "-g", "roofline", "-o", stored, "--", MARKS, *region("triad", 11.52e9, 230.4),
                                *region("gemm", 36e9, 4.608), *region("copy", 0, 100))
        for name, code in ("triad", "under-memory-roof"), ("gemm", "under-compute-roof"), ("copy", "no-verdict"):
            self.assert_verdicts(counts, code, region=name)
        text = self.text("report", stored)
        self.assertIn("socket0, in region triad, is under the memory roof: it reaches 11.5 of 23.0 GFLOP/s (50%)", text)
        self.assertIn("socket0, in region gemm, is under the compute roof: it reaches 36.0 of 48.0 GFLOP/s (75%)", text)


class Profiles(Case):
    def test_the_model_plays_a_program_for_each_verdict(self):
        for model in "genoa", "turin", "sapphirerapids", "graniterapids":
            for profile, group, code in [
                    ("dram-bandwidth", "membound", "bandwidth-bound"), ("dram-latency", "membound", "latency-bound"),
                    ("dram-remote", "membound", "remote-bound"), ("divider", "membound", "not-memory-bound"),
                    ("dram-bandwidth", "roofline", "under-memory-roof"), ("fma", "roofline", "under-compute-roof")]:
                with self.subTest(model=model, profile=profile, group=group):
                    machine = self.machine(f"{model}:profile={profile},clock=manual,watchdog=on", exact=False)
                    self.assert_verdicts(machine.count("-a", "-g", group, workload=["advance 1s"]), code)
