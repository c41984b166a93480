"""One workload, told to each model in its own event codes, and what every group must make of it.

The codes are those of the vendors' tables (through perf, libpfm4 and LIKWID), not of msrstat's catalogue. The workload
runs on CPU 0 for 2 s:

    3e9 instructions in 2e9 cycles; 6e8 branches, 3e7 of them mispredicted
    9e7 L1 fills, 6e7 L2 fills, 5e7 L3 accesses, 1.5e7 L3 misses; 6e6 data and 1.5e6 code page walks
    8e9 double and 4e9 single FLOPs
    4.8e8 lines read from DRAM and 2.4e8 written; 3e8 local and 1e8 remote requests; 5.76e9 bytes sent on links
    a read from memory waits 70 ns if it is local and 110 ns if it is remote
    6.4e9 bytes in from PCIe devices and 3.2e9 out; 9.6e9 bytes in from CXL memory and 1.6e9 out
    200 J in the package, 120 J in cores, 30 J in DRAM
    of the slots, 40% retire, 10% are speculated, 20% wait for the front end and 30% for the back end
"""

import collections

SECONDS = 2
VALUES = {
    "ipc": 1.5, "cpi": 2 / 3,
    "branch_share": 20, "branch_miss_ratio": 5, "branch_mpki": 10,
    "l1d_mpki": 30, "l2_mpki": 20, "l3_mpki": 5, "l3_miss_ratio": 30, "l3_miss_rate": 7.5,
    "l1d_fill_bandwidth": 2.88, "l2_fill_bandwidth": 1.92,
    "dtlb_mpki": 2, "itlb_mpki": 0.5,
    "flops": 6, "flops_dp": 4, "flops_sp": 2, "flop_count": 12, "flop_count_dp": 8, "flop_count_sp": 4,
    "mem_bandwidth": 23.04, "mem_read_bandwidth": 15.36, "mem_write_bandwidth": 7.68,
    "mem_volume": 46.08, "mem_read_volume": 30.72, "mem_write_volume": 15.36,
    "intensity": 12 / 46.08, "intensity_dp": 8 / 46.08, "intensity_sp": 4 / 46.08,
    "remote_share": 25, "local_bandwidth": 9.6, "remote_bandwidth": 3.2, "link_bandwidth": 2.88,
    "mem_latency": 80, "mem_latency_local": 70, "mem_latency_remote": 110,
    "pcie_in_bandwidth": 3.2, "pcie_out_bandwidth": 1.6, "pcie_in_volume": 6.4, "pcie_out_volume": 3.2,
    "mmio_in_bandwidth": 0.2, "mmio_out_bandwidth": 0.1,
    "cxl_in_bandwidth": 4.8, "cxl_out_bandwidth": 0.8, "cxl_in_volume": 9.6, "cxl_out_volume": 1.6,
    "cxl_cache_in_bandwidth": 0.32, "cxl_cache_out_bandwidth": 0.64,
    "package_power": 100, "core_power": 60, "dram_power": 15,
    "package_energy": 200, "core_energy": 120, "dram_energy": 30,
    "retiring": 40, "bad_speculation": 10, "frontend_bound": 20, "backend_bound": 30,
}

# `traffic` is (where, what, how many); `groups` maps a group to its metrics; `values` are those that differ from VALUES.
Part = collections.namedtuple("Part", "traffic groups values", defaults=({},))


def on(where, counts):
    return [(where, what, count) for what, count in counts.items()]


def core(counts):
    return on("cpu:0", counts)


def spread(where, codes, total):
    """Unevenly, so that counting one of them twice, or scaling up from some, gives another sum."""
    shares = [total / len(codes) + (2 * n + 1 - len(codes)) * 1000 for n in range(len(codes))]
    return [(where.format(n), code, share) for n, (code, share) in enumerate(zip(codes, shares))]


