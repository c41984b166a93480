"""Works out the vendors' metrics from their own JSON, sharing no code with msrstat or its importer.

    python3 tests/e2e/vendor_oracle.py LINUX PERFMON

writes tests/e2e/data/vendor_metrics, which test_vendor_values.py compares with msrstat's values of the same counts.
"""
import hashlib
import json
import pathlib
import re
import sys

EXPECTED = pathlib.Path(__file__).parent / "data" / "vendor_metrics"
SEED = "2026"
SECONDS, TSC_HZ, CPUS, BOXES = 2, 2_500_000_000, 8, 3

# --model or MODEL/PMU: the vendor's file, and whether that model has SMT.
SOURCES = {
    "sandybridge": ("sandybridge", 1), "sandybridge-ep": ("jaketown", 1), "ivybridge": ("ivybridge", 1),
    "ivybridge-ep": ("ivytown", 1), "broadwell-de": ("broadwellde", 1), "alderlake-n": ("alderlaken", 0),
    "haswell": ("HSW/haswell", 1), "haswell-ep": ("HSX/haswellx", 1), "broadwell": ("BDW/broadwell", 1),
    "broadwell-ep": ("BDX/broadwellx", 1), "skylake": ("SKL/skylake", 1), "skylake-sp": ("SKX/skylakex", 1),
    "cascadelake": ("CLX/cascadelakex", 1), "icelake": ("ICL/icelake", 1), "icelake-sp": ("ICX/icelakex", 1),
    "tigerlake": ("TGL/tigerlake", 1), "rocketlake": ("RKL/rocketlake", 1),
    "sapphirerapids": ("SPR/sapphirerapids", 1), "emeraldrapids": ("EMR/emeraldrapids", 1),
    "graniterapids": ("GNR/graniterapids", 1), "sierraforest": ("SRF/sierraforest", 0),
    "clearwaterforest": ("CWF/clearwaterforest", 0),
    "alderlake/cpu_core": ("ADL/alderlake", 1), "alderlake/cpu_atom": ("alderlake", 0),
    "meteorlake/cpu_core": ("MTL/meteorlake", 1), "meteorlake/cpu_atom": ("meteorlake", 0),
    "arrowlake/cpu_core": ("ARL/arrowlake", 0), "arrowlake/cpu_atom": ("arrowlake", 0),
    "lunarlake/cpu_core": ("LNL/lunarlake", 0), "lunarlake/cpu_atom": ("lunarlake", 0),
    **{f"zen{n}": (f"amdzen{n}", 1) for n in range(1, 7)},
}

# Intel's names for what perf calls otherwise.
PERF_NAMES = {
    "PERF_METRICS.RETIRING": "topdown-retiring", "PERF_METRICS.BAD_SPECULATION": "topdown-bad-spec",
    "PERF_METRICS.FRONTEND_BOUND": "topdown-fe-bound", "PERF_METRICS.BACKEND_BOUND": "topdown-be-bound",
    "PERF_METRICS.HEAVY_OPERATIONS": "topdown-heavy-ops", "PERF_METRICS.BRANCH_MISPREDICTS": "topdown-br-mispredict",
    "PERF_METRICS.FETCH_LATENCY": "topdown-fetch-lat", "PERF_METRICS.MEMORY_BOUND": "topdown-mem-bound",
    "TOPDOWN.SLOTS:perf_metrics": "slots", "TSC": "msr/tsc/",
}
TWINS = {"CPU_CLK_UNHALTED.THREAD": "cycles", "CPU_CLK_UNHALTED.CORE": "cycles",
         "CPU_CLK_UNHALTED.THREAD_ANY": "CPU_CLK_UNHALTED.THREAD_P_ANY"}
MICROJOULES = {"FREERUN_PKG_ENERGY_STATUS": ("power/energy-pkg/", 61),
               "UNC_PKG_ENERGY_STATUS": ("power/energy-pkg/", 61),
               "FREERUN_DRAM_ENERGY_STATUS": ("power/energy-ram/", 15.6)}


def is_boxed(event):
    """These are counted box by box, each box alike."""
    return bool(re.match(r"UNC_(C|CHA|M)_CLOCKTICKS|uncore_cbox/", event))


def count_of(event):
    """Of one box. Clocks are greater than other events, so that few formulas run into a min() or max()."""
    if event == "msr/tsc/":
        return CPUS * TSC_HZ * SECONDS
    event = TWINS.get(event, event)
    number = int(hashlib.sha256((SEED + event.lower()).encode()).hexdigest()[:12], 16)
    return 10**8 + number % 10**9 + 4 * 10**9 * bool(re.search("CLK_UNHALTED|^cycles|^slots|halted_cyc", event))


def total_of(event):
    return count_of(event) * (BOXES if is_boxed(event) else 1)


class Unsampled:
    """A retire latency that nobody has: the formulas ask whether it is at least 0, and cannot compute with it."""

    def __ge__(self, _):
        return False


class FirstSocket(int):
    def __getitem__(self, _):
        return int(self)


def evaluate(text, names):
    functions = {"min": min, "max": max, "d_ratio": lambda a, b: a / b if b else 0}
    text = re.sub(r"\|+", " or ", re.sub("&+", " and ", text)).replace("> =", ">=").replace("#NA", "(1/0)")
    try:
        return eval(text, {"__builtins__": functions}, names)
    except (ZeroDivisionError, TypeError):
        return None


