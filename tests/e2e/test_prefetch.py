"""--prefetch. The bits are those of LIKWID and CoreFreq."""

from tests.e2e import harness

INTEL, AMD = 0x1a4, 0xc0000108
ERRATUM = 0x800  # set by the model's firmware, in Intel's register
GUEST = str(harness.ROOT / "tests/machines/guest-hyperv-epyc-7401p.txt")
OFF = ("-e", "instructions", "--prefetch", "off")


class Prefetch(harness.TestCase):
    def seen_by_workload(self, machine, arguments, address, cpus):
        result = machine.msrstat("run", *arguments, workload=[f"peek cpu:{cpu} {address}" for cpu in cpus], status=0)
        return [int(word, 0) for word in result.stdout.split()]

    def test_the_bits_of_each_core_are_set_meanwhile_under_a_mask_and_put_back(self):
        for model, cpu, choice, address, expected in (
                ("skylake-sp", 0, "off", INTEL, {0: 0xf, 8: 0xf, 1: 0}),
                ("skylake-sp", 8, "l2=off", INTEL, {0: 0x3, 8: 0x3}),
                ("westmere", 0, "L1-stride=off, l2-adjacent=off", INTEL, {0: 0xa}),
                ("sapphirerapids", 0, "off", INTEL, {0: 0x2f}),
                ("meteorlake", 0, "off", INTEL, {0: 0x1ff, 1: 0x1ff, 12: 0}),
                ("alderlake", 13, "off", INTEL, {0: 0, 12: 0x3d, 15: 0x3d, 16: 0}),
                ("sierraforest", 5, "l2-stream=off", INTEL, {3: 0, 4: 1, 7: 1}),
                ("milan", 0, "off", AMD, {0: 0x2f, 16: 0x2f, 1: 0}),
                ("turin", 0, "l2=off", AMD, {0: 0x28, 16: 0x28})):
            with self.subTest(model=model, choice=choice):
                machine = self.machine(model)
                machine.remember()
                seen = self.seen_by_workload(machine, ["-C", cpu, "-e", "instructions", "--prefetch", choice],
                                             address, expected)
                self.assertEqual(seen, [bits | (ERRATUM if address == INTEL else 0) for bits in expected.values()])
                machine.assert_as_found()

    def test_one_that_was_off_stays_off(self):
        machine = self.machine("genoa")
        machine.poke("cpu:16", AMD, 0x2)
        machine.count("-C", "0", *OFF, workload=[])
        self.assertEqual((machine.peek("cpu:0", AMD), machine.peek("cpu:16", AMD)), (0, 0x2))

    def test_they_are_written_once_for_all_passes(self):
        machine = self.machine("genoa")
        machine.count("-C", "0", *OFF, "-r", "3", "--warmup", "1", workload=[])
        self.assertEqual(len([write for write in machine.writes() if write.address == AMD]), 4)

    def test_they_are_put_back_after_a_kill(self):
        for model, address in (("skylake-sp", INTEL), ("genoa", AMD)):
            machine = self.machine(model)
            before = machine.peek("cpu:0", address)
            machine.remember()
            run = machine.start("run", "-C", "0", *OFF, workload=["pause"])
            machine.simctl("await")
            self.assertNotEqual(machine.peek("cpu:0", address), before)
            run.kill()
            harness.wait_until(lambda: not machine.differences(), "the guardian restores")

    def test_a_count_is_disturbed_if_they_are_switched_on_again(self):
        counts = self.machine("genoa").count("-C", "0", *OFF, workload=[f"poke cpu:0 {AMD} 0"], status=125)
        self.assertEqual(counts.status("instructions"), "disturbed")

    def test_intervals_stay_disturbed_until_they_are_off_again(self):
        counts = self.machine("genoa:clock=manual").count("-C", "0", *OFF, "-I", "1000", status=125,
                                                          workload=[f"poke cpu:0 {AMD} 0", "advance 3s"])
        self.assertEqual({row["status"] for row in counts}, {"disturbed"})

    def test_runs_on_one_core_share_them_and_the_last_puts_them_back(self):
        machine = self.machine("skylake-sp")
        machine.remember()
        self.assertIn("prefetch-shared", machine.msrstat("start", "-C", "0", *OFF, status=0).stdout)
        self.assertIn("prefetch-by-other", machine.count("-C", "8", "-e", "cycles", workload=[]).codes())
        self.assertNotIn("prefetch-by-other", machine.count("-C", "1", "-e", "cycles", workload=[]).codes())
        unlike = machine.msrstat("run", "-C", "8", "--prefetch", "l2=off", workload=[], status=125)
        self.assertIn("would change what", unlike.stderr)
        machine.count("-C", "8", *OFF, workload=[])
        self.assertEqual(machine.peek("cpu:0", INTEL), ERRATUM | 0xf)
        stop = f"exec {harness.MSRSTAT_SIM} stop --format csv"
        outlasting = machine.count("-C", "8", *OFF, workload=[stop])
        self.assertEqual(outlasting.status("instructions"), "ok")
        self.assertIn("prefetch-off", outlasting.result.stdout)
        machine.assert_as_found()

    def test_they_are_not_switched_under_another_run(self):
        machine = self.machine("alderlake")
        machine.msrstat("start", "-C", "12", "-e", "cycles", status=0)
        self.assertIn("on CPU 12", harness.unwrapped(
            machine.msrstat("run", "-C", "14", *OFF, workload=[], status=125).stderr))
        self.assertEqual([write for write in machine.writes() if write.address == INTEL], [])
        machine.msrstat("stop", status=0)

    def test_every_format_says_so_and_compare_gives_it_as_a_cause(self):
        machine = self.machine("genoa")
        names = ["a.txt", "a.csv", "a.json", "a.jsonl", "a.html", "a.prom"]
        for arguments, count in (([*OFF, *(word for name in names for word in ("-o", name))], 200),
                                 (["-e", "instructions", "-o", "on.json"], 100),
                                 (["-e", "instructions", "--prefetch", "l2=off", "-o", "l2.json"], 150)):
            machine.msrstat("run", "-C", "0", *arguments, workload=[f"inject cpu:0 0xc0 {count}000"], status=0)
        for name in names:
            self.assertIn("prefetch-off", (machine.folder / name).read_text(), name)
        for other, blamed in (("on.json", True), ("l2.json", True), ("a.jsonl", False), ("a.csv", False)):
            self.assertEqual("prefetch-differs" in machine.msrstat("compare", "a.json", other).stdout, blamed, other)

    def test_plan_and_the_allowlist_show_the_writes(self):
        plan = ("plan", "--model", "genoa", "-C", "0", *OFF, "--format")
        writes = [row for row in harness.msrstat(*plan, "csv", status=0).csv() if row["address"] == hex(AMD)]
        self.assertEqual([row["mask"] for row in writes if row["value"]], ["0x2f", "0x2f"])
        self.assertIn("0xC0000108 0x000000000000002F", harness.msrstat(*plan, "allowlist", status=0).stdout)

    def test_they_are_listed_by_core_type(self):
        listed = self.machine("alderlake").msrstat("list", "prefetchers", "l2", "--format", "csv", status=0).csv()
        self.assertEqual([(row["type"], row["bit"]) for row in listed],
                         [("big", "0"), ("big", "1"), ("big", "5"), ("small", "0"), ("small", "5")])

    def test_what_cannot_be_done_is_refused_before_any_write(self):
        for model, choice, reason in (("ryzen-5800x", "off", "knows no register"), ("genoa", "on", "is not 'off'"),
                                      (GUEST, "off", "virtual machine"),
                                      ("genoa", "l2", "is not 'off'"), ("genoa", "l3=off", "no prefetcher 'l3'"),
                                      ("genoa", "=off", "no prefetcher ''"), ("genoa", "", "--prefetch")):
            with self.subTest(model=model, choice=choice):
                machine = self.machine(model)
                refusal = machine.msrstat("run", "-C", "0", "--prefetch", choice, workload=[], status=125)
                self.assertIn(reason, harness.unwrapped(refusal.stderr))
                self.assertEqual(machine.writes(), [])