def ports(first, count, umask):
    return [f"{first + 0x40 * n:#x}/{umask:#x}" for n in range(count)]


# ---- Every CPU

BASIC = {"ipc": "ipc cpi", "branch": "branch_share branch_miss_ratio branch_mpki"}
AMD = Part(core({"0xc0": 3e9, "0x76": 2e9, "0xc2": 6e8, "0xc3": 3e7}), BASIC)
INTEL = Part(core({"0xc0": 3e9, "0x3c": 2e9, "0xc4": 6e8, "0xc5": 3e7, "0x2e/0x4f": 5e7, "0x2e/0x41": 1.5e7}), BASIC)

# ---- cache and tlb

FILLS = "l1d_mpki l2_mpki l1d_fill_bandwidth l2_fill_bandwidth l3_miss_rate"
TLB = "dtlb_mpki itlb_mpki"
FAM10H_CACHE = Part(core({"0x41": 9e7, "0x7e/7": 6e7, "0x4e1/0xf7": 1.5e7, "0x46/7": 6e6, "0x85/3": 1.5e6}),
                    {"cache": FILLS, "tlb": TLB})
FAM15H_CACHE = Part(core({"0x42/1": 9e7, "0x7e/7": 6e7, "0x46/7": 6e6, "0x85/7": 1.5e6})
                    + on("nb:0", {"0x4e0/0xf7": 5e7, "0x4e1/0xf7": 1.5e7}),
                    {"cache": FILLS + " l3_miss_ratio", "tlb": TLB})


def zen_cache(l1_fills, prefetchers, code_walks):
    return Part(core({l1_fills: 9e7, "0x64/9": 3e7, f"0x71/{prefetchers}": 2e7, f"0x72/{prefetchers}": 1e7,
                      "0x45/0xf0": 6e6, code_walks: 1.5e6}) + on("l3:0", {"4/0xff": 5e7, "4/1": 1.5e7}),
                {"cache": FILLS + " l3_miss_ratio", "tlb": TLB})


L3_ONLY = Part([], {"cache": "l3_mpki l3_miss_ratio l3_miss_rate"})


def intel_cache(l2_fills, l1_fills="0x51/1"):
    return Part(core({l1_fills: 9e7, l2_fills: 6e7}), {"cache": FILLS + " l3_mpki l3_miss_ratio"})


def intel_tlb(loads, stores, code):
    return Part(core({loads: 4e6, stores: 2e6, code: 1.5e6}), {"tlb": TLB})


NEHALEM_TLB = Part(core({"0x49/2": 6e6, "0x85/2": 1.5e6}), {"tlb": TLB})
HASWELL_TLB = intel_tlb("8/0xe", "0x49/0xe", "0x85/0xe")

# ---- flops

EITHER, DOUBLE, SINGLE = "flops flop_count", "flops_dp flop_count_dp", "flops_sp flop_count_sp"


def flops(counts, together, values=None):
    return Part(core(counts), {"flops": together, "flops_dp": DOUBLE, "flops_sp": SINGLE}, values or {})


def flops_of_any_precision(code):
    return Part(core({code: 12e9}), {"flops": EITHER, "flops_dp": EITHER, "flops_sp": EITHER})


ALL_THREE = f"{EITHER} {DOUBLE} {SINGLE}"
NEHALEM_FLOPS = flops({"0x10/0x20": 2e9, "0x10/0x10": 3e9}, f"{DOUBLE} {SINGLE}",
                      {"flops_sp": 7, "flop_count_sp": 14, "intensity_sp": 14 / 46.08})
SANDYBRIDGE_FLOPS = flops({"0x10/0x80": 1e9, "0x10/0x10": 5e8, "0x11/2": 1.5e9,
                           "0x10/0x20": 4e8, "0x10/0x40": 3e8, "0x11/1": 3e8}, DOUBLE)
