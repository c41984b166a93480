"""Every vendor's metric and threshold has the value that vendor_oracle.py got from the vendor's own file."""
import json
import re

from tests.e2e import vendor_oracle as oracle
from tests.e2e.harness import TestCase, msrstat, parse_csv


def events_of(metrics):
    return sorted({name for metric in metrics for name in re.findall(r"\{(.*?)\}", metric["formula"] or "")})


def stored_result(names, pmu):
    """Totals with no machine, as a file of perf's has them."""
    events, counts = [], []
    for name in names:
        for box in range(oracle.BOXES) if oracle.is_boxed(name) else [None]:
            events.append({"name": name if box is None else f"{name} [uncore_cha_{box}]", "pmu": pmu or "unknown",
                           "unit": "", "notes": []})
            if pmu:
                events[-1]["core_type"] = {"cpu_core": "big", "cpu_atom": "small"}[pmu]
            counts.append({"event": len(counts), "scope": "cpu", "status": "ok", "value": oracle.count_of(name),
                           "counted_ns": oracle.SECONDS * 10**9, "span_ns": oracle.SECONDS * 10**9})
    return {"format": "msrstat-result", "version": 1, "notes": [], "origins": [{"host": "", "tsc_hz": oracle.TSC_HZ}],
            "events": events, "metrics": [], "regions": [], "executions": [], "counts": counts}


def our_name(name):
    return name.lower().replace("%", "pct").removeprefix("tma_").replace("4k_aliasing", "aliasing_4k")


class VendorValues(TestCase):
    def compare(self, key):
        model, _, pmu = key.partition("/")
        listed = {metric["name"]: metric for metric in
                  msrstat("list", "metrics", "--model", model, "--format", "json", status=0).json()
                  if (metric["pmu"] or "") == pmu}
        path = self.folder() / "counts.json"
        path.write_text(json.dumps(stored_result(events_of(listed.values()), pmu)))
        rows = {row["name"]: row for row in
                parse_csv(msrstat("report", "--model", model, "-M", "all", "--format", "csv", path, status=0).stdout)
                if row["pmu"] in (pmu, "")}
        expected = [line.split("\t") for line in oracle.expected_file(key).read_text().splitlines()]
        self.assertEqual({our_name(name) for name, _, _ in expected}, set(listed))
        wrong = []
        for name, value, over in expected:
            row = rows.get(our_name(name))
            if not listed[our_name(name)]["formula"]:
                self.assertRegex(listed[our_name(name)]["reason"], "only sampling gives|the sum over its core")
            elif not row or (value == "-") != (row["value"] == ""):
                wrong.append((name, value, row and row["value"]))
            elif value != "-" and abs(float(row["value"]) - float(value)) > 1e-7 * max(abs(float(value)), 1e-3):
                wrong.append((name, value, row["value"]))
            elif over != "-" and ("over-threshold" in row["notes"].split()) != (over == "1"):
                wrong.append((name, "over" if over == "1" else "not over", row["notes"]))
        self.assertEqual(wrong, [])

    def test_each_value_and_threshold_is_the_separate_evaluators(self):
        for key in oracle.SOURCES:
            with self.subTest(key):
                self.compare(key)
