"""The machines on which Linux is booted, and the units that its drivers and msrstat both count there."""

import re

# For each PMU: an event, and how to make it happen on the model. A PMU of several boxes adds them up.
EVENTS = {
    "cpu": ("event=0xc2", "cpu:1 0xc2"),
    "amd_l3": ("event=0x42", "l3:0 0x42"),
    "amd_df": ("event=0x42", "df:0 0x42"),
    "amd_umc_3": ("event=0x42", "umc:0.3 0x42"),
    "uncore_cbox": ("event=0x42", "cbox:0.0 0x42"),
    "uncore_cha": ("event=0x42", "cha:0.0 0x42"),
    "uncore_imc_3": ("event=0x42", "imc:0.3 0x42"),
    "uncore_ha": ("event=0x42", "ha:0.0 0x42"),
    "uncore_qpi_1": ("event=0x42", "qpi:0.1 0x42"),
    "uncore_upi_0": ("event=0x42", "upi:0.0 0x42"),
    "uncore_upi_1": ("event=0x42", "upi:0.1 0x42"),
    "uncore_pcu": ("event=0x42", "pcu:0 0x42"),
    "uncore_ubox": ("event=0x42", "ubox:0 0x42"),
    "power": ("energy-pkg", "cpu:0 joules={package_energy}"),
}

ZEN = "cpu amd_l3 amd_df power"
XEON = "cpu uncore_cha uncore_imc_3 uncore_pcu"
PMUS = {
    "rome": ZEN,
    "milan": ZEN,
    "genoa": f"{ZEN} amd_umc_3",
    "turin": f"{ZEN} amd_umc_3",
    "sandybridge-ep": "cpu uncore_cbox uncore_imc_3 uncore_ha uncore_qpi_1 uncore_pcu uncore_ubox power",
    "skylake-sp": f"{XEON} uncore_upi_1 uncore_ubox power",
    "icelake-sp": f"{XEON} uncore_upi_1 uncore_ubox power",
    # Linux 6.12 has no driver for its UBox, and takes the first link's device for every link.
    "sapphirerapids": f"{XEON} uncore_upi_0 power",
    "graniterapids": f"{XEON} uncore_upi_1 uncore_ubox",  # Linux 6.12 has no driver for its energy
}


def programmable(model):
    """Without box numbers."""
    return {re.sub(r"_\d+$", "", pmu) for pmu in PMUS[model].split()} - {"power"}
