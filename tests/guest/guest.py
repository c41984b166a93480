"""Runs shell steps as root in a throw-away Linux guest that has the real msr and cpuid drivers.

    steps = guest.boot({"load": "load_drivers", "doctor": "msrstat doctor"}, smp="4,sockets=2")
    steps["doctor"].expect(1).stdout

QEMU emulates in software, with no network and no disk, so it takes neither root nor KVM. Nothing counts in such a
guest; on_model.py gives it a PMU.
"""

import collections
import io
import os
import pathlib
import re
import shutil
import tarfile
import tempfile

from tests.e2e import harness
from tests.guest import kernel

GENOA = "EPYC,family=25,model=17"
SANDY_BRIDGE_EP = "SandyBridge,model=45"
TIMEOUT = 900  # seconds; only a hang reaches it
MEBIBYTES = 512

# What makes a guest differ from the plain one: its kernel, more arguments for that and for QEMU, and open descriptors.
Variant = collections.namedtuple("Variant", "image arguments options descriptors", defaults=(None, (), (), ()))

# The first serial port is the kernel's console, and the second carries the results.
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir -m 1777 /dev/shm
mount -t tracefs tracefs /sys/kernel/tracing
mount -t securityfs securityfs /sys/kernel/security
cd /tmp
for step in $(ls /steps); do
    sh /steps/$step </dev/null >/results/$step.out 2>/results/$step.err
    echo $? >/results/$step.status
done
exec 3>/dev/ttyS1
stty raw -echo <&3
tar -cz -C /results . >&3
exec 3>&-
poweroff -f
"""

# Every step has these.
FUNCTIONS = """load_drivers() { insmod /lib/msr.ko && insmod /lib/cpuid.ko; }
as_user() { su user -c "$*"; }
"""


def is_static(program):
    return harness.run(["ldd", program]).returncode != 0


def add_program(root, program):
    shutil.copy(program, root / "bin")
    for library in re.findall(r"\s/(\S+)", harness.run(["ldd", program]).stdout):
        (root / library).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(f"/{library}", root / library)


def lay_out(root, steps, programs, files):
    for name in ("bin", "dev", "etc", "lib", "proc", "results", "run", "steps", "sys", "tmp"):
        (root / name).mkdir(parents=True)
    for program in (shutil.which("busybox"), *programs):
        add_program(root, program)
    for module in kernel.files().glob("*.ko"):
        shutil.copy(module, root / "lib")
    for number, script in enumerate(steps.values()):
        (root / "steps" / f"{number:03}").write_text(FUNCTIONS + script + "\n")
    for name, text in files.items():
        (root / "tmp" / name).write_text(text)
    (root / "etc/passwd").write_text("root:x:0:0::/:/bin/sh\nuser:x:1000:1000::/tmp:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\nuser:x:1000:\n")
    (root / "init").write_text(INIT)


def pack(root, image):
    harness.run(["sh", "-ec", 'chmod -R go=rX,u+rx .; chmod 755 init; chmod 1777 tmp; '
                 'find . | busybox cpio -o -H newc -R 0:0 >"$0"', image], cwd=root, status=0)


def read_results(data, steps):
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        def text(number, ending):
            return archive.extractfile(f"./{number:03}.{ending}").read().decode(**harness.TEXT)

        return {name: harness.Result(script, int(text(number, "status")), text(number, "out"), text(number, "err"))
                for number, (name, script) in enumerate(steps.items())}


def boot(steps, cpu=GENOA, smp="1", devices=(), programs=(harness.MSRSTAT,), files=None, parallel=False,
         variant=Variant(), timeout=TIMEOUT):
    """Runs `steps`, a dictionary of busybox sh scripts, in order in /tmp, and returns a harness.Result for each.

    `programs` go in /bin, with their libraries; `files` gives the text of files in /tmp. `parallel` gives each of the
    guest's CPUs a thread of the host's.
    """
    harness.need("qemu-system-x86_64", "busybox")
    harness.require(is_static(shutil.which("busybox")), "needs busybox-static")
    harness.require(os.uname().machine == "x86_64", "needs programs built for x86")
    with tempfile.TemporaryDirectory(prefix="msrstat-guest.") as scratch:
        folder = pathlib.Path(scratch)
        lay_out(folder / "root", steps, programs, files or {})
        pack(folder / "root", folder / "initrd")
        harness.run(["qemu-system-x86_64", "-accel", "tcg,thread=" + ("multi" if parallel else "single"), "-nodefaults",
                     "-nic", "none", "-display", "none", "-no-reboot", "-M", "q35", "-cpu", cpu, "-smp", smp,
                     "-m", MEBIBYTES, *(word for device in devices for word in ("-device", device)), *variant.options,
                     "-kernel", variant.image or kernel.files() / "vmlinux", "-initrd", "initrd", "-append",
                     " ".join(["console=ttyS0 quiet panic=-1 cryptomgr.notests mitigations=off no_timer_check",
                               *variant.arguments]),
                     "-serial", "file:console", "-serial", "file:results"],
                    cwd=folder, timeout=timeout, status=0, pass_fds=variant.descriptors)
        results = (folder / "results").read_bytes()
        if not results:
            raise AssertionError("the guest stopped early:\n" + (folder / "console").read_text(**harness.TEXT)[-4000:])
        return read_results(results, steps)
