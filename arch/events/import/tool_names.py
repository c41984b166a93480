"""Writes arch/events/spelling/tool_names.tsv. Run by hand, from the root of the tree: see docs/events.md.

Every name of libpfm4's and LIKWID's is put to `msrstat explain`. Only what its general rules miss is kept: the names
that they do not reach, those for which the tool has other bits, and the vendor's names that the tool lacks.
"""

import argparse
import collections
import csv
import ctypes
import io
import itertools
import os
import pathlib
import re
import subprocess

OUTPUT = pathlib.Path("arch/events/spelling/tool_names.tsv")

# The generation, LIKWID's table for it, and libpfm4's prefixes for its core and uncore.
GENERATIONS = [line.split() for line in """
    fam10h          k10             amd64_fam10h_istanbul,amd64_fam10h_shanghai,amd64_fam10h_barcelona -
    fam15h          interlagos      amd64_fam15h_interlagos amd64_fam15h
    zen1            zen             amd64_fam17h_zen1 -
    zen2            zen2            amd64_fam17h_zen2 -
    zen3            zen3            amd64_fam19h_zen3 amd64_fam19h_zen3
    zen4            zen4c,zen4      amd64_fam19h_zen4 -
    zen5            zen5            amd64_fam1ah_zen5 amd64_fam1ah_zen5
    zen6            -               -       -
    nehalem         nehalem         nhm     nhm
    nehalem-client  nehalem         nhm     nhm
    nehalem-ex      nehalemEX       nhm_ex  -
    westmere        westmere        wsm_dp  wsm
    westmere-client westmere        wsm     wsm
    westmere-ex     westmereEX      wsm_dp  -
    sandybridge     sandybridge     snb     -
    sandybridge-ep  sandybridgeEP   snb_ep  snbep
    ivybridge       ivybridge       ivb     -
    ivybridge-ep    ivybridgeEP     ivb_ep  ivbep
    haswell         haswell         hsw     -
    haswell-ep      haswellEP       hsw_ep  hswep
    broadwell       broadwell       bdw     -
    broadwell-de    broadwelld      bdw_ep  bdx
    broadwell-ep    broadwellEP     bdw_ep  bdx
    skylake         skylake         skl     -
    skylake-sp      skylakeX        skx     skx
    cascadelake     cascadelakeX    clx     skx
    icelake         icelake         icl     -
    tigerlake       tigerlake       icl     -
    rocketlake      icelake         icl     -
    icelake-sp      icelakeX        icx     icx
    icelake-d       icelakeX        icx     icx
    sapphirerapids  sapphirerapids  spr     spr
    emeraldrapids   emeraldrapids   emr,spr spr
    graniterapids   graniterapids   gnr     gnr
    sierraforest    sierraforrest   -       -
    alderlake       -               adl_glc,adl_grt -
    alderlake-n     -               adl_grt -
    meteorlake      -               -       -
    arrowlake       -               -       -
    lunarlake       -               -       -
    pantherlake     -               -       -
    novalake        -               -       -
    clearwaterforest -               -       -
    diamondrapids   -               -       -
""".strip().splitlines()]

LIBPFM_UNCORE = ["_nb", "_l3", "_unc", *(f"_unc_{box}" for box in
                                        "cbo0 cha0 imc0 ha ha0 qpi0 upi0 pcu ubo ubox".split())]
COUNTERS = {"PMC": "PMC0", "UPMC": "UPMC0", "CPMC": "CPMC0", "DFC": "DFC0", "UMC": "UMC0C0", "MBOX": "MBOX0C0",
            "CBOX": "CBOX0C0", "BBOX": "BBOX0C0 BBOX0", "SBOX": "SBOX0C0", "QBOX": "QBOX0C0", "UPI": "UPI0C0",
            "WBOX": "WBOX0 WBOX0C0", "PCU": "PCU0C0", "UBOX": "UBOX0"}
