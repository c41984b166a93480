"""The man page and the completion, which the package installs, know every command, option, group and metric."""

import re

from tests.e2e import harness
from tests.e2e.test_completion import offers

MODELS = "genoa", "sapphirerapids", "alderlake"


def sources(folder, pattern):
    return [path.read_text() for path in (harness.ROOT / folder).rglob(pattern)]


def listed(topic, model):
    return harness.msrstat("list", topic, "--model", model, "--format", "csv", status=0).csv()


def options_of(command):
    return set(re.findall(r"^ {2,6}(?:-\w, )?(--[\w-]+)", harness.msrstat(command, "--help", status=0).stdout, re.M))


COMMANDS = [name for text in sources("cli/commands", "*.c")
            for name in re.findall(r'struct command \w+ = \{\s*\.name = "(\w+)"', text)]
GROUPS = [path.stem for path in (harness.ROOT / "arch/metrics/groups").glob("*.txt")]


class Release(harness.TestCase):
    def test_the_man_page(self):
        page = harness.run(["sh", harness.ROOT / "cli/packaging/manual.sh", harness.MSRSTAT], status=0).stdout
        page = page.replace("\\-", "-")
        sections = {text.split()[0]: text for text in page.split("\n.SS msrstat ")[1:]}
        self.assertCountEqual(sections, COMMANDS)
        for command in COMMANDS:
            self.assertEqual(set(re.findall(r"^\.B (?:-\w, )?(--[\w-]+)", sections[command], re.M)),
                             options_of(command))
        groups, metrics = re.search(r"\.SH GROUPS(.*)\.SH METRICS(.*)\.SH EXIT", page, re.S).groups()
        self.assertCountEqual(re.findall(r"^\.TP\n\.B (\w+)\n\\&\w", groups, re.M), GROUPS)
        for model in MODELS:
            names = {name for row in listed("groups", model) for name in row["metrics"].split()}
            self.assertIn("ipc", names)
            self.assertEqual(names - set(re.findall(r"\w+", metrics)), set())

    def test_the_completion(self):
        self.assertCountEqual(offers("msrstat "), COMMANDS)
        for command in COMMANDS:
            self.assertEqual(set(offers(f"msrstat {command} --")), options_of(command), command)
        self.assertCountEqual(offers("msrstat run -g "), GROUPS)
        for model in MODELS:
            self.assertEqual(set(offers(f"msrstat plan --model {model} -M ")),
                             {row["name"] for row in listed("metrics", model)})
        topics = re.search(r"TOPIC is (.*?), which", harness.msrstat("list", "--help").stdout, re.S)[1]
        self.assertCountEqual(offers("msrstat list "), set(re.findall(r"\w+", topics)) - {"or"})