AVX2 = {"0xc7/1": 1e9, "0xc7/4": 5e8, "0xc7/0x10": 1.5e9, "0xc7/2": 4e8, "0xc7/8": 7e8, "0xc7/0x20": 1e8}
AVX512 = dict(AVX2, **{"0xc7/0x10": 9e8, "0xc7/0x40": 3e8, "0xc7/8": 5e8, "0xc7/0x80": 5e7})

# ---- mem and numa

TOTAL_ONLY = {"mem": "mem_bandwidth mem_volume"}
BY_DIRECTION = {"mem": "mem_bandwidth mem_volume mem_read_bandwidth mem_read_volume mem_write_bandwidth mem_write_volume"}
AT_HOME = "remote_share local_bandwidth remote_bandwidth"


def northbridge(where):
    return Part(on(where, {"0xe0/0x3f": 7.2e8, "0xe9/0xa8": 3e8, "0xe9/0x98": 1e8}), dict(TOTAL_ONLY, numa="remote_share"))


def fabric_channels(count):
    return Part(spread("df:0", ports(0x07, count, 0x38), 7.2e8), TOTAL_ONLY)


def umcs(count):
    return Part(spread("umc:0.{}", ["0xa/1"] * count, 4.8e8) + spread("umc:0.{}", ["0xa/2"] * count, 2.4e8), BY_DIRECTION)


def zen_numa(fills, links=(), beat=64):
    return Part(core({f"{fills}/8": 3e8, f"{fills}/0x40": 1e8}) + (spread("df:0", links, 5.76e9 / beat) if links else []),
                {"numa": "remote_share link_bandwidth" if links else "remote_share"})


def imc(reads, writes):
    return Part([hit for codes, total in ((reads, 4.8e8), (writes, 2.4e8)) for _, code, share in spread("", codes, total)
                 for hit in spread("imc:0.{}", [code] * 2, share)], BY_DIRECTION)


NEHALEM_MEM = Part(on("uncore:0", {"0x2c/7": 4.8e8, "0x2f/7": 2.4e8}), BY_DIRECTION)
NEHALEM_NUMA = Part(on("uncore:0", {"0x20/0x10": 2e8, "0x20/0x20": 1e8, "0x20/4": 7e7, "0x20/8": 3e7}), {"numa": AT_HOME})
EARLY_IMC = imc(["4/3"], ["4/0xc"])
QPI = spread("qpi:0.{}", ["0/2"] * 2, 7.2e8)
SANDYBRIDGE_NUMA = Part(core({"0xd3/1": 3e8, "0xd3/4": 1e8}) + QPI, {"numa": "remote_share link_bandwidth"})


def home_agents(where, event, links):
    return Part(on(where, {f"{event}/1": 2e8, f"{event}/4": 1e8, f"{event}/2": 7e7, f"{event}/8": 3e7}) + links,
                {"numa": AT_HOME + " link_bandwidth"})


QPI_NUMA = home_agents("ha:0.0", 1, QPI)
UPI_NUMA = home_agents("cha:0.1", 0x50, spread("upi:0.{}", ["2/0xf"] * 2, 8.1e8))

# ---- latency

BY_PLACE = {"latency_local": "mem_latency_local", "latency_remote": "mem_latency_remote"}
SAMPLED_LATENCY = Part(on("l3:0", {"0xac/1": 2.1e6, "0xad/1": 3e5, "0xac/2": 1.1e6, "0xad/2": 1e5}),
                       dict(BY_PLACE, latency="mem_latency mem_latency_local mem_latency_remote"))


def zen_latency(misses, tsc_ghz):
    """A miss waits 240 clocks, at one and a half times the TSC's rate."""
    return Part(on("l3:0", {"0x90": 4e8 * 240 / 16, misses: 4e8}) + core({"msr=0xe7": 2e9, "msr=0xe8": 3e9}),
                {"latency": "mem_latency"}, {"mem_latency": 160 / tsc_ghz})


