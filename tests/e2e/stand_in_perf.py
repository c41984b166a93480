"""`perf stat --control` for a simulated Genoa. Like Linux, it takes the lowest counter that its own events leave free.

It appends its arguments to the file `arguments`. These variables make it misbehave:

    PERF_BEFORE_ACK       simctl's commands for the work that it does after enabling its counters
    PERF_EXTRA_BITS       bits that it adds to each core control
    PERF_COUNTS_NOTHING   if set, it leaves its counters disabled
    PERF_PERCENT          the share of the truth that it prints
    PERF_DIES_AT          the number of the process, from 1, that ends when it is told to enable
"""

import os
import pathlib
import re
import signal
import subprocess
import sys

ENABLE, INTERRUPT, USER, KERNEL = 1 << 22, 1 << 20, 1 << 16, 1 << 17
CONTROLS = {"cpu": 0xC0010200, "amd_df": 0xC0010240}  # each counter follows its control
NAMES = {"a_branch_alias": "cpu/event=0xc2/", "a_fabric_alias": "amd_df/event=0x1f,umask=0x7fe/"}


def simctl(*commands):
    return subprocess.run([os.environ["SIMCTL"], *commands], check=True, capture_output=True, text=True).stdout.split()


def encode(text):
    """Its PMU and control. The layouts are those of Linux's format files."""
    if raw := re.fullmatch(r"r([0-9a-f]+)", text):
        return "cpu", int(raw[1], 16) & 0xFFF84FFFF | USER | KERNEL | INTERRUPT
    found = re.fullmatch(r"(cpu|amd_df)/(.*)/([uk]?)", NAMES.get(text, text))
    if not found:
        sys.exit(f"event syntax error: '{text}'\n\n Usage: perf stat [<options>] [<command>]")
    terms = {name: int(value, 0) for name, value in (term.split("=") for term in found[2].split(","))}
    event, umask = terms["event"], terms.get("umask", 0)
    control = event & 0xFF | event >> 8 << 32 | (umask & 0xFF) << 8 | umask >> 8 << 24 | terms.get("cmask", 0) << 24
    if found[1] == "cpu":
        control |= {"u": USER, "k": KERNEL, "": USER | KERNEL}[found[3]] | INTERRUPT
        control |= int(os.environ.get("PERF_EXTRA_BITS", "0"), 0)
    return found[1], control


def values_of(option):
    return [value for word, value in zip(sys.argv, sys.argv[1:]) if word == option]


def place_events():
    """(text, cpu, control's address, control) for each event on each CPU, and so for a shared unit once a CPU."""
    ranges = [part.split("-") for part in values_of("-C")[0].split(",")]
    cpus = [cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)]
    placed, used = [], {}
    for text in values_of("-e"):
        pmu, control = encode(text)
        for cpu in cpus:
            unit = (pmu, cpu if pmu == "cpu" else 0)
            used[unit] = used.get(unit, -1) + 1
            placed.append((text, cpu, CONTROLS[pmu] + 2 * used[unit], control))
    return placed


def main():
    with open("arguments", "a") as arguments:
        print(*sys.argv[1:], file=arguments)
    number = len(pathlib.Path("arguments").read_text().splitlines())
    placed = place_events()
    control, ack = map(int, values_of("--control")[0].removeprefix("fd:").split(","))
    counts = ["<not counted>"] * len(placed)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    enabled, enable = False, 0 if os.environ.get("PERF_COUNTS_NOTHING") else ENABLE
    for command in os.fdopen(control, closefd=False):
        if command == "enable\n":
            if os.environ.get("PERF_DIES_AT") == str(number):
                sys.exit("out of luck")
            simctl(*(f"poke cpu:{cpu} {address + 1} 0 poke cpu:{cpu} {address} {value | enable}"
                     for _, cpu, address, value in placed), *os.environ.get("PERF_BEFORE_ACK", "").split())
        elif enabled:
            read = simctl(*(f"poke cpu:{cpu} {address} 0 peek cpu:{cpu} {address + 1} poke cpu:{cpu} {address + 1} 0"
                            for _, cpu, address, _ in placed))
            counts = [int(value, 16) * int(os.environ.get("PERF_PERCENT", "100")) // 100 for value in read]
        enabled = command == "enable\n"
        os.write(ack, b"ack\n\0")
    signal.sigwait([signal.SIGINT])
    with os.fdopen(int(values_of("--log-fd")[0]), "w") as log:
        for (text, cpu, _, _), count in zip(placed, counts):
            print(f"CPU{cpu};{count};;{text};1000;100.00;;", file=log)


if __name__ == "__main__":
    main()
