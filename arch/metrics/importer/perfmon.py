"""Reads a metrics file of Intel's perfmon repository."""
import ast
import json
import re
from pathlib import Path
from typing import Any

from arch.metrics.importer.formulas import (WHOLE_CORES, fractions_as_percent, names_in, one_box, parse, rewrite, spell,
                                            summed_sockets)
from arch.metrics.importer.metric import ROOT, Metric, our_name

Entry = dict[str, Any]

LEVEL_1 = {"Frontend_Bound", "Bad_Speculation", "Backend_Bound", "Retiring"}
UNITS = {"percent": "%", "MB/sec": "MB/s", "per second": "/s", "per instruction": "/instruction"}
EVENTS = {
    "PERF_METRICS.RETIRING": "{topdown-retiring}",
    "PERF_METRICS.BAD_SPECULATION": "{topdown-bad-spec}",
    "PERF_METRICS.FRONTEND_BOUND": "{topdown-fe-bound}",
    "PERF_METRICS.BACKEND_BOUND": "{topdown-be-bound}",
    "PERF_METRICS.HEAVY_OPERATIONS": "{topdown-heavy-ops}",
    "PERF_METRICS.BRANCH_MISPREDICTS": "{topdown-br-mispredict}",
    "PERF_METRICS.FETCH_LATENCY": "{topdown-fetch-lat}",
    "PERF_METRICS.MEMORY_BOUND": "{topdown-mem-bound}",
    "TOPDOWN.SLOTS:perf_metrics": "{slots}",
    "TSC": "{msr/tsc/}",
    # Intel's formulas multiply the registers' values by these microjoules; msrstat's events are in joules already.
    "FREERUN_PKG_ENERGY_STATUS": "{power/energy-pkg/} * 1000000 / 61",
    "UNC_PKG_ENERGY_STATUS": "{power/energy-pkg/} * 1000000 / 61",
    "FREERUN_DRAM_ENERGY_STATUS": "{power/energy-ram/} * 1000000 / 15.6",
}
CONSTANTS = {
    "HYPERTHREADING_ON": "#smt_on",
    "THREADS_PER_CORE": "#threads_per_core",
    "DURATIONTIMEINSECONDS": "time",
    "DURATIONTIMEINMILLISECONDS": "1000 * time",
    "system.sockets[0].cpus.count * system.socket_count": "{msr/tsc/} / (tsc_hz * time)",  # the CPUs that are summed
    "20": "20",
}
# Half of a core's cycles is a thread's share only in a sum over both threads. For one thread, Linux's metrics
# (tma_info_core_core_clks on Ivy Bridge) weigh its cycles by the time for which it had the core to itself.
HALF_OF_CORE = "{CPU_CLK_UNHALTED.THREAD_ANY} / 2"
THREADS_SHARE = (f"{HALF_OF_CORE} if {WHOLE_CORES} else {{CPU_CLK_UNHALTED.THREAD}} / 2 * "
                 "(1 + {CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE} / {CPU_CLK_UNHALTED.REF_XCLK})")
SAMPLED = ":retire_latency}"


def event_formula(name: str) -> str:
    if name.endswith(":one_unit"):
        return one_box("{" + name.removesuffix(":one_unit") + "}")
    if ":filter1=" in name:  # the upper half of perf's config1
        return "{{uncore_cha/{},config1={}00000000/}}".format(*name.split(":filter1="))
    return EVENTS.get(name, "{" + name + "}")


def constant_formula(name: str, entry: Entry) -> str:
    if name == "SYSTEM_TSC_FREQ":  # in the top-down metrics it stands for the ticks of the whole run
        return "tsc_hz * time" if entry["Category"] == "TMA" else "tsc_hz"
    if name in ("CHAS_PER_SOCKET", "CORES_PER_SOCKET", "SOCKET_COUNT"):  # each divides the clock of all boxes
        clock = next("{" + event["Name"] + "}" for event in entry["Events"] if "CLOCKTICKS" in event["Name"])
        return summed_sockets(clock) if name == "SOCKET_COUNT" else f"boxes({clock})"
    return CONSTANTS[name]


