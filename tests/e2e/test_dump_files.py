"""How the simulator reads a dump, and what it then is."""

import shutil

from tests.e2e import dumps, harness

LINES_OF_A_5800X = len((dumps.FOLDER / "ryzen-5800x.txt").read_text().splitlines())


class Loading(harness.TestCase):
    def refusal(self, description):
        result = harness.run([harness.MSRSTAT_SIM, "doctor"], status=2, env={"MSRSTAT_SIM": description})
        return harness.unwrapped(result.stderr)

    def test_the_main_job_runs_on_a_dump_named_by_a_relative_path(self):
        result = harness.run([harness.MSRSTAT_SIM, "run", "-C", "0", "-g", "mem,ipc", "--",
                              harness.workload_program("stream"), "6"],
                             status=0, cwd=harness.ROOT, env={"MSRSTAT_SIM": "tests/machines/ryzen-5800x.txt"})
        self.assertIn("(simulated ryzen-5800x)", harness.unwrapped(result.stderr))
        self.assertRegex(result.stderr, r"[1-9][\d.]* +GB/s +mem_bandwidth")
        self.assertRegex(result.stderr, r"[1-9][\d.]* +ipc")

    def test_recorded_registers_are_the_machines_and_the_rest_are_the_generations(self):
        machine = self.machine(dumps.path("xeon-8160-2s") + ":clock=manual", exact=False)
        self.assertEqual([machine.peek(f"cpu:{cpu}", 0x611) for cpu in (47, 48)],
                         [(0x335d4239 + 1000 * 316965) % 2**32, (0x25f86b6d + 1000 * 316965) % 2**32])
        self.assertEqual(machine.peek("cpu:0", 0xce), 0x70a2cf3811500)
        self.assertEqual(machine.peek("cpu:0", 0x38f), 0x70000000f)

    def test_the_later_of_two_lines_counts_and_a_recorded_fault_is_one(self):
        path = dumps.changed(self.folder(), "ryzen-5800x", "msr 1 c0010064 5", "msr all c0010299 fault")
        machine = self.machine(path)
        self.assertEqual([machine.peek(f"cpu:{cpu}", 0xc0010064) for cpu in (0, 1)], [0x8000000049920898, 5])
        self.assertIn("0xc0010299", machine.count("-C", "0", "-g", "energy", workload=[], status=125).result.stderr)

    def test_a_tsc_that_was_not_timed_runs_at_the_rated_clock(self):
        for name, mhz in ("opteron-6274-2s", 2200), ("epyc-7742-2s", 2250), ("ryzen-ai-max-395", 3000):
            machine = self.machine(dumps.changed(self.folder(), name, "msr all 10 0") + ":clock=manual")
            self.assertEqual(machine.peek("cpu:0", 0x10), 1000 * mhz * 10**6, name)

    def test_a_listed_channel_counts_for_the_socket_that_its_ubox_names(self):
        swapped = dumps.changed(self.folder(), "xeon-e5-2697v4-2s",
                                "config 0000:7f:10.5 40 1", "config 0000:ff:10.5 40 0")
        for path, bus in (dumps.path("xeon-e5-2697v4-2s"), "ff"), (swapped, "7f"):
            machine = self.machine(path)
            counts = machine.count("-C", "36", "-e", "uncore_imc_5/event=0x42/", workload=["inject imc:1.5 0x42 77"])
            self.assertEqual(counts.value("uncore_imc_5/event=0x42/"), 77)
            self.assertEqual({write.where for write in machine.writes() if write.where.startswith("pci")},
                             {f"pci:0000:{bus}:17.1"})

    def test_options_follow_the_path_but_cannot_overrule_the_dump(self):
        folder = self.folder() / "12:00"
        folder.mkdir()
        path = shutil.copy(dumps.path("ryzen-5800x"), folder)
        self.assertEqual(self.machine(f"{path}:offline=3+8-15").simctl("affinity"), "0-2,4-7\n")
        self.assertIn("a dump decides its machine's 'sockets'", self.refusal(f"{path}:sockets=2"))
        self.assertIn("only 16 CPUs", self.refusal(f"{path}:offline=16"))

    def test_a_state_file_keeps_the_machine_when_its_dump_is_gone(self):
        folder = self.folder()
        machine = self.machine(dumps.changed(folder, "steam-deck"))
        machine.simctl("affinity")
        (folder / "steam-deck.txt").unlink()
        self.assertEqual(machine.simctl("affinity"), "0-7\n")

    def test_a_dump_saved_on_windows_with_tabs_and_capitals_is_the_same_machine(self):
        path = self.folder() / "xeon-8351n.txt"
        clean = dumps.FOLDER / path.name
        path.write_text("\ufeff" + clean.read_text().upper().replace(" ", "\t ").replace("\n", " \r\n"))
        found = [self.machine(f"{dump}:clock=manual").msrstat("doctor", "--dump", status=0).json()
                 for dump in (clean, path)]
        self.assertEqual(*found)

    def test_a_malformed_line_is_refused_with_its_number(self):
        folder = self.folder()
        for line, cause in {
            "mrs all 10 0": "no 'mrs' lines",
            "msr all 10": "expected 'msr CPUS ADDRESS VALUE [RATE]'",
            "cpuid all 1 0 0 0 0 0 0": "expected 'cpuid",
            "msr all 10 xyz": "'xyz' is not a hexadecimal number",
            "msr all 10 0 1f": "'1f' is not a decimal number",
            "msr all 10 fault 5": "has no rate",
            "cpuid all 1 0 100000000 0 0 0": "up to ffffffff",
            "msr 3-1 10 0": "3-1",
            "msr 16 10 0": "there is no CPU 16",
            "offline 99": "there is no CPU 99",
            "cpu 3 99 0 3 0 -": "CPU 3 was listed on line 6 already",
            "cpu 17 17 0 17 0 -": "CPU 16 is not",
            "cpu 8192 17 0 17 0 -": "up to 8191",
            "cpu 16 15 0 16 0 -": "CPUs 15 and 16 have the same APIC ID",
            "cpu 16 16 0 14 0 -": "core 14 has more than two threads",
            "cpu 16 16 0 15 0 -": "its lowest online CPU",
            "pci 00:18.4 1022:1604 0600 -": "not a PCI address",
            "pci 0000:00:20.0 1022:1604 0600 -": "not a PCI address",
            "pci 0000:00:18.4 1022 0600 -": "not a vendor and a device",
            "config 0000:00:18.4 15c 8": "there is no PCI function",
        }.items():
            with self.subTest(line):
                path = dumps.changed(folder, "ryzen-5800x", line)
                refusal = self.refusal(path)
                self.assertIn(f"{path}:{LINES_OF_A_5800X + 1}: ", refusal)
                self.assertIn(cause, refusal)

    def test_a_file_that_is_missing_empty_or_without_cpuid_is_refused(self):
        path = self.folder() / "dump.txt"
        self.assertIn("No such file", self.refusal(str(path)))
        path.write_text("# nothing\n")
        self.assertIn("lists no CPU", self.refusal(str(path)))
        path.write_text("cpu 0 0 0 0 0 -\n")
        self.assertIn(f"{path}:1: CPU 0 lacks CPUID leaf 0 or 1", self.refusal(str(path)))