COMPARED = "event umask cmask thresh edge inv any in_tx in_tx_cp rdwrmask offcore_rsp ldlat frontend".split()

# `terms` are the fields that are not 0. A name is `whole` if they say all that the tool programs for it.
Name = collections.namedtuple("Name", "event umask spelling terms implied whole")


def fold(name):
    return re.sub("[_:]", ".", name.lower())


def nonzero(terms):
    return {field: value for field, value in terms.items() if value}


def flag_terms(control, threshold):
    return {"edge": control >> 18 & 1, "inv": control >> 23 & 1, threshold: control >> 24 & 0xFF}


def second_register(code):
    return {0xCD: "ldlat", 0x0B: "ldlat", 0xD0: "ldlat", 0xC6: "frontend", 0xAD: "frontend", 0xC2: "frontend"}.get(
        code, "offcore_rsp")


def structure(texts, numbers, spare):
    """The start of one of pfmlib.h's structures, padded to its whole size."""
    fields = [*((name, ctypes.c_char_p) for name in texts.split()), ("size", ctypes.c_size_t),
              *((name, ctypes.c_uint64 if name == "code" else ctypes.c_int) for name in numbers.split())]
    return type("Info", (ctypes.Structure,), {"_fields_": [*fields, ("spare", ctypes.c_char * spare)]})


INFO = {"pmu_info": structure("name desc", "pmu type nevents first_event", 16),
        "event_info": structure("name desc equiv", "code pmu dtype idx nattrs", 8),
        "event_attr_info": structure("name desc equiv", "code type", 28)}
PFM_ATTR_UMASK = 1
USER_AND_KERNEL = 9
ANY_RESPONSE, SUPPLIERS = 0x10000, 0x7FFE0000


def own_response(code, extra):
    """The bits of an offcore mask that its umask stands for. Umasks that are defined by others have inexact codes."""
    if code & 0xFFFF:
        return code & ~ANY_RESPONSE
    return code | extra & SUPPLIERS if code & SUPPLIERS else code


class Libpfm:
    def __init__(self, path):
        os.environ["LIBPFM_ENCODE_INACTIVE"] = "1"
        self.library = ctypes.CDLL(path)
        self.library.pfm_initialize()
        infos = (self.ask("pmu_info", index) for index in range(2000))
        self.first = {info.name.decode(): info.first_event for info in infos if info}

    def ask(self, what, *arguments):
        info = INFO[what](size=ctypes.sizeof(INFO[what]))
        return None if getattr(self.library, f"pfm_get_{what}")(*arguments, ctypes.byref(info)) else info

    def encode(self, spelling):
        codes, count = (ctypes.c_uint64 * 8)(), ctypes.c_int(8)
        failed = self.library.pfm_get_event_encoding(spelling.encode(), USER_AND_KERNEL, None, None,
                                                     ctypes.byref(ctypes.pointer(codes)), ctypes.byref(count))
        return None if failed else list(codes)

    def umasks(self, index, info):
        attributes = (self.ask("event_attr_info", index, i, 0) for i in range(info.nattrs))
        return [(each.name.decode(), each.code) for each in attributes if each.type == PFM_ATTR_UMASK]

    def names(self, pmu):
        index = self.first.get(pmu, -1)
        while index >= 0:
            info = self.ask("event_info", index, 0)
            event = info.name.decode()
            for umask, own in [("", None), *self.umasks(index, info)]:
                spelling = f"{pmu}::{event}" + (f":{umask}" if umask else "")
                if codes := self.encode(spelling):
                    yield self.name(pmu, event, umask, spelling, codes, own)
            index = self.library.pfm_get_event_next(index)

    @staticmethod
    def name(pmu, event, umask, spelling, codes, own):
        if pmu.startswith("skx_unc_upi"):  # its "filter" is the control's upper half, of which the umask skips bit 12
            upper = codes[0] >> 32 | codes[1]
            codes = [codes[0] & 0xFFFFFFFF | (upper & 0xFFF | upper >> 13 << 12) << 32, 0]
        control, extra = codes[0], codes[1]
        terms, implied = {"event": control & 0xFF, "umask": control >> 8 & 0xFF}, {}
        if pmu.startswith("amd"):
            terms.update(flag_terms(control, "cmask"), event=control & 0xFF | control >> 24 & 0xF00)
        elif "_unc_" in pmu:
            terms.update(flag_terms(control, "thresh"), event=control & 0xFF | control >> 13 & 0x100)
            terms["umask"] |= control >> 32 << 8
        else:
            terms.update(flag_terms(control, "cmask"), any=control >> 21 & 1)
            terms[second_register(terms["event"])] = extra
            if own and "offcore_rsp" in terms:
                implied["offcore_rsp"] = extra & ~own_response(own, extra)
        return Name(event, umask, spelling, nonzero(terms), nonzero(implied), "_unc_" not in pmu or not any(codes[1:]))