def slice_latency(clock, every, *places):
    """Each slice ticks at 2 GHz, and two of them get the reads."""
    traffic = on("cha:0", {clock: 4e9})
    for umask, reads, ns in zip((every, *places), (4e8, 3e8, 1e8), (80, 70, 110)):
        traffic += spread("cha:0.{}", [f"0x35/{umask}"] * 2, reads) + spread("cha:0.{}", [f"0x36/{umask}"] * 2, 2 * ns * reads)
    return Part(traffic, dict(BY_PLACE if places else {}, latency="mem_latency"))


DATA_READ = f"filter1={0x182 << 20:#x}"
CBOX_LATENCY = slice_latency("0", f"3,{DATA_READ}", f"0x23,{DATA_READ}", f"0x83,{DATA_READ}")
SKYLAKE_LATENCY = slice_latency("0", "0x21,filter1=0x40433", "0x21,filter1=0x40432", "0x21,filter1=0x40431")
DEMAND_READS = "0xc817fe01", "0xc816fe01", "0xc8177e01"
RAPIDS_LATENCY, FOREST_LATENCY = slice_latency("1", *DEMAND_READS), slice_latency("1", "0xc827fe01")

NARROW_TOTALS = Part(on("totals:0.0", {"1": 4.8e8, "2": 2.4e8}), BY_DIRECTION)
WIDE_TOTALS = Part(spread("totals:0.{}", ["1"] * 2, 4.8e8) + spread("totals:0.{}", ["2"] * 2, 2.4e8), BY_DIRECTION)
HALF_LINES = Part(spread("mc:0.{}", ["0x3a"] * 2, 9.6e8) + spread("mc:0.{}", ["0x3b"] * 2, 4.8e8), BY_DIRECTION)

# ---- pcie and cxl

PCIE = "pcie_in_bandwidth pcie_out_bandwidth pcie_in_volume pcie_out_volume"
CXL = "cxl_in_bandwidth cxl_out_bandwidth cxl_in_volume cxl_out_volume"
STACKS = Part(spread("iio:0.{}", [f"0x83/1,port={n}" for n in range(4)], 1.5e9)
              + spread("iio:0.{}", [f"0x83/4,port={n}" for n in range(4)], 7.5e8)
              + on("iio:0.5", {"0xc0/4": 1e8, "0xc0/1": 5e7}),
              {"pcie": PCIE + " mmio_in_bandwidth mmio_out_bandwidth"})


def fabric_io(group, first, count, inward, outward):
    """`inward` and `outward` give each umask the bytes of its beats."""
    return Part([hit for way, umasks in (("in", inward), ("out", outward)) for umask, beat in umasks.items()
                 for hit in spread("df:0", ports(first, count, umask),
                                   VALUES[f"{group}_{way}_volume"] * 1e9 / beat / len(umasks))],
                {group: PCIE if group == "pcie" else CXL})


CXL_MEMORY = Part(spread("cxlcm:0.{}", ["0x41/0x10"] * 2, 1.5e8) + spread("cxldp:0.{}", ["2/0x20"] * 2, 2.5e7),
                  {"cxl": CXL})
CXL_CACHES = Part(CXL_MEMORY.traffic + on("cxlcm:0.3", {"0x41/4": 1e7, "2/4": 2e7}),
                  {"cxl": CXL + " cxl_cache_in_bandwidth cxl_cache_out_bandwidth"})

# ---- energy


def energy(package, **others):
    joules = {"package": 200, "core": 120, "dram": 30}
    domains = dict(others, package=package)
    return Part(core({f"joules={address:#x}": joules[name] for name, address in domains.items()}),
                {"energy": " ".join(f"{name}_power {name}_energy" for name in domains)})


ZEN_ENERGY = energy(0xC001029B, core=0xC001029A)
CLIENT_ENERGY = energy(0x611, core=0x639)
SERVER_ENERGY = energy(0x611, dram=0x619)
EARLY_SERVER_ENERGY = energy(0x611, core=0x639, dram=0x619)