def intel_count(name, latencies):
    event, _, suffix = name.partition(":")
    if suffix == "retire_latency":
        return latencies[event]["MEAN"] if event in latencies else Unsampled()
    if suffix == "one_unit":
        return count_of(event)
    if name in MICROJOULES:
        return count_of(MICROJOULES[name][0]) * 1e6 / MICROJOULES[name][1]
    if suffix.startswith("filter1="):
        name = f"uncore_cha/{event},config1={int(suffix[8:], 16) << 32:#x}/"
    return FirstSocket(total_of(PERF_NAMES.get(name, name)))


def intel_rows(folder, smt):
    [path] = [path for path in folder[0].glob(folder[1] + "_metrics*.json")]
    latencies = [json.loads(file.read_text())["Data"] for file in folder[0].glob("*retire_latency.json")] or [{}]
    entries, values = json.loads(path.read_text())["Metrics"], {}
    for entry in entries:
        constants = {"HYPERTHREADING_ON": smt, "THREADS_PER_CORE": 1 + smt, "SOCKET_COUNT": 1, "20": 20,
                     "DURATIONTIMEINMILLISECONDS": 1000 * SECONDS, "CHAS_PER_SOCKET": BOXES, "CORES_PER_SOCKET": BOXES,
                     "SYSTEM_TSC_FREQ": TSC_HZ * (SECONDS if entry["Category"] == "TMA" else 1),
                     "system.sockets[0].cpus.count * system.socket_count": CPUS}
        names = {each["Alias"]: constants[each["Name"]] for each in entry["Constants"]}
        names.update({each["Alias"]: intel_count(each["Name"], latencies[0]) for each in entry["Events"]})
        values[entry["LegacyName"]] = evaluate(entry["Formula"], dict(names, DURATIONTIMEINSECONDS=SECONDS))
    for entry in entries:
        threshold = entry.get("Threshold", {})
        names = {each["Alias"]: values[each["Value"]] for each in threshold.get("ThresholdMetrics", [])}
        text = re.sub(r"metric_[\w.]+(\(%\))?", lambda m: f"({values[m[0]]} / {100 if m[1] else 1})",
                      threshold.get("Formula", ""))
        yield entry["MetricName"], values[entry["LegacyName"]], evaluate(text, names) if text else None


def linux_rows(folder, pmu, smt):
    entries = {entry["MetricName"]: entry for path in sorted(folder.glob("*.json")) if "groups" not in path.name
               for entry in json.loads(path.read_text()) if "MetricExpr" in entry
               and ("amd" in folder.name or entry["MetricName"].startswith("tma_"))
               and (not pmu or entry.get("Unit") == pmu)}
    words = {"duration_time": SECONDS, "#SMT_on": smt, "#core_wide": 1, "#num_cpus_online": CPUS}

    def number(match, owner):
        word = match[0].replace("\\", "")
        if word[0].isdigit() or word in ("if", "else", "min", "max", "d_ratio"):
            return word
        if word in entries:
            return f"({value(entries[word]['MetricExpr'], word)})"
        if word.startswith("msr@tsc"):  # these metrics hold for one CPU's ticks
            return str(TSC_HZ * SECONDS * (1 if re.search("frequency$|utilized$", owner) else CPUS))
        if word.startswith("cbox_0@"):
            return str(count_of(f"uncore_cbox/{word.split('@')[1]}/"))
        word = re.sub(r"^cpu(_atom)?@(?!event=)(.*)@(\w*)",
                      lambda m: ":".join(filter(None, [*m[2].split(","), m[3]])), word)
        word = re.sub(r"^(\w+\.\w+)@(.*)@", lambda m: ":".join([m[1], *m[2].split(",")]), word).replace("@", "/")
        return str(words[word] if word in words else total_of(word))

    def value(text, owner):
        pattern = r"\d[\d.]*(?:e-?\d+)?|[\w.]+@[^@]*@\w*|#?[A-Za-z](?:[\w.:]|\\.)*"
        return evaluate(re.sub(pattern, lambda match: number(match, owner), text), {})

    for name, entry in entries.items():
        plain, scale = value(entry["MetricExpr"], name), re.match(r"[\d.]+(e-?\d+)?", entry.get("ScaleUnit", "1"))[0]
        over = value(entry["MetricThreshold"], name) if "MetricThreshold" in entry else None
        yield name, None if plain is None else plain * float(scale), over


def expected_file(key):
    return EXPECTED / (key.replace("/", "-") + ".tsv")


def main(linux, perfmon):
    for key, (source, smt) in SOURCES.items():
        platform, _, stem = source.partition("/")
        rows = (intel_rows((perfmon / platform / "metrics", stem), smt) if stem else
                linux_rows(linux / "tools/perf/pmu-events/arch/x86" / source, key.partition("/")[2] or None, smt))
        expected_file(key).write_text("".join(
            f"{name}\t{'-' if value is None else format(value, '.10g')}\t{'-' if over is None else int(bool(over))}\n"
            for name, value, over in rows))


if __name__ == "__main__":
    main(*map(pathlib.Path, sys.argv[1:]))
