"""Runs the ```sh blocks of the README and the manual, on the model that a first line `# on MODEL` names.

The ```console blocks show commands with their output, which is checked too.
They run as written, with the real sudo. It has Debian's stock settings, from a sudoers in a private mount namespace.
"""

import collections
import json
import os
import re
import shutil

from tests.e2e import harness

PAGES = [harness.ROOT / "README.md", *sorted((harness.ROOT / "docs").glob("*.md"))]


SUDOERS = """\
Defaults env_reset, use_pty, !fqdn, !syslog, secure_path="{path}"
root ALL=(ALL:ALL) ALL
"""

# sudo strips the variables that choose the model, so each program sets them for itself.
ON_THE_MODEL = """\
#!/bin/sh
model=$(cat {folder}/model)
MSRSTAT_SIM=${{MSRSTAT_SIM:-$model}} MSRSTAT_SIM_STATE=${{MSRSTAT_SIM_STATE:-{folder}/$model.state}} exec {program} "$@"
"""


# Where the model's clock is manual, a workload takes exactly two seconds.
WORKLOAD = """\
#!/bin/sh
case $MSRSTAT_SIM in *clock=manual*) exec {simctl} advance 2s;; esac
exec {command}
"""

EXAMPLE = re.compile(r"^(?:<!-- on (\S+) -->\n)?```(sh|console)\n(.*?)^```", re.M | re.S)


def blocks_of(page):
    return [block for _, fence, block in EXAMPLE.findall(page.read_text()) if fence == "sh"]


def is_excerpt(shown, printed):
    """Whether the shown lines were printed in a row, blank lines apart. A line `...` stands for any others."""
    wanted = [line.rstrip() for line in shown.splitlines() if line.strip()]
    pattern = "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line) + r"\n" for line in wanted)
    lines = "".join(line.rstrip() + "\n" for line in printed.splitlines() if line.strip())
    return re.search("^" + pattern, lines, re.M) is not None


class Manual(harness.TestCase):
    def reader_folder(self):
        harness.need("root", "sudo", "unshare")
        harness.require(harness.run(["unshare", "--mount", "true"]).returncode == 0, "needs mount namespaces")
        folder = self.folder()
        (folder / "sudoers").write_text(SUDOERS.format(path=f"{folder / 'bin'}:/usr/sbin:/usr/bin:/sbin:/bin"))
        (folder / "sudoers").chmod(0o440)
        (folder / "bin").mkdir()
        for name, program in (("msrstat", harness.MSRSTAT_SIM), ("msrstat-sim", harness.MSRSTAT_SIM),
                              ("simctl", harness.SIMCTL)):
            (folder / "bin" / name).write_text(ON_THE_MODEL.format(folder=folder, program=program))
            (folder / "bin" / name).chmod(0o755)
        for name, command in ("stream", f"{harness.workload_program('stream')} 6"), \
                             ("app", f"{harness.workload_program('marks')} begin=solve 'sh=sleep 0.02' end=solve"):
            (folder / name).write_text(WORKLOAD.format(simctl=harness.SIMCTL, command=command))
            (folder / name).chmod(0o755)
        for sample in harness.SAMPLES.glob("*"):
            shutil.copy(sample, folder)
        return folder

    def shell(self, script, folder, model, status):
        (folder / "model").write_text(model)
        return harness.run(["unshare", "--mount", "bash", "-ec", f"mount --bind sudoers /etc/sudoers\n{script}"],
                           cwd=folder, status=status, env={"PATH": f"{folder / 'bin'}:{os.environ['PATH']}"})

    def follow(self, block, folder):
        return self.shell(block, folder, (re.match(r"# on (\S+)", block) or [None, "genoa"])[1], 0)

    def replay(self, transcript, folder, model):
        """Runs each command by itself. What one exports holds for the rest of the page, as in a reader's shell."""
        model += ",clock=manual" if ":" in model else ":clock=manual"
        (folder / "exports").touch()
        self.assertTrue(transcript.startswith("$ "))
        for step in re.split(r"^\$ ", transcript, flags=re.M)[1:]:
            command, shown = step.split("\n", 1)
            done = self.shell(f"exec 2>&1\n. ./exports\n{command}\nexport -p >exports", folder, model, None)
            self.assertTrue(is_excerpt(shown, done.stdout), f"{command} printed:\n{done.stdout}")
            self.assertEqual(done.returncode != 0, shown.startswith("msrstat: "), f"{command} printed:\n{done.stdout}")

    def test_every_example_runs_and_prints_what_is_shown(self):
        ran = collections.Counter()
        for page in PAGES:
            folder = self.reader_folder()
            for model, fence, block in EXAMPLE.findall(page.read_text()):
                with self.subTest(page=page.name, block=block.splitlines()[:2]):
                    if fence == "sh":
                        self.follow(block, folder)
                    else:
                        self.replay(block, folder, model or "genoa")
                    ran[fence] += 1
        self.assertGreater(ran["sh"], len(PAGES))
        self.assertGreater(ran["console"], 10)

    def test_the_sample_csv_is_written_back_as_it_stands(self):
        sample = (harness.ROOT / "docs/formats.md").read_text().split("```")[1].removeprefix("text\n")
        self.assertEqual(harness.msrstat("report", "--format", "csv", "-", input=sample, status=0).stdout, sample)

    def test_an_excerpt_has_whole_lines_in_order_and_marks_its_gaps(self):
        for shown in "a 1\nb 2", "b 2\n\nc 3", "a 1\n...\nc 3":
            self.assertTrue(is_excerpt(shown, "a 1\n\nb 2\nc 3\n"), shown)
        for shown in "a 2", "a", "1", "a 1\nc 3", "c 3\n...\na 1":
            self.assertFalse(is_excerpt(shown, "a 1\n\nb 2\nc 3\n"), shown)

    def test_the_example_of_ranks_leaves_a_file_for_each_though_sudo_strips_the_rank(self):
        folder = self.reader_folder()
        self.assertEqual(self.follow("PMI_RANK=1 sudo sh -c 'echo ${PMI_RANK-stripped}'", folder).stdout, "stripped\n")
        block, = [block for page in PAGES for block in blocks_of(page) if "rank-%r.json" in block]
        self.follow(block, folder)
        ranks = {path.name: json.loads(path.read_text())["origins"][0]["rank"] for path in folder.glob("rank-*")}
        self.assertEqual(ranks, {"rank-0.json": 0, "rank-1.json": 1})

    def test_every_link_leads_somewhere_and_the_readme_lists_every_page(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                        self.assertIn(anchor, [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings])
        for picture in re.findall(r'<img src="(.*?)"', PAGES[0].read_text()):
            self.assertTrue((harness.ROOT / picture).exists())
        for page in PAGES[1:]:
            self.assertIn(f"(docs/{page.name})", PAGES[0].read_text())