# ---- topdown

LEVEL_1 = "retiring bad_speculation frontend_bound backend_bound"
LEVEL_2 = {"heavy_operations": 20 / 3, "light_operations": 100 / 3, "branch_mispredicts": 20 / 3, "machine_clears": 10 / 3,
           "fetch_latency": 10, "fetch_bandwidth": 10, "memory_bound": 20, "core_bound": 20 / 3}


def shares_of(slots, shares):
    return core({code: slots * percent / 100 for code, percent in shares.items()})


def zen_topdown(width):
    return Part(shares_of(width * 2e9, {"0xc1": 40, "0xaa/7": 50, "0x1a0/1": 20, "0x1a0/0x1e": 25, "0x1a0/0x60": 5}),
                {"topdown": LEVEL_1 + " smt_contention"}, {"backend_bound": 25, "smt_contention": 5})


def four_wide_topdown(recovery):
    return Part(shares_of(8e9, {"0xc2/2": 40, "0x0e/1": 46, recovery: 1, "0x9c/1": 20}), {"topdown": LEVEL_1})


def metrics_register(bytes_, others):
    """The bytes are 255ths of the slots: 17 of them are 6 2/3%."""
    return core({"0/4": 1.02e10, **{f"0/{0x80 + n:#x}": 4e7 * share for n, share in enumerate(bytes_)}}) \
        + shares_of(1.02e10, others)


ICELAKE_TOPDOWN = Part(metrics_register([102, 34, 68, 51], {"0x0d/0x10": 20 / 3, "0x0d/1,cmask=1,edge=1": 2}),
                       {"topdown": LEVEL_1})
GOLDENCOVE_TOPDOWN = Part(metrics_register([102, 17, 68, 68, 17, 17, 34, 51], {"0xad/0x10": 10 / 3}),
                          {"topdown": " ".join([LEVEL_1, *LEVEL_2])},
                          dict(LEVEL_2, frontend_bound=70 / 3, fetch_bandwidth=40 / 3, backend_bound=80 / 3))
LIONCOVE_TOPDOWN = Part(metrics_register([102, 34, 51, 68, 17, 17, 34, 51], {"0xad/0x10": 10 / 3}),
                        GOLDENCOVE_TOPDOWN.groups,
                        dict(LEVEL_2, bad_speculation=40 / 3, machine_clears=20 / 3, backend_bound=80 / 3,
                             fetch_latency=40 / 3, fetch_bandwidth=20 / 3))


def skymont_topdown(slots):
    return Part(shares_of(slots, {"0xc2/2": 40, "0x73": 10, "0x9c/1": 20, "0xa4/2": 30}), {"topdown": LEVEL_1})


# ---- The cores, and the machines

NEHALEM = [INTEL, intel_cache("0xf1/7"), NEHALEM_TLB, NEHALEM_FLOPS]
SANDYBRIDGE = [INTEL, intel_cache("0xf1/7"), intel_tlb("8/2", "0x49/2", "0x85/2"), SANDYBRIDGE_FLOPS,
               four_wide_topdown("0x0d/3,cmask=1")]
