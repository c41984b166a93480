"""Prometheus's own checker and node_exporter accept what msrstat writes."""

import json
import re
import socket
import subprocess
import urllib.request

from tests.e2e import harness, stored_results
from tests.e2e.stored_results import count, event, result
from tests.e2e.test_prometheus import samples
from tests.guest import kernel

PACKAGING = harness.ROOT / "cli/packaging"


def program(package, name):
    """Unpacked, since installing either package would start a server."""
    def unpack(folder):
        subprocess.run(["dpkg-deb", "-x", kernel.download(folder.parent, package), folder], check=True)

    return kernel.cached("root", unpack, package) / "usr/bin" / name


def promtool(*arguments, **options):
    package = "prometheus" if kernel.IS_DEBIAN_12 else "promtool"
    return harness.run([program(package, "promtool"), *arguments], **options)


def unit_options():
    unit = (PACKAGING / "msrstat-exporter.service").read_text()
    return re.search(r'"MSRSTAT_OPTIONS=(.*)"', unit)[1].split()


class Prometheus(stored_results.TestCase):
    def assert_accepted(self, text):
        checked = promtool("check", "metrics", input=text)
        self.assertEqual((checked.returncode, checked.stdout + checked.stderr), (0, ""), text)

    def assert_dashboard_has_data(self, served, folder):
        """Prometheus's own engine evaluates each query, on ten minutes of these samples."""
        def selector(name, labels):
            return name + "{" + ",".join(f'{key}="{text}"' for key, text in (*labels, ("instance", "node1"))) + "}"

        panels = json.loads((PACKAGING / "grafana-dashboard.json").read_text())["panels"]
        queries = [target["expr"].replace("$instance", "node1").replace("$__rate_interval", "5m")
                   for panel in panels for target in panel["targets"]]
        self.assertGreater(len(queries), 5)
        (folder / "queries.json").write_text(json.dumps({"tests": [{
            "interval": "1m",
            "input_series": [{"series": selector(*key), "values": f"{value:f}+1x10"} for key, value in served.items()],
            "promql_expr_test": [{"expr": f"count({query}) > bool 0", "eval_time": "10m",
                                  "exp_samples": [{"labels": "{}", "value": 1}]} for query in queries]}]}))
        promtool("test", "rules", folder / "queries.json", status=0)

    def test_promtool_accepts_every_group(self):
        for model in "genoa", "sapphirerapids", "alderlake":
            machine = self.machine(f"{model}:cores=2,clock=eager", exact=False)
            groups = machine.msrstat("list", "groups", "--format", "csv", status=0).csv()
            names = ",".join(row["name"] for row in groups if row["available"] == "yes")
            done = machine.msrstat("run", "-a", "-A", "-g", names, "--multiplex", "--duration", "5", "--format", "prom",
                                   "-o", "-", status=0)
            self.assertGreater(len(samples(done.stdout)), 100)
            self.assert_accepted(done.stdout)

    def test_promtool_accepts_whatever_users_call_things(self):
        names = ["camelCase", "x_count", "x_sum", "x_total", "rate_ms", "a b", 'q"\\\n', "events", "my_gauge", "größe"]
        units = ["", "GB/s", "%", "ms", "furlongs", "MBytes/s", "1/s", '"}']
        metrics = [dict(name=name, unit=unit, expression="a", operands=[0], postfix=postfix)
                   for name in names for unit in units for postfix in ("$0", "$0 time /")]
        stored = result([event('e"\n', pmu="\\")], [count(0, 5), count(0, 2, region=1, calls=1)], metrics=metrics,
                        regions=[{"name": '"} 1\nfake 2'}])
        text = self.report("--format", "prom", stored).stdout
        self.assert_accepted(text)
        self.assertNotRegex(text, r"(?m)^fake")

    def test_the_units_options_give_memory_bandwidth_where_that_takes_turns(self):
        for model, is_estimate in ("milan", True), ("genoa", False):
            machine = self.machine(f"{model}:cores=2,clock=eager", exact=False)
            machine.msrstat("run", *unit_options(), "--duration", "10", "-o", "a.prom", status=0)
            text = (machine.folder / "a.prom").read_text()
            self.assertRegex(text, r"(?m)^msrstat_mem_bandwidth_bytes_per_second\{.*\} [1-9]")
            self.assertEqual('status="scaled"' in text, is_estimate, text)

    def test_node_exporter_serves_the_units_file_and_the_dashboard_finds_its_series(self):
        machine = self.machine("genoa:sockets=2,cores=2,clock=manual", exact=False)
        machine.start("run", *unit_options(), "-o", "msrstat.prom")
        machine.simctl("await", "advance 5s", "poke cpu:0 0xc0000301 0", "advance 5s")
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        machine.spawn([program("prometheus-node-exporter", "prometheus-node-exporter"), "--collector.disable-defaults",
                       "--collector.textfile", f"--collector.textfile.directory={machine.folder}",
                       f"--web.listen-address={address}"])
        pages = []

        def scrape():
            try:
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                with direct.open(f"http://{address}/metrics") as page:
                    pages.append(page.read().decode())
            except OSError:
                pass
            return pages

        harness.wait_until(scrape, "node_exporter answers")
        served, written = samples(pages[0]), samples((machine.folder / "msrstat.prom").read_text())
        self.assertEqual(served["node_textfile_scrape_error", ()], 0)
        self.assertLessEqual({name for name, _ in written}, {name for name, _ in served})
        key = "msrstat_package_power_watts", (("simulated", "true"), ("socket", "1"))
        self.assertEqual(served[key], written[key])
        self.assert_dashboard_has_data(served, machine.folder)