def likwid_terms(generation, counter, code, values, options):
    """The fields that LIKWID sets, and whether those are all."""
    umask, flags, more = values[:3] if len(values) > 2 else (values[0], 0, 0)  # LIKWID's build drops a lone second value
    terms = {"event": code, "umask": umask, "edge": options.pop("EDGE", 0), "inv": options.pop("INVERT", 0),
             "any": options.pop("ANYTHREAD", 0), "in_tx": options.pop("IN_TRANS", 0),
             "cmask" if counter in ("PMC", "UPMC") else "thresh": options.pop("THRESHOLD", 0)}
    if counter == "UMC":
        terms["rdwrmask"] = options.pop("MASK0", 0)
    if counter in ("CBOX", "QBOX", "UPI") and generation.startswith(("icelake-", "sapphire", "emerald", "granite", "sierra")):
        terms["umask"] |= options.pop("MATCH0", 0) << 8
    if counter != "PMC" or generation.startswith(("fam", "zen")):
        if flags == 1 and counter in ("SBOX", "QBOX", "WBOX") and generation.endswith("-ep"):
            terms["event"], flags = code | 0x100, 0
        return nonzero(terms), not (flags or more or options)
    if code in (0xB7, 0xBB) or (flags, more) == (0xFF, 0xFF):
        terms["offcore_rsp"] = options.pop("MATCH0", 0) | options.pop("MATCH1", 0) << 16
        if 0xFF not in (flags, more) and (flags or more):
            terms["offcore_rsp"] = 1 << flags | 1 << more
    elif flags:
        control = (more << 8 | flags) << 16
        terms.update(nonzero(dict(flag_terms(control, "cmask"), any=control >> 21 & 1)))
    elif more and code in (0xC6, 0xCD):
        terms[second_register(code)] = more
    return nonzero(terms), not options


def likwid_names(path, generation):
    """Pairs of a counter's kind and a name, from one of LIKWID's perfmon_*_events.txt."""
    lines = [line.partition("#")[0].split() for line in path.read_text(errors="replace").splitlines()]
    defaults = {}  # LIKWID's build applies only those that stand before their umask
    event = code = counter = None
    for key, *rest in filter(None, lines):
        if key.startswith("DEFAULT_OPTIONS_"):
            defaults[key.removeprefix("DEFAULT_OPTIONS_")] = "".join(rest)
        elif key.startswith("EVENT_") and len(rest) > 1:
            event, code = key.removeprefix("EVENT_"), int(rest[0], 16)
            counter = None if "FIX" in rest[1] else re.match("[A-Z]*", rest[1])[0]
        elif counter in COUNTERS and re.fullmatch("UMASK_[A-Z0-9_]+( 0x[0-9A-Fa-f]+)+", " ".join([key, *rest])):
            name = key.removeprefix("UMASK_")
            options = {option: int(value, 16) for option, value in
                       re.findall(r"EVENT_OPTION_(\w+)=((?:0x)?[0-9A-Fa-f]+)", defaults.get(name, ""))}
            terms, whole = likwid_terms(generation, counter, code, [int(value, 16) for value in rest], options)
            stem = event if (name + "_").startswith(event + "_") else name
            yield counter, Name(stem, name[len(stem) + 1:], name, terms, {}, whole)