IVYBRIDGE = [*SANDYBRIDGE, Part(core({"8/0x82": 4e6}), {})]
HASWELL = [INTEL, intel_cache("0xf1/7"), HASWELL_TLB, four_wide_topdown("0x0d/3,cmask=1")]
BROADWELL = [*HASWELL, flops(AVX2, DOUBLE)]
SKYLAKE = [INTEL, intel_cache("0xf1/0x1f"), HASWELL_TLB, four_wide_topdown("0x0d/1")]
ICELAKE = [INTEL, intel_cache("0xf1/0x1f"), HASWELL_TLB, flops(AVX512, ALL_THREE), ICELAKE_TOPDOWN]
COVE_TLB = intel_tlb("0x12/0xe", "0x13/0xe", "0x11/0xe")
GOLDENCOVE = [INTEL, intel_cache("0x25/0x1f"), COVE_TLB, GOLDENCOVE_TOPDOWN]
LIONCOVE = [INTEL, intel_cache("0x25/0x1f", "0x51/4"), COVE_TLB, LIONCOVE_TOPDOWN, flops(AVX2, ALL_THREE), CLIENT_ENERGY]
SKYMONT = [INTEL, L3_ONLY, HASWELL_TLB, flops({"0xc8/1": 8e9, "0xc8/2": 4e9}, ALL_THREE), skymont_topdown(1.6e10)]
GRACEMONT = [INTEL, L3_ONLY, HASWELL_TLB,
             Part(shares_of(1e10, {"0xc2": 40, "0x71": 20, "0x74": 30}), {"topdown": LEVEL_1})]
CRESTMONT = [INTEL, L3_ONLY, HASWELL_TLB, flops({"0xc8/1": 8e9, "0xc8/2": 4e9}, ALL_THREE),
             Part(shares_of(1.2e10, {"0x72": 40, "0x73": 10, "0x71": 20, "0x74": 30}), {"topdown": LEVEL_1})]

FAM10H = [AMD, FAM10H_CACHE, flops({"3/0x78": 8e9, "3/0x47": 4e9}, ALL_THREE), northbridge("cpu:0")]
ZEN_LINKS = ports(0x7C7, 4, 2)
ZEN4 = [AMD, zen_cache("0x44/0xff", 0xFF, "0x85/0xf"), flops_of_any_precision("3/0x1f"), umcs(12),
        zen_numa(0x44, ports(0xB5F, 8, 0xF3E)), ZEN_ENERGY, zen_topdown(6), SAMPLED_LATENCY]
ZEN5_CORE = [AMD, zen_cache("0x44/0xff", 0x1F, "0x85/0xf"), ZEN_ENERGY, zen_topdown(8), SAMPLED_LATENCY,
             flops({"3/0xf": 12e9, "3/0x8f": 1e9, "3/0xaf": 7e9, "3/0x4f": 1.5e9, "3/0x6f": 2.5e9}, EITHER)]
ZEN5 = [*ZEN5_CORE, umcs(12), zen_numa(0x44, ports(0xD5F, 6, 0xF3E))]
SKYLAKE_SP = [*SKYLAKE, flops(AVX512, DOUBLE), EARLY_IMC, UPI_NUMA, SERVER_ENERGY, SKYLAKE_LATENCY]
SAPPHIRERAPIDS = [*GOLDENCOVE, flops(AVX512, ALL_THREE), imc(["5/0xcf"], ["5/0xf0"]), UPI_NUMA, SERVER_ENERGY,
                  RAPIDS_LATENCY]
SUBCHANNELS = imc(["5/0xcf", "6/0xcf"], ["5/0xf0", "6/0xf0"])
HYBRID_BIG = [*GOLDENCOVE, flops(AVX2, ALL_THREE), CLIENT_ENERGY]
NAPLES = [AMD, zen_cache("0x43/0x5b", 0xFF, "0x85/7"), flops({"3/0xf0": 8e9, "3/0xf": 4e9}, ALL_THREE),
          fabric_channels(2), zen_numa(0x43), ZEN_ENERGY]

