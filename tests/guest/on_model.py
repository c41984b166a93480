"""Linux booted on a simulated machine, with its own PMU drivers, the NMI watchdog, perf and the shipped msrstat.

    with on_model.Machine("genoa:cores=2,threads=1") as machine:
        steps = machine.boot({"both": "msrstat run -C 1 -e cycles -- perf stat simctl 'inject cpu:1 0x76 1000'"})
        steps["both"].expect(0).stderr
        machine.refusals()

It is a harness.Machine, which can be looked at afterwards as the guest left it. docs/guest.md says what is reached.
"""

import collections
import os
import shutil
import socket

from tests.e2e import harness
from tests.guest import guest, kernel

PROGRAMS = harness.BUILD / "guest"
# The last two refuse to load where the CPU has nothing for them.
LOAD = "insmod /lib/msr.ko allow_writes=on; insmod /lib/cpuid.ko; insmod /lib/rapl.ko; insmod /lib/intel-uncore.ko"

# `by` is "user" for an MSR that was reached through /dev/cpu, and otherwise "kernel".
Access = collections.namedtuple("Access", "by op where address value errno")
# `counter` is as "3" or "fixed1"; `seconds` has the value of each second register of its box that is not 0.
Running = collections.namedtuple("Running", "where counter control seconds")


def kernel_symbols():
    """Debian ships them only in a package of a gigabyte, so one boot asks the kernel itself."""
    def ask(path):
        path.write_text(guest.boot({"list": "cat /proc/kallsyms"}, programs=())["list"].expect(0).stdout)

    return kernel.parse_symbols(kernel.cached("symbols", ask).read_text())


def qemu_cpu(shape):
    """Linux drives no uncore under a hypervisor."""
    base = "EPYC,xlevel=0x80000022" if shape["amd"] else "Skylake-Server"
    return base + ",family={family},model={model},stepping={stepping},phys-bits=46,-hypervisor".format(**shape)


def shared_memory(name, size):
    """A descriptor, and QEMU's option for it."""
    descriptor = os.memfd_create(name)
    os.ftruncate(descriptor, size)
    return descriptor, ["-object", f"memory-backend-file,id={name},size={size},share=on,mem-path=/dev/fd/{descriptor}"]


def window_options(shape):
    """A memory module that Linux is told to ignore puts the window at the model's own addresses."""
    beyond = shape["window"] + shape["window_size"]
    return ["-m", f"slots=1,maxmem={beyond}B", "-device", f"pc-dimm,memdev=window,addr={shape['window']}"]


class Machine(harness.Machine):
    def boot(self, steps, programs=(), watchdog=True, **options):
        """As guest.boot. The drivers are loaded, and /bin has msrstat, perf, simctl and `programs`."""
        harness.need("perf")
        harness.require((PROGRAMS / "hooks.o").exists(), "needs 'make guest-programs' on an x86 machine")
        shape = self.run([PROGRAMS / "guest-bridge"], status=0).json()
        mailbox = kernel.write_hooked(kernel_symbols(), self.folder / "vmlinux")
        ram, ram_object = shared_memory("ram", guest.MEBIBYTES << 20)
        window, window_object = shared_memory("window", shape["window_size"])
        doorbell, ear = socket.socketpair()
        doorbell.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1)
        with ear, open(self.folder / "report", "w") as report:
            bridge = self.spawn([PROGRAMS / "guest-bridge", ram, mailbox, window], stdin=ear, stdout=report,
                                pass_fds=[ram, window])
        variant = guest.Variant(
            image=self.folder / "vmlinux", descriptors=[ram, window, doorbell.fileno()],
            arguments=[f"nmi_watchdog={watchdog:d}", f"pci=lastbus={shape['last_bus']}", "acpi_no_memhotplug"],
            options=[*ram_object, "-M", "memory-backend=ram", "-chardev", f"socket,id=bell,fd={doorbell.fileno()}",
                     "-device", "isa-debugcon,chardev=bell",
                     *(window_object + window_options(shape) if shape["window_size"] else [])])
        try:
            return guest.boot({"load": LOAD, **steps}, cpu=qemu_cpu(shape), variant=variant,
                              smp="sockets={sockets},cores={cores},threads={threads}".format(**shape),
                              programs=[harness.MSRSTAT, shutil.which("perf"), PROGRAMS / "simctl", *programs],
                              **options)
        finally:
            os.close(ram)
            os.close(window)
            doorbell.close()
            bridge.finish(0)

    def report(self, *kinds):
        with open(self.folder / "report") as lines:
            yield from (line.split() for line in lines if line.startswith(kinds))

    def accesses(self):
        return [Access(by, op, where, int(address, 16), int(value, 16), int(errno))
                for by, op, where, address, value, errno in self.report("kernel", "user")]

    def refusals(self):
        """The kernel's own accesses that the model refused, each once, as (op, address, value)."""
        return {(op, address, value) for by, op, _, address, value, errno in self.accesses()
                if errno and by == "kernel"}

    def snapshots(self):
        """For each of programs/each_event.c's numbers, the counters that were running."""
        found = collections.defaultdict(list)
        for _, number, where, counter, control, *seconds in self.report("running"):
            registers = dict([int(part, 16) for part in second.split("=")] for second in seconds)
            found[int(number)].append(Running(where, counter, int(control, 16), registers))
        return found
