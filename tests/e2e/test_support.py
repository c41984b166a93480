"""docs/support.md and docs/evidence.md say what the code has, and claim only evidence that exists."""

import csv
import re

from tests.e2e import dumps, harness
from tests.guest.pmu import units
from tests.peers import test_clients

# For each PMU: its column, what to count there, and how to make that happen on the model.
PMUS = {
    "cpu": ("core", "event=0xc2", "cpu:0 0xc2"),
    "cpu_core": ("core", "event=0xc2", "cpu:0 0xc2"),
    "cpu_atom": ("small core", "event=0xc2", "cpu:{small} 0xc2"),
    "cpu_lowpower": ("low-power core", "event=0xc2", "cpu:{lowpower} 0xc2"),
    "msr": ("clocks", "tsc", None),
    "power": ("energy", "energy-pkg", "cpu:0 joules={package_energy}"),
    "power_core": ("core energy", "energy-core", "cpu:0 joules=0xc001029a"),
    "amd_nb": ("northbridge", "event=0xe0", "nb:0 0xe0"),
    "amd_l3": ("L3", "event=0x42", "l3:0 0x42"),
    "amd_df": ("Data Fabric", "event=0x42", "df:0 0x42"),
    "amd_umc": ("UMC", "event=0x42", "umc:0.0 0x42"),
    "uncore": ("uncore", "event=0x42", "uncore:0 0x42"),
    **{f"uncore_{box}": (column, "event=0x42", f"{box}:0.0 0x42") for box, column in [
        ("cbox", "CBo, CHA"), ("cha", "CBo, CHA"), ("imc", "IMC"), ("ha", "HA"), ("qpi", "QPI, UPI"),
        ("upi", "QPI, UPI"), ("pcu", "PCU"), ("ubox", "UBox"), ("m2m", "M2M, B2CMI"), ("b2cmi", "M2M, B2CMI"),
        ("iio", "IIO"), ("cxlcm", "CXL"), ("cxldp", "CXL"), ("hbm", "HBM")]},
    "uncore_imc_free_running": ("IMC", "data_read", "totals:0.0 1"),
}
COLUMNS = {column for column, _, _ in PMUS.values()}
HEALTH_UNITS = ("thermal", "cstate_core", "cstate_pkg", "throttle", "frequency")


def trials_of(units):
    """A client's uncore_imc is another unit than a server's."""
    trials = {pmu: PMUS[pmu] for pmu in units}
    if "uncore_imc" in units and "uncore_pcu" not in units:
        programmable = "uncore_imc_free_running" in units
        trials["uncore_imc"] = ("IMC", "event=0x42", "mc:0.0 0x42") if programmable else ("IMC", "data_reads", "totals:0.0 1")
    return trials


def documented_rows(page="evidence.md", first_column="generation"):
    """The rows of each table with that first column, as dictionaries."""
    for table in re.findall(rf"^\| {first_column} \|.*?\n\n", (harness.ROOT / "docs" / page).read_text(), re.M | re.S):
        header, _, *rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.strip().splitlines()]
        yield from (dict(zip(header, row)) for row in rows)


def documented_cells():
    return {(row["generation"], column): layers.split() for row in documented_rows()
            for column, layers in row.items() if column in COLUMNS and layers}


def claimed(layer):
    return {cell for cell, layers in documented_cells().items() if layer in layers}


def column_of(event):
    return PMUS[re.sub(r"_\d+$", "", event.split("/")[0]) if "/" in event else "cpu"][0]


class Products(harness.TestCase):
    # A group that a row does not name where it names one that the group needs.
    NEEDS = {"roofline": {"mem", "flops"}, "membound": {"mem", "latency"}, "latency_local": {"latency"},
             "latency_remote": {"latency", "latency_local"}}

    def setUp(self):
        self.lacking = {model: set(row["lacks"].replace("`", "").split()) for row in documented_rows("support.md", "product")
                        for model in row["--model"].replace("`", "").split()}

    def test_every_known_generation_has_a_product(self):
        models = harness.msrstat("list", "models", "--format", "json", status=0).json()
        self.assertEqual({model["generation"] for model in models if model["name"] in self.lacking},
                         {model["generation"] for model in models if "unknown" not in model["generation"]})

    def test_a_product_lacks_exactly_the_groups_that_its_row_names(self):
        for model, named in self.lacking.items():
            groups = harness.msrstat("list", "groups", "--model", model, "--format", "csv", status=0).csv()
            lacked = {re.sub("_[ds]p$", "", group["name"]) for group in groups if group["available"] == "no"}
            with self.subTest(model):
                self.assertEqual(lacked, named | {group for group, needs in self.NEEDS.items() if needs & named})