MODELS = {
    "phenom-9650": FAM10H,
    "opteron-6172": FAM10H,
    "interlagos": [AMD, FAM15H_CACHE, flops({"3/0xff": 12e9, "3/0xf0": 8e9, "3/0xf": 4e9}, EITHER), northbridge("nb:0")],
    "naples": [*NAPLES, zen_latency("0x9a/0x3f", 2.2)],
    "hygon": [*NAPLES, zen_latency("0x9a/0x3f", 2.2)],
    "hygon-unknown": [AMD],
    "rome": [AMD, zen_cache("0x43/0x5b", 0x1F, "0x85/7"), flops_of_any_precision("3/0xf"), fabric_channels(8),
             zen_numa(0x43, ZEN_LINKS, 32), ZEN_ENERGY, zen_latency("0x9a/0x3f", 2.4)],
    "milan": [AMD, zen_cache("0x44/0xff", 0xFF, "0x85/7"), flops_of_any_precision("3/0xf"), fabric_channels(8),
              zen_numa(0x44, ZEN_LINKS, 32), ZEN_ENERGY, zen_latency("0x9a/0xff", 2.4)],
    "genoa": ZEN4,
    "bergamo": ZEN4,
    "turin": ZEN5,
    "turin-dense": ZEN5,
    "venice": [*ZEN5_CORE, umcs(16), zen_numa(0x44)],
    "amd-unknown": [AMD],
    "nehalem": [*NEHALEM, NEHALEM_MEM, NEHALEM_NUMA],
    "westmere": [*NEHALEM, NEHALEM_MEM, NEHALEM_NUMA],
    "nehalem-client": [*NEHALEM, NEHALEM_MEM],
    "nehalem-ex": NEHALEM,
    "westmere-client": NEHALEM,
    "westmere-ex": NEHALEM,
    "sandybridge": [*SANDYBRIDGE, CLIENT_ENERGY],
    "sandybridge-ep": [*SANDYBRIDGE, EARLY_IMC, SANDYBRIDGE_NUMA, EARLY_SERVER_ENERGY,
                       slice_latency("0", f"3,filter0={0x182 << 23:#x}")],
    "ivybridge": [*IVYBRIDGE, CLIENT_ENERGY],
    "ivybridge-ep": [*IVYBRIDGE, EARLY_IMC, QPI_NUMA, EARLY_SERVER_ENERGY, CBOX_LATENCY],
    "haswell": [*HASWELL, CLIENT_ENERGY],
    "haswell-ep": [*HASWELL, EARLY_IMC, QPI_NUMA, SERVER_ENERGY, CBOX_LATENCY],
    "broadwell": [*BROADWELL, CLIENT_ENERGY],
    "broadwell-de": [*BROADWELL, EARLY_IMC, SERVER_ENERGY, slice_latency("0", f"3,{DATA_READ}")],
    "broadwell-ep": [*BROADWELL, EARLY_IMC, QPI_NUMA, SERVER_ENERGY, CBOX_LATENCY],
    "skylake": [*SKYLAKE, flops(AVX2, DOUBLE), CLIENT_ENERGY],
    "skylake-sp": SKYLAKE_SP,
    "cascadelake": SKYLAKE_SP,
    "icelake": [*ICELAKE, CLIENT_ENERGY],
    "tigerlake": [*ICELAKE, CLIENT_ENERGY],
    "rocketlake": [*ICELAKE, CLIENT_ENERGY],
    "icelake-sp": [*ICELAKE, imc(["4/0xf"], ["4/0x30"]), UPI_NUMA, SERVER_ENERGY, slice_latency("0", *DEMAND_READS)],
    "icelake-d": [*ICELAKE, imc(["4/0xf"], ["4/0x30"]), SERVER_ENERGY, slice_latency("0", DEMAND_READS[0])],
    "sapphirerapids": SAPPHIRERAPIDS,
    "emeraldrapids": SAPPHIRERAPIDS,
    "graniterapids": [*GOLDENCOVE, flops(AVX512, ALL_THREE), SUBCHANNELS, UPI_NUMA, SERVER_ENERGY, RAPIDS_LATENCY],
    "sierraforest": [*CRESTMONT, SUBCHANNELS, UPI_NUMA, SERVER_ENERGY, FOREST_LATENCY],
    "clearwaterforest": [*SKYMONT, SUBCHANNELS, UPI_NUMA, SERVER_ENERGY, FOREST_LATENCY],
    "diamondrapids": [INTEL, L3_ONLY, COVE_TLB, LIONCOVE_TOPDOWN],
    "alderlake": HYBRID_BIG,
    "bartlettlake": HYBRID_BIG,
    "meteorlake": HYBRID_BIG,
    "arrowlake-u": HYBRID_BIG,
    "arrowlake": LIONCOVE,
    "lunarlake": LIONCOVE,
    "pantherlake": LIONCOVE,
    "novalake": [INTEL, intel_cache("0x25/0x3f", "0x51/4"), COVE_TLB, LIONCOVE_TOPDOWN, flops(AVX512, ALL_THREE),
                 CLIENT_ENERGY],
    "alderlake-n": [*GRACEMONT, CLIENT_ENERGY],
    "intel-unknown": [INTEL, L3_ONLY],
}

