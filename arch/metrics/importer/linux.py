"""Reads the metrics in a folder of Linux's tools/perf/pmu-events."""
import ast
import json
import re
from pathlib import Path
from typing import Any

from arch.metrics.importer.formulas import NUMBER, WHOLE_CORES, fractions_as_percent, one_box, parse, scaled
from arch.metrics.importer.metric import ROOT, Metric, our_name

Entry = dict[str, Any]

NAME = r"[\w.]+@[^@]*@\w*|#?[A-Za-z_](?:[\w.:]|\\.)*"
WORDS = {
    "duration_time": "time",
    "#smt_on": "#smt_on",
    "#core_wide": WHOLE_CORES,
    "#num_cpus_online": "{msr/tsc/} / (tsc_hz * time)",  # the CPUs that are summed
}
UNITS = {"%slots": "%", "%ops": "%"}

# AMD states no thresholds. These follow Intel's for the same shares; the names are those of Zen 4.
AMD_THRESHOLDS = {
    "frontend_bound": 15, "frontend_bound_latency": 10, "frontend_bound_bandwidth": 10,
    "bad_speculation": 15, "bad_speculation_mispredicts": 10, "bad_speculation_pipeline_restarts": 10,
    "backend_bound": 20, "backend_bound_memory": 20, "backend_bound_cpu": 10,
    "retiring": 70, "retiring_fastpath": 60, "retiring_microcode": 10,
    "smt_contention": 20,
}


def event_formula(name: str) -> str:
    """A core's event loses its PMU, since the file says which core type it is for."""
    name = name.replace("\\", "")
    if "@" not in name:
        return "{" + name + "}"
    pmu, terms, modes = name.split("@")
    if "." in pmu:  # an event, and its filter
        return "{" + ":".join([pmu, *terms.split(",")]) + "}"
    if pmu == "msr":
        return "{msr/" + terms.split(",")[0] + "/}"
    if pmu == "cbox_0":
        return one_box(f"{{uncore_cbox/{terms}/}}")
    if pmu not in ("cpu", "cpu_atom") or "=" in terms.split(",")[0]:
        return f"{{{pmu}/{terms}/{modes}}}"
    return "{" + ":".join(terms.split(",") + ([modes] if modes else [])) + "}"


def scale_of(entry: Entry) -> tuple[float, str]:
    match = re.fullmatch(f"({NUMBER})(.*)", entry.get("ScaleUnit", "1"))
    assert match, entry["ScaleUnit"]
    return float(match[1]), UNITS.get(match[2], match[2])


def parent_of(entry: Entry, names: set[str]) -> str:
    groups = entry.get("MetricGroup", "").split(";")
    if "TopdownL1" in groups or "PipelineL1" in groups:
        return ROOT
    parents = [our_name(group).removesuffix("_group") for group in groups if group.endswith("_group")]
    return next((parent for parent in parents if parent in names), "")


def read_entry(entry: Entry, entries: dict[str, Entry]) -> Metric:
    def meaning(name: str) -> ast.expr:
        if name in entries:
            factor = scale_of(entries[name])[0]
            return parse(our_name(name) + (f" / {factor:g}" if factor != 1 else ""))
        if name.startswith(("msr@tsc", "TSC")) and entry["MetricName"].endswith(("_frequency", "_utilized")):
            return parse("tsc_hz * time")  # one CPU's ticks are meant, not their sum
        return parse(WORDS.get(name.lower()) or event_formula(name))

    factor, unit = scale_of(entry)
    metric = Metric(our_name(entry["MetricName"]), scaled(parse(entry["MetricExpr"], NAME, meaning), factor), unit,
                    parent_of(entry, {our_name(name) for name in entries}),
                    [group for group in entry.get("MetricGroup", "").split(";")
                     if re.fullmatch(r"(?!tma_|Topdown|Default)\w+(?<!_group)", group)])
    if "MetricThreshold" in entry:
        in_percent = {our_name(name) for name, other in entries.items() if scale_of(other)[0] == 100}
        threshold = parse(entry["MetricThreshold"], NAME, lambda name: ast.Name(our_name(name)))
        metric.threshold = fractions_as_percent(threshold, in_percent)
    return metric


def add_amd_thresholds(metrics: list[Metric]) -> None:
    nodes = {re.sub("_(by|from)_", "_", metric.name): metric for metric in metrics if metric.parent}
    for name, metric in nodes.items():
        text = f"{metric.name} > {AMD_THRESHOLDS[name]}"
        if name == "retiring":
            text += f" | {nodes['retiring_microcode'].name} > {AMD_THRESHOLDS['retiring_microcode']}"
        elif metric.parent != ROOT:
            text += f" & {metric.parent} > {AMD_THRESHOLDS[metric.parent]}" * (metric.parent != "retiring")
        metric.threshold = parse(text)


def read(folder: Path, pmu: str | None) -> list[Metric]:
    """Of an Intel CPU only the top-down metrics: the others are Linux's own, and not the vendor's."""
    is_amd = folder.name.startswith("amd")
    entries = {entry["MetricName"]: entry
               for path in sorted(folder.glob("*.json")) if path.name != "metricgroups.json"
               for entry in json.loads(path.read_text())
               if "MetricExpr" in entry and (is_amd or entry["MetricName"].startswith("tma_"))
               and (not pmu or entry.get("Unit") == pmu)}
    metrics = [read_entry(entry, entries) for entry in entries.values()]
    if is_amd:
        add_amd_thresholds(metrics)
    return metrics
