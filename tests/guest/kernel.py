"""The guest's kernel: Debian's package, unpacked once into the user's cache folder and never installed.

It is Linux 6.12 on Debian 12 and 13. GUEST_KERNEL names another package.
"""

import collections
import fcntl
import lzma
import os
import pathlib
import struct
import subprocess
import tarfile
import tempfile

from tests.e2e import harness

OS_RELEASE = pathlib.Path("/etc/os-release")
IS_DEBIAN_12 = OS_RELEASE.exists() and "VERSION_CODENAME=bookworm" in OS_RELEASE.read_text()
PACKAGE = os.environ.get("GUEST_KERNEL", "linux-image-6.12-amd64" if IS_DEBIAN_12 else "linux-image-amd64")
CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache") / "msrstat-guest"
MODULES = ("msr.ko", "cpuid.ko", "rapl.ko", "intel-uncore.ko")
DOWNLOAD_TIMEOUT = 900  # seconds

KERNEL_MAP = 0xFFFFFFFF80000000  # the virtual address of physical address 0
PAGE = 4096
PADDING = b"\xcc" * 16 * PAGE
# The tables of functions that get hooks, with at least their sizes.
TABLES = {"pv_ops": 512, "pci_direct_conf1": 16, "pci_mmcfg": 16}
# What bridge/hooks.c calls by another name. Xen's page is idle in any other guest.
ALIASES = {"mailbox": "xen_dummy_shared_info", "send_interrupt": "__default_send_IPI_dest_field",
           "user_read_msr": "__rdmsr_safe_on_cpu", "user_write_msr": "__wrmsr_safe_on_cpu"}

Segment = collections.namedtuple("Segment", "type flags offset address physical size")


def cached(name, make, package=PACKAGE):
    """A file or folder of the cache. If it is not there yet, make(path) creates it, once for all who wait."""
    folder = CACHE / f"{package}.unpacked"
    harness.require(harness.run(["mkdir", "-p", folder]).returncode == 0, f"needs to write in {CACHE}")
    with open(folder / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / name).exists():
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                make(pathlib.Path(scratch) / name)
                (pathlib.Path(scratch) / name).rename(folder / name)
    return folder / name


def download(folder, package=PACKAGE):
    """With package lists of its own: the machine's may be missing, or name a kernel that has been withdrawn."""
    harness.need("apt-get", "dpkg-deb")
    (folder / "lists/partial").mkdir(parents=True)
    private = ["-o", f"Dir::State::Lists={folder}/lists", "-o", f"Dir::Cache={folder}"]
    updated = harness.run(["apt-get", *private, "-qq", "update"], timeout=DOWNLOAD_TIMEOUT)
    words = harness.run(["apt-cache", *private, "depends", package]).stdout.split()
    images = [name for word, name in zip(words, words[1:]) if word == "Depends:" and name.startswith("linux-image-")]
    fetched = harness.run(["apt-get", *private, "-qq", "download", images[0] if images else package], cwd=folder,
                          timeout=DOWNLOAD_TIMEOUT)
    harness.require(fetched.returncode == 0, f"needs Debian's {package}: {updated.stderr}{fetched.stderr}")
    return next(folder.glob("*.deb"))


def decompress(image, path):
    """QEMU boots the ELF file inside a bzImage faster than that, and always at the same addresses."""
    harness.need("zstd")
    offset, length = struct.unpack_from("<II", image, 0x248)
    start = (image[0x1F1] + 1) * 512 + offset
    subprocess.run(["zstd", "-qd", "-o", path], input=image[start:start + length - 4], check=True)


def unpack(folder):
    package = download(folder.parent)
    folder.mkdir()
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE) as contents:
        with tarfile.open(fileobj=contents.stdout, mode="r|") as archive:
            for member in archive:
                name = pathlib.PurePath(member.name).name
                if member.isfile() and name.startswith("vmlinuz-"):
                    decompress(archive.extractfile(member).read(), folder / "vmlinux")
                elif name.removesuffix(".xz") in MODULES:
                    (folder / name.removesuffix(".xz")).write_bytes(lzma.decompress(archive.extractfile(member).read()))
    missing = {"vmlinux", *MODULES} - {path.name for path in folder.iterdir()}
    harness.require(not missing, f"{package.name} lacks {missing}")


def files():
    """The folder that holds vmlinux and the modules."""
    return cached("files", unpack)


def parse_symbols(listing):
    """From /proc/kallsyms or nm."""
    return {words[2]: int(words[0], 16) for words in map(str.split, listing.splitlines()) if len(words) == 3}


def segments(image):
    start, = struct.unpack_from("<Q", image, 0x20)
    size, count = struct.unpack_from("<HH", image, 0x36)
    return [Segment(*struct.unpack_from("<IIQQQQ", image, start + size * number)) for number in range(count)]


def link_hooks(symbols, address, folder):
    """Returns their code, to run at that address, and their symbols."""
    hooks = harness.BUILD / "guest/hooks.o"
    wanted = harness.run(["nm", "--undefined-only", "--format=just-symbols", hooks], status=0).stdout.split()
    (folder / "hooks.ld").write_text("".join(f"{name} = {symbols[ALIASES.get(name, name)]:#x};\n" for name in wanted) +
                                     f"SECTIONS {{ .text {address:#x} : {{ *(.text* .rodata*) }} }}\n")
    harness.run(["sh", "-ec", 'ld -T hooks.ld -o hooks "$0"; objcopy -O binary -j .text hooks hooks.bin', hooks],
                cwd=folder, status=0)
    return (folder / "hooks.bin").read_bytes(), parse_symbols(harness.run(["nm", folder / "hooks"], status=0).stdout)


def write_hooked(symbols, path):
    """A copy of the kernel with bridge/hooks.c in it. Returns the physical address of its mailbox."""
    harness.need("ld", "nm", "objcopy")
    image = bytearray((files() / "vmlinux").read_bytes())
    text, *_ = loaded = segments(image)
    start = (image.index(PADDING, text.offset) // PAGE + 1) * PAGE
    code, own = link_hooks(symbols, text.address + start - text.offset, path.parent)
    image[start:start + len(code)] = code
    hooks = {symbols[name.removeprefix("hook_")]: own[name] for name in own if name.startswith("hook_")}
    for table, size in TABLES.items():
        first = next(each.offset + symbols[table] - each.address for each in loaded
                     if 0 <= symbols[table] - each.address < each.size)
        for offset in range(first, first + size, 8):
            function, = struct.unpack_from("<Q", image, offset)
            struct.pack_into("<Q", image, offset, hooks.pop(function, function))
    if hooks:
        raise AssertionError(f"no table of {PACKAGE} points to {[name for name in symbols if symbols[name] in hooks]}")
    path.write_bytes(image)
    return own["mailbox"] - KERNEL_MAP
