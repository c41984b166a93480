"""Writes arch/metrics/vendors from Intel's and AMD's metrics: facts only, and none of their descriptions.

usage: python3 -m arch.metrics.importer.main LINUX PERFMON OUTPUT
"""
import re
import sys
from pathlib import Path

from arch.metrics.importer import linux, perfmon
from arch.metrics.importer.formulas import WHOLE_CORES, all_of, conjuncts, names_in, share_parts, spell
from arch.metrics.importer.metric import ROOT, Metric

# The CPUs (arch/events/cpu_key.h), and their file in perfmon or their folder in Linux.
SOURCES = {
    "sandybridge": "sandybridge", "sandybridge-ep": "jaketown", "ivybridge": "ivybridge", "ivybridge-ep": "ivytown",
    "haswell": "HSW/haswell", "haswell-ep": "HSX/haswellx",
    "broadwell": "BDW/broadwell", "broadwell-ep": "BDX/broadwellx", "broadwell-de": "broadwellde",
    "skylake": "SKL/skylake", "skylake-sp": "SKX/skylakex", "cascadelake": "CLX/cascadelakex",
    "icelake": "ICL/icelake", "icelake-sp": "ICX/icelakex",
    "tigerlake": "TGL/tigerlake", "rocketlake": "RKL/rocketlake",
    "sapphirerapids": "SPR/sapphirerapids", "emeraldrapids": "EMR/emeraldrapids", "graniterapids": "GNR/graniterapids",
    "sierraforest": "SRF/sierraforest", "clearwaterforest": "CWF/clearwaterforest", "alderlake-n": "alderlaken",
    "alderlake/big": "ADL/alderlake_*", "alderlake/small": "alderlake",
    "meteorlake/big": "MTL/meteorlake_*", "meteorlake/small arrowlake/lowpower": "meteorlake",
    "arrowlake/big": "ARL/arrowlake_*", "arrowlake/small": "arrowlake",
    "lunarlake/big": "LNL/lunarlake_*", "lunarlake/small": "lunarlake",
    **{f"zen{number}": f"amdzen{number}" for number in range(1, 7)},
}
COLUMNS = "name parent unit groups traits formula threshold provided".split()
# These name the fixed counter that the NMI watchdog holds. Their twins take that or a general one.
TWINS = {"{CPU_CLK_UNHALTED.THREAD}": "{cycles}", "{CPU_CLK_UNHALTED.CORE}": "{cycles}",
         "{CPU_CLK_UNHALTED.THREAD_ANY}": "{CPU_CLK_UNHALTED.THREAD_P_ANY}"}
LEVEL_1_ORDER = ["frontend_bound", "bad_speculation", "backend_bound", "retiring", "smt_contention"]


def read(cpus: str, source: str, linux_tree: Path, perfmon_tree: Path) -> tuple[list[Metric], str]:
    if "/" not in source:
        folder = linux_tree / "tools/perf/pmu-events/arch/x86" / source
        return linux.read(folder, "cpu_atom" if "/" in cpus else None), f"Linux, pmu-events/arch/x86/{source}"
    platform, stem = source.split("/")
    [path] = (perfmon_tree / platform / "metrics").glob(stem + ".json" if "*" in stem else stem + "_metrics.json")
    metrics, version = perfmon.read(path)
    formulas = share_parts({metric.name: metric.formula for metric in metrics if metric.formula})
    for metric in metrics:
        metric.formula = formulas.get(metric.name)
    return metrics, f"Intel's perfmon, {path.name} {version}"


def reaches(metric: Metric, name: str, by_name: dict[str, Metric]) -> bool:
    named = names_in(metric.formula) if metric.formula else set()
    return name in named or any(reaches(by_name[each], name, by_name) for each in named & by_name.keys())


def subtree(parent: str, metrics: list[Metric]) -> list[Metric]:
    children = [metric for metric in metrics if metric.parent == parent]
    if parent == ROOT:
        children.sort(key=lambda metric: LEVEL_1_ORDER.index(metric.name))
    return [node for child in children for node in (child, *subtree(child.name, metrics))]


def line_of(metric: Metric, by_name: dict[str, Metric]) -> str:
    """What a threshold asks of the node's ancestors is kept apart, since a tree has judged those already."""
    ancestors = [metric.parent]
    while ancestors[-1] in by_name:
        ancestors.append(by_name[ancestors[-1]].parent)
    parts = conjuncts(metric.threshold) if metric.threshold else []
    provided = [part for part in parts if names_in(part) & set(ancestors) and metric.name not in names_in(part)]
    traits = metric.traits | ({"core"} if reaches(metric, WHOLE_CORES, by_name) else set())
    formula = re.sub(r"\{.*?\}", lambda event: TWINS.get(event[0], event[0]),
                     spell(metric.formula) if metric.formula else "")
    return "\t".join([metric.name, metric.parent, metric.unit, " ".join(metric.groups), " ".join(sorted(traits)),
                      formula, all_of([part for part in parts if part not in provided]), all_of(provided)]).rstrip("\t")


def main(linux_tree: Path, perfmon_tree: Path, output: Path) -> None:
    for cpus, source in SOURCES.items():
        metrics, origin = read(cpus, source, linux_tree, perfmon_tree)
        by_name = {metric.name: metric for metric in metrics}
        ordered = subtree(ROOT, metrics) + [metric for metric in by_name.values() if not metric.parent]
        if len(ordered) != len(metrics):
            sys.exit(f"{origin} has a metric twice, or one whose parent is not in the tree")
        lines = [f"# cpus: {cpus}", f"# source: {origin}", "# " + "\t".join(COLUMNS),
                 *(line_of(metric, by_name) for metric in ordered)]
        (output / (cpus.split()[0].replace("/", "-") + ".tsv")).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
