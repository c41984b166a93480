"""`msrstat top`, as a person sees it: in a shell in tmux."""

import shlex

from tests.e2e import harness

WORK = ["flow cpu:all msr=0xe7 240000000", "flow cpu:all msr=0xe8 300000000", "flow cpu:all 0xc0 1000",
        "flow cpu:all 0x76 1000", "flow cpu:1 0xc0 3000", "flow cpu:1 msr=0xe7 1200000000",
        "flow umc:0.3 0xa/1 500000000", "flow cpu:0 joules=0xc001029b 80"]


class Top(harness.TestCase):
    def open_shell(self, description="genoa:cores=4,threads=1"):
        harness.need("tmux")
        self.model = self.machine(harness.with_option(description, "clock=manual"))
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", "80", "-y", "24", "env PS1=ready: bash --norc")
        self.addCleanup(harness.run, ["tmux", "-S", self.model.folder / "tmux", "kill-server"])
        self.type("stty -g >before")

    def tmux(self, *arguments):
        return self.model.run(["tmux", "-u", "-S", self.model.folder / "tmux", *arguments], status=0,
                              env={"LANG": "C.UTF-8", "LC_ALL": "", "TMUX": "", "SHELL": "/bin/sh"}).stdout

    def type(self, line):
        self.tmux("send-keys", "-l", line + "\n")

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def await_text(self, text):
        harness.wait_until(lambda: text in self.screen(), f"the screen shows {text!r}")
        return self.screen()

    def press(self, *keys, until):
        self.tmux("send-keys", *keys)
        return self.await_text(until)

    def await_counting(self):
        self.await_text("waiting for the first interval")
        self.model.simctl("await")

    def start(self, *arguments, work=WORK):
        self.model.simctl(*work)
        self.type(shlex.join([harness.MSRSTAT_SIM, "top", *arguments]))
        self.await_counting()
        self.model.simctl("advance 3s")
        return self.await_text("  3 s  ")

    @staticmethod
    def line(screen, label):
        return next(line.split() for line in screen.splitlines() if line.startswith(label + " "))

    @staticmethod
    def places(screen, kind):
        return [line.split()[0] for line in screen.splitlines() if line.startswith(kind)]

    def assert_shell_is_back(self):
        self.type("stty -g >after.new; mv after.new after")
        after = self.model.folder / "after"
        harness.wait_until(after.exists, "the shell takes commands")
        self.assertEqual(after.read_text(), (self.model.folder / "before").read_text())
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}"), "0 1 1\n")
        self.model.assert_as_found()

    def test_it_shows_sockets_and_cores_with_the_busiest_first(self):
        self.open_shell()
        screen = self.start()
        self.assertIn("simulated", screen)
        self.assertLessEqual({"32.00", "80.00"}, set(self.line(screen, "socket0")))
        self.assertEqual(self.places(screen, "core"), ["core1", "core0", "core2", "core3"])
        self.assertEqual(self.line(screen, "core0")[:4], ["core0", "10.00", "3000", "1.00"])
        self.assertRegex(screen, r"core1 +50.00 +600.0 +3.00 +\[(\|+) {9,}\] +▅▅▅\n")

    def test_the_manual_shows_this_screen(self):
        self.open_shell()
        shown = (harness.ROOT / "docs/top.md").read_text().split("```")[1].removeprefix("text\n")
        screen = self.start(work=[*WORK, "flow umc:0 0 1000000000"])
        self.assertIn(shown, screen)

    def test_it_shows_the_share_of_memorys_peak_beside_ipc_and_the_watchdog(self):
        self.open_shell("genoa:cores=4,threads=1,watchdog=on")
        screen = self.start(work=[*WORK, "flow umc:0 0 1000000000"])
        self.assertIn("ipc", screen)
        self.assertIn("16.67", self.line(screen, "socket0"))  # 32 GB/s, of 12 channels at 2000 MT/s

    def test_lines_that_show_the_same_value_stay_in_the_order_of_their_places(self):
        self.open_shell()
        screen = self.start(work=[f"flow cpu:{cpu} msr=0xe7 {2399999998 + cpu}" for cpu in range(4)])
        self.assertEqual([self.line(screen, core)[:2] for core in self.places(screen, "core")],
                         [[f"core{number}", "100.0"] for number in range(4)])

    def test_the_last_scopes_are_numa_nodes(self):
        self.open_shell("genoa:cores=4,threads=1,nps=2")
        self.start()
        screen = self.press("s", "s", "s", "s", until="numa1")
        self.assertEqual(self.places(screen, "numa"), ["numa0", "numa1"])
        self.assertIn("30.00", self.line(screen, "numa0"))  # the mean of a core at 10% and one at 50%

    def test_keys_change_scope_order_and_page_and_pause_it(self):
        self.open_shell()
        self.start()
        self.assertEqual(self.places(self.press("o", until="lowest first"), "core")[-1], "core1")
        self.assertEqual(self.places(self.press(">", "s", until="cpu0"), "cpu")[0], "cpu1")  # it has the lowest clock
        self.assertIn("32.00", self.line(self.press("s", "s", until="amd_umc_3"), "node0 amd_umc_3"))
        self.assertIn("an estimate.\n", self.press("h", until="of its column."))
        self.press("h", "p", until="PAUSED")
        self.model.simctl("advance 2s")
        self.assertIn("  3 s  ", self.screen())
        self.tmux("send-keys", "p")
        harness.wait_until(lambda: "PAUSED" not in self.screen(), "it goes on")
        self.model.simctl("advance 1s")
        self.await_text("  6 s  ")

    def test_it_fits_768_cpus_and_follows_a_resize(self):
        self.open_shell("turin-dense:sockets=2,cores=192")
        screen = self.start(work=WORK[:2])
        self.assertEqual(self.places(screen, "socket"), ["socket0", "socket1"])
        self.assertRegex(screen, r"(?s)^msrstat top.*\n1 to 12 of 384\n.*\nq quit")
        self.press("End", until="373 to 384 of 384")
        self.tmux("resize-window", "-x", "50", "-y", "40")
        self.assertRegex(self.await_text("357 to 384 of 384"), r"(?s)^msrstat top.*\nq quit")

    def test_a_disturbed_value_shows_its_status_and_its_note(self):
        self.open_shell()
        self.start("-C", "0-1", "-e", "instructions")
        self.model.simctl("poke cpu:0 0xc001020a 0", "advance 1s")
        self.assertIn("control-changed", self.await_text("<disturbed>"))
        self.press("n", until="someone else changed")
        self.model.simctl("advance 1s")
        self.assertEqual(self.line(self.press("n", until="core0"), "core0")[1], "1000")

    def test_it_leaves_out_what_does_not_fit_one_pass(self):
        self.open_shell("milan:cores=4,watchdog=on")
        screen = self.start(work=WORK[:4])
        self.assertRegex(screen, r"(?s)package_power.*running +clock +ipc")
        self.assertNotIn("mem_bandwidth", screen)

    def test_users_text_cannot_steer_the_terminal(self):
        self.open_shell()
        (self.model.folder / "group").write_text("metric m [\x1bc] = instructions / cycles\n")
        self.assertIn("\\x1bc", self.start("-g", "./group"))

    def test_q_and_ctrl_c_leave_the_terminal_and_the_registers_as_they_were(self):
        for key in "q", "C-c":
            with self.subTest(key):
                self.open_shell()
                self.start()
                self.press(key, until="ready:")
                self.type("echo status $?.")
                self.await_text("status 0.")
                self.assert_shell_is_back()

    def test_ctrl_z_gives_both_back_until_fg(self):
        self.open_shell()
        self.start()
        self.press("C-z", until="Stopped")
        self.assert_shell_is_back()
        self.type("fg")
        self.await_counting()
        self.model.simctl("advance 1s")
        self.assertEqual(self.line(self.await_text("  1 s  "), "core1")[3], "3.00")

    def test_a_hang_up_puts_the_registers_back(self):
        self.open_shell()
        self.start()
        self.tmux("kill-server")
        harness.wait_until(lambda: not list(self.model.state_directory.glob("journal*")), "it has ended")
        self.model.assert_as_found()

    def test_without_a_terminal_it_names_another_way_and_writes_no_register(self):
        machine = self.machine("genoa")
        self.assertIn("run -I", machine.msrstat("top", status=2).stderr)
        self.assertEqual(machine.writes(), [])
