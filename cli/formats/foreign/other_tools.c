#include "cli/formats/foreign/other_tools.h"

#include "base/memory.h"

#include <string.h>

/* The first whose two marks are both there names the file. */
static const struct {
    const char *marks[2], *what;
} signatures[] = {
    { { "PERFILE2", "" }, "a perf.data file" },
    { { "# Samples:", "" }, "the output of perf report" },
    { { "# Overhead", "" }, "the output of perf report" },
    { { "Source code & Disassembly", "" }, "the output of perf annotate" },
    { { "List of pre-defined events", "" }, "the output of perf list" },
    { { "-full on ", "" }, "the output of toplev" },
    { { "Frontend_Bound", "% Slots" }, "the output of toplev" },
    { { "PCIRdCur", "" }, "the output of pcm-pcie" },
    { { "PCIeRdCur", "" }, "the output of pcm-pcie" },
    { { "IB write", "IB read" }, "the output of pcm-iio" },
    { { "Local DRAM accesses", "" }, "the output of pcm-numa" },
    { { "Consumed Joules", "" }, "the output of pcm-power" },
    { { "Raw Event Monitoring", "" }, "the output of pcm-raw" },
    { { "Date", "InvariantTSC" }, "the output of pcm-raw" },
    { { "Memory Channel Monitoring", "" }, "the screen output of pcm-memory" },
    { { "Memory Throughput(MB/s)", "" }, "the screen output of pcm-memory" },
    { { "Core (SKT)", "" }, "the screen output of pcm" },
    { { "Counter Monitor", "" }, "the screen output of one of PCM's tools" },
    { { "Hardware Thread Topology", "" }, "the output of likwid-topology" },
    { { "LIKWID MICRO BENCHMARK", "" }, "the output of likwid-bench" },
    { { "Energy consumed:", "Power consumed:" }, "the output of likwid-powermeter" },
    { { "EVENTSET", "METRICS" }, "a LIKWID group (give it to -g)" },
    { { "AMDuProf", "" }, "the output of AMD uProf" },
    { { "vtune:", "" }, "the output of VTune" },
    { { "Elapsed Time:", "Clockticks:" }, "the output of VTune" },
    { { "EMON Version", "" }, "the output of EMON" },
    { { "I   refs:", "" }, "the output of Cachegrind or Callgrind" },
    { { "events: Ir", "" }, "the output of Cachegrind or Callgrind" },
    { { "PAPI_TOT_", "" }, "the output of a program that uses PAPI" },
    { { "\"benchmarks\"", "\"context\"" }, "the output of Google Benchmark" },
    { { "Flat profile:", "" }, "the output of gprof" },
    { { " Counts", "  seconds elapsed" }, "msrstat's own rounded text" },
    { { "Made-up counts", "" }, "msrstat's own rounded text" },
};

const char *other_tool_of(const char *head)
{
    for (size_t i = 0; i < ARRAY_SIZE(signatures); i++)
        if (strstr(head, signatures[i].marks[0]) && strstr(head, signatures[i].marks[1]))
            return signatures[i].what;
    return NULL;
}