def msrstat(*arguments):
    output = subprocess.run(["build/msrstat", *arguments, "--format", "csv"], capture_output=True, text=True, check=False)
    return list(csv.DictReader(io.StringIO(output.stdout)))


def explain(generation, spellings):
    rows = msrstat("explain", "--force", "--model", generation, *spellings)
    return {row["name"]: row for row in rows if row["config"]}


def our_terms(row):
    terms = {field: int(value, 16) for field, value in re.findall(r"(\w+)=(\w+)", row["fields"])}
    terms["umask"] = terms.get("umask", 0) | terms.get("occ_sel", 0) << 6
    return nonzero({field: terms.get(field) for field in COMPARED})


def pmu_of(generation, spelling):
    row = explain(generation, [spelling]).get(spelling)
    return row and re.sub(r"_\d+$", "", row["pmu"])


def likwid_versions(folders, generation, tables):
    """For each PMU, the names in each version."""
    found = collections.defaultdict(lambda: collections.defaultdict(list))
    places = {}
    for kind, counters in COUNTERS.items():
        for counter in counters.split():
            if kind not in places and (pmu := pmu_of(generation, f"GENERIC_EVENT:{counter}:CONFIG=0x76")):
                places[kind] = pmu, counter
    for folder in folders:
        for path in (folder / f"src/includes/perfmon_{table}_events.txt" for table in tables.split(",")):
            for kind, name in likwid_names(path, generation) if path.exists() else []:
                if kind in places:
                    found[places[kind][0]][path].append(name._replace(spelling=f"{name.spelling}:{places[kind][1]}"))
    return found


def libpfm_versions(libraries, generation, cores, uncore):
    found = collections.defaultdict(dict)
    for theirs in [*reversed(cores.split(",")), *(uncore + box for box in LIBPFM_UNCORE)]:
        if any(theirs in library.first for library in libraries) and (ours := pmu_of(generation, f"{theirs}::r76")):
            for library in libraries:
                if names := list(library.names(theirs)):
                    found[ours][library, theirs] = names
    return found


def terms_text(terms):
    return ",".join(f"{field}={value:#x}" if value > 9 else f"{field}={value}" for field, value in terms.items())


def umask_text(name):
    rest = terms_text({field: value for field, value in name.terms.items() if field not in ("event", "umask")})
    implied = terms_text(name.implied)
    return f"{name.umask}={name.terms.get('umask', 0):x}" + (f",{rest}" if rest else "") + (f"/{implied}" if implied else "")


def differs(row, name):
    """Where the tool programs more than the name's terms, only its codes are compared."""
    ours = our_terms(row)
    if not row["fields"]:  # a fixed counter, for which the core's events and an uncore's event 0 stand
        return row["pmu"].startswith("uncore_") and name.terms.get("event", 0) not in (0, 0xFF)
    if name.whole:
        return ours != name.terms
    return any((ours.get(field, 0) ^ name.terms.get(field, 0)) & 0xFF for field in ("event", "umask"))


def departures(generation, pmu, versions):
    """Triples of event, code and umask. The last version that has a name says what it means."""
    histories = collections.defaultdict(list)
    for name in (name for version in versions for name in version):
        histories[fold(f"{name.event}.{name.umask}")].append(name)
    rows = explain(generation, [history[-1].spelling for history in histories.values()])
    for history in histories.values():
        name = history[-1]
        row = rows.get(name.spelling)
        by_rule = row and "tool-name" not in row["notes"].split()
        wanted = not by_rule or differs(row, name)
        if wanted and name.whole and (pmu.startswith(("uncore_", "amd_umc")) or name.terms.get("event")):
            yield name.event, f"{name.terms.get('event', 0):x}", umask_text(name)
            disputed = any(each.terms != name.terms for each in history)
        else:
            disputed = by_rule and any(differs(row, each) for each in history)
        if disputed:
            yield name.event, "", f"{name.umask}=?"


