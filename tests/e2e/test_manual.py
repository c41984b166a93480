"""Runs the ```sh blocks of the README and the manual, on the model that a first line `# on MODEL` names.

They run as written, with the real sudo. It has Debian's stock settings, from a sudoers in a private mount namespace.
"""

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


def blocks_of(page):
    return re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)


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
            (folder / name).write_text(f"#!/bin/sh\nexec {command}\n")
            (folder / name).chmod(0o755)
        for sample in harness.SAMPLES.glob("*"):
            shutil.copy(sample, folder)
        return folder

    def follow(self, block, folder):
        (folder / "model").write_text((re.match(r"# on (\S+)", block) or [None, "genoa"])[1])
        return harness.run(["unshare", "--mount", "bash", "-ec", f"mount --bind sudoers /etc/sudoers\n{block}"],
                           cwd=folder, status=0, env={"PATH": f"{folder / 'bin'}:{os.environ['PATH']}"})

    def test_every_example_runs(self):
        ran = 0
        for page in PAGES:
            folder = self.reader_folder()
            for block in blocks_of(page):
                with self.subTest(page=page.name, block=block):
                    self.follow(block, folder)
                    ran += 1
        self.assertGreater(ran, len(PAGES))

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
        for page in PAGES[1:]:
            self.assertIn(f"(docs/{page.name})", PAGES[0].read_text())