class SupportTable(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        models = harness.msrstat("list", "models", "--format", "json", status=0).json()
        cls.generations = [model for model in models if model["name"] == model["generation"]]
        # The units of the group health have a page in place of columns.
        cls.with_temperature = [generation for generation in cls.generations if "thermal" in generation["units"]]
        for generation in cls.generations:
            generation["units"] = " ".join(unit for unit in generation["units"].split() if unit not in HEALTH_UNITS)

    def test_known_amd_generations_and_those_of_intel_with_energy_have_a_temperature(self):
        self.assertEqual(self.with_temperature, [each for each in self.generations
                                                 if ("power" in each["units"] if "Intel" in each["identity"]
                                                     else "unknown" not in each["name"])])

    def generation_of(self, model):
        heading = harness.msrstat("plan", "--model", model, "-C", "0", "-e", "msr/tsc/", status=0).stdout
        return next(generation["name"] for generation in self.generations
                    if f"{generation['title']}, a nominal machine" in heading)

    def test_it_has_a_cell_for_each_unit_of_each_generation_and_no_other(self):
        self.assertEqual(set(documented_cells()), {(generation["name"], PMUS[pmu][0]) for generation in self.generations
                                                   for pmu in generation["units"].split()})

    def test_it_names_exactly_the_intel_models_that_are_known(self):
        named = {model: row["generation"] for row in documented_rows()
                 for model in row.get("models", "").split() if model != "others"}
        candidates = ["55-4", "55-5", *(f"{model:02X}" for model in range(256) if model != 0x55)]
        found = {model: self.generation_of(f"GenuineIntel-6-{model}") for model in candidates}
        found.update({f"{family:X}:{model:02X}": self.generation_of(f"GenuineIntel-{family}-{model:X}")
                      for family in (0x12, 0x13) for model in range(8)})
        self.assertEqual(named, {model: name for model, name in found.items() if name != "intel-unknown"})

    def test_layer_1_is_claimed_where_vectors_or_libpfm4_check_the_unit(self):
        checked = {(row["cpu"], column_of(row["perf_string"]))
                   for path in (harness.ROOT / "tests/unit/data/vectors").glob("*.tsv")
                   for row in csv.DictReader(path.read_text().splitlines(), delimiter="\t")}
        sweep = re.search(r"pairings\[\] = \{(.*?)\};", (harness.ROOT / "tests/peers/libpfm_test.c").read_text(), re.S)
        checked |= {(model, "core") for model in re.findall(r'\{ "([^"]+)"', sweep[1])}
        self.assertEqual(claimed("1"), {(self.generation_of(model), column) for model, column in checked})

    def columns_that_count(self, generation):
        """Those that give what was injected."""
        machine = self.machine(generation["name"] + ":clock=manual" + ",part=hbm" * ("hbm" in generation["units"]))
        package_energy = "0x611" if generation["identity"].startswith("GenuineIntel") else "0xc001029b"
        events = {f"{pmu}/{trial[1]}/": trial for pmu, trial in trials_of(generation["units"].split()).items()}
        first = {row["type"]: row["cpu"] for row in reversed(machine.msrstat("list", "cpus", "--format", "csv").csv())}
        traffic = [f"inject {what.format(package_energy=package_energy, **first)} 100"
                   for *_, what in events.values() if what]
        first_tick = machine.peek("cpu:0", 0x10)
        counts = machine.count("-C", ",".join(first.values()), "-A", "-e", ",".join(events),
                               workload=[*traffic, "advance 1ms"])
        ticks = machine.peek("cpu:0", 0x10) - first_tick
        return [column for event, (column, _, what) in events.items()
                if float(counts.rows(event)[0]["value"] or "nan") == (100 if what else ticks) > 0]

    def test_layer_2_is_claimed_where_the_unit_counts_exactly_on_the_model(self):
        self.assertEqual(claimed("2"), {(generation["name"], column) for generation in self.generations
                                        for column in self.columns_that_count(generation)})

    def test_layer_3_is_claimed_where_other_clients_count_the_same(self):
        self.assertEqual(claimed("3"), {(self.generation_of(case.description.split(":")[0]), column_of(event.perf))
                                        for case in test_clients.Agreement.__subclasses__() for event in case.events})

    def columns_found_by_recorded_facts(self, row):
        """Not those that only the generation's model, standing in for what the dump lacks, has given it."""
        text = (dumps.FOLDER / row["file"]).read_text()
        found = self.machine(f"{dumps.FOLDER / row['file']}:clock=manual").msrstat("doctor", "--dump").json()
        for pmu in found["pmus"]:
            name, instances = pmu["name"], pmu["instances"]
            if name.startswith("uncore"):
                recorded = "\npci " in text and any("device" in instance for instance in instances)
            else:
                recorded = not name.startswith("power") or row["energy_domains"]
            if instances and recorded and name not in HEALTH_UNITS:
                yield PMUS[name][0]

    def test_layer_4_is_claimed_where_the_unit_is_found_on_a_real_machines_dump(self):
        known = {generation["name"] for generation in self.generations}
        self.assertEqual(claimed("4"), {(row["generation"], column) for row in dumps.INDEX
                                        if row["generation"] in known
                                        for column in self.columns_found_by_recorded_facts(row)})

    def test_layer_5_is_claimed_where_linux_counts_the_same(self):
        self.assertEqual(claimed("5"), {(self.generation_of(model), column_of(f"{pmu}/"))
                                        for model, pmus in units.PMUS.items() for pmu in pmus.split()})

    def test_no_other_layer_is_claimed_for_a_unit(self):
        self.assertLessEqual({layer for layers in documented_cells().values() for layer in layers}, set("12345"))