def lacks(vendor_names, versions):
    """The vendor's names that some version lacks."""
    known = [{fold(f"{name.event}.{name.umask}").rstrip(".") for name in version} for version in versions]
    events = collections.defaultdict(dict)
    for name in vendor_names:
        forms = {fold(name), re.sub(r"^unc\.((m|c|cha|h|q|upi|p|u)\.)?|^umc\.", "", fold(name))}
        event, _, umask = name.partition(".")
        events[event][umask] = bool(known) and all(forms & version for version in known)
    if sum(any(umasks.values()) for umasks in events.values()) < min(10, len(events) / 5):
        yield "*", "", "*=-"
        return
    for event, umasks in events.items():
        missing = [umask for umask, present in umasks.items() if not present]
        # A few names more cost less than a long list of those that are missing.
        for umask in ["*"] if missing and len(missing) * 4 >= len(umasks) * 3 else missing:
            yield event, "", f"{umask}=-"


def read_others(remade):
    """The present table as write() takes it, without the generations in `remade`."""
    entries = collections.defaultdict(list)
    for line in OUTPUT.read_text().splitlines():
        if not line.startswith("#"):
            event, tool, generations, pmu, code, umasks = line.split("\t")
            for umask, generation in itertools.product(umasks.split(), generations.split()):
                if generation not in remade:
                    entries[event, tool, pmu, code, umask].append(generation)
    return entries


def write(entries):
    """`entries` maps (event, tool, pmu, code, umask) to generations; umasks with the same ones share a line."""
    lines = collections.defaultdict(list)
    for (event, tool, pmu, code, umask), generations in entries.items():
        lines[event, tool, " ".join(dict.fromkeys(generations)), pmu, code].append(umask)
    with OUTPUT.open("w") as out:
        out.write("# Generated by arch/events/import/tool_names.py: do not edit. Columns: tool_names.h.\n"
                  "# Names and codes from libpfm4 and LIKWID.\n")
        for key in sorted(lines, key=lambda key: (fold(key[0]), key)):
            out.write("\t".join([*key, " ".join(lines[key])]) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--libpfm", nargs="+", required=True, help="shared libraries, the oldest first")
    parser.add_argument("--likwid", nargs="+", required=True, type=pathlib.Path, help="source trees, the oldest first")
    parser.add_argument("--only", nargs="+", choices=[line[0] for line in GENERATIONS], metavar="GENERATION",
                        help="remake these, and keep the lines of the others")
    options = parser.parse_args()
    libraries = [Libpfm(path) for path in options.libpfm]
    entries = read_others(options.only) if options.only else collections.defaultdict(list)
    for generation, tables, cores, uncore in GENERATIONS:
        if options.only and generation not in options.only:
            continue
        vendor_names = collections.defaultdict(list)
        for row in msrstat("list", "events", "--model", generation):
            if row["pmu"] not in ("msr", "power", "power_core"):
                vendor_names[row["pmu"]].append(row["name"])
        for tool, found in (("libpfm4", libpfm_versions(libraries, generation, cores, uncore)),
                            ("LIKWID", likwid_versions(options.likwid, generation, tables))):
            for pmu, names in vendor_names.items():
                versions = list(found[pmu].values())
                for event, code, umask in [*(departures(generation, pmu, versions) if versions else []),
                                           *lacks(names, versions)]:
                    entries[event, tool, pmu, code, umask].append(generation)
    write(entries)


if __name__ == "__main__":
    main()