def without_sampling(tree: ast.expr, latencies: dict[str, float]) -> ast.expr:
    """Takes Intel's mean for each retire latency, or else the fixed cost that a formula has for want of one."""
    def mean(node: ast.expr) -> ast.expr | None:
        event = node.id[1:].removesuffix(SAMPLED) if isinstance(node, ast.Name) and node.id.endswith(SAMPLED) else ""
        return ast.Constant(latencies[event]) if event in latencies else None

    def fixed_cost(node: ast.expr) -> ast.expr | None:
        if isinstance(node, ast.IfExp) and re.fullmatch(rf"\S+{SAMPLED} >= 0", spell(node.test)):
            return rewrite(node.orelse, fixed_cost)
        return None

    return rewrite(rewrite(tree, mean), fixed_cost)


def is_sampled(tree: ast.expr) -> bool:
    return any(name.endswith(SAMPLED) for name in names_in(tree))


def read_formula(metric: Metric, entry: Entry, latencies: dict[str, float]) -> None:
    meanings = {event["Alias"]: event_formula(event["Name"]) for event in entry["Events"]}
    meanings |= {each["Alias"]: constant_formula(each["Name"], entry) for each in entry["Constants"]}
    meanings |= {"DURATIONTIMEINSECONDS": "time", "#NA": "0 / 0"}
    # a[0] is the first socket's count.
    text = re.sub(r"(\w+)\[0\]", r"(\1 / socket_count)", entry["Formula"])
    tree = parse(text, meaning=lambda name: parse(meanings[name]))
    tree = rewrite(tree, lambda node: ast.Name("time") if spell(node) == "1000 * time / 1000"
                   else parse(THREADS_SHARE) if spell(node) == HALF_OF_CORE else None)
    if is_sampled(tree):
        tree = without_sampling(tree, latencies)
        metric.traits.add("sampled" if is_sampled(tree) else "estimate")
    if any(name.endswith(":percore}") for name in names_in(tree)):
        metric.traits.add("percore")
    metric.formula = None if metric.traits & {"sampled", "percore"} else tree


def read_threshold(entry: Entry, names: dict[str, str]) -> ast.expr | None:
    threshold = entry.get("Threshold", {})
    if not threshold.get("Formula"):
        return None
    if "ThresholdMetrics" in threshold:
        aliases = {each["Alias"]: names[each["Value"]] for each in threshold["ThresholdMetrics"]}
        return parse(threshold["Formula"], meaning=lambda alias: ast.Name(aliases[alias]))
    # The small cores' files name the metrics outright, and give fractions for what they show in percent.
    tree = parse(threshold["Formula"], r"metric_[\w.]+(?:\(%\))?", lambda legacy: ast.Name(names[legacy]))
    return fractions_as_percent(tree, {name for legacy, name in names.items() if legacy.endswith("(%)")})


def read(path: Path) -> tuple[list[Metric], str]:
    """The metrics, and the file's version."""
    document = json.loads(path.read_text())
    latency_file = path.with_name(path.name.replace("_metrics", "_retire_latency"))
    latencies = json.loads(latency_file.read_text())["Data"] if latency_file.exists() else {}
    names = {entry["LegacyName"]: our_name(entry["MetricName"]) for entry in document["Metrics"]}
    metrics = []
    latest: dict[int, str] = {}  # by level
    for entry in document["Metrics"]:
        metric = Metric(our_name(entry["MetricName"]), None,
                        unit=UNITS.get(entry["UnitOfMeasure"], entry["UnitOfMeasure"]),
                        parent=ROOT if entry["MetricName"] in LEVEL_1 else our_name(entry.get("ParentCategory", "")),
                        groups=re.findall(r"\w+", entry.get("MetricGroup", "")),
                        threshold=read_threshold(entry, names))
        if entry["Level"] > 1 and not metric.parent:  # Ice Lake-SP's file leaves two out
            metric.parent = latest[entry["Level"] - 1]
        latest[entry["Level"]] = metric.name
        read_formula(metric, entry, {event: values["MEAN"] for event, values in latencies.items()})
        metrics.append(metric)
    return metrics, document["Header"]["Version"]