# Intel's units beyond the memory channels of servers.
for names, parts in {
    "sandybridge ivybridge haswell broadwell skylake icelake rocketlake alderlake-n": [NARROW_TOTALS],
    "tigerlake alderlake bartlettlake": [WIDE_TOTALS],
    "meteorlake arrowlake-u arrowlake lunarlake pantherlake novalake": [HALF_LINES],
    "skylake-sp cascadelake icelake-sp icelake-d": [STACKS],
    "genoa bergamo": [fabric_io("pcie", 0x81F, 4, {0x7FF: 64, 0xBFF: 64}, {0x7FE: 64, 0xBFE: 64})],
    "turin turin-dense": [fabric_io("pcie", 0x81F, 8, {0xFFF: 64}, {0xFFE: 64}),
                          fabric_io("cxl", 0x31F, 4, {0xFFE: 64}, {0xCFD: 64})],
    "venice": [fabric_io("cxl", 0x41E, 16, {0xFE0: 32}, {0xFE1: 64})],
    "sapphirerapids emeraldrapids": [STACKS, CXL_CACHES],
    "graniterapids sierraforest clearwaterforest": [STACKS, CXL_MEMORY],
}.items():
    MODELS.update({name: [*MODELS[name], *parts] for name in names.split()})

# By model and CPU. Arctic Wolf's width is not known, so any must give the same shares. Arrow Lake's CPU 14 has no L3.
SMALL_CORES = {
    ("alderlake", 12): GRACEMONT, ("meteorlake", 12): CRESTMONT, ("arrowlake-u", 12): CRESTMONT,
    ("arrowlake", 6): SKYMONT, ("arrowlake", 14): [part for part in CRESTMONT if part is not L3_ONLY],
    ("lunarlake", 4): SKYMONT, ("pantherlake", 4): SKYMONT, ("novalake", 4): [INTEL, L3_ONLY, skymont_topdown(2.2e10)],
}
# The memory controllers count for every core.
SMALL_CORES = {(model, cpu): [*parts, *(part for part in MODELS[model] if "mem" in part.groups)]
               for (model, cpu), parts in SMALL_CORES.items()}


def workload(parts, cpu=0):
    return [f"inject {where.replace('cpu:0', f'cpu:{cpu}')} {what} {round(count)}"
            for part in parts for where, what, count in part.traffic] + [f"advance {SECONDS}s"]


def expectations(parts):
    """{group: {metric: value}} for the groups that the machine can give, but for `clock`."""
    values = dict(VALUES, **{name: value for part in parts for name, value in part.values.items()})
    groups = {group: metrics.split() for part in parts for group, metrics in part.groups.items()}
    for precision in ("", "_dp", "_sp"):
        if "mem" in groups and "flops" in groups:
            rates = groups["flops" + precision]
            intensities = [name.replace("flops", "intensity") for name in rates if name.startswith("flops")]
            groups["roofline" + precision] = rates + groups["mem"] + intensities
    return {group: {name: values[name] for name in names} for group, names in groups.items()}
