"""The open compilers of GPUs that are not at hand. They build kernels, and run none.

scripts/targets.sh unpacks them into one folder: `mesa` has Mesa for arm64, `intel-SUITE` that suite's ocloc, and
`build-kernels` is built for arm64.
"""
import hashlib
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Optional


@dataclass
class Counts:
    """Of one kernel. What a compiler does not say is None."""
    spills: Optional[int] = None
    cycles: Optional[float] = None  # Of one pass through all its code, for one work-item.
    registers: Optional[int] = None
    simd_width: Optional[int] = None


class Gpu:
    def __init__(self, folder: Path, name: str, target: str) -> None:
        self.folder, self.name, self.target = folder, name, target

    def output_for(self, file: Path) -> str:
        raise NotImplementedError

    def counts_in(self, output: str) -> Optional[Counts]:
        raise NotImplementedError

    def compile(self, source: str) -> Optional[Counts]:
        """Of a source with one kernel. None if the compiler refuses it or dies. Any other output is kept."""
        kept = self.folder / "outputs" / hashlib.sha256((self.name + source).encode()).hexdigest()
        if kept.exists():
            return self.counts_in(kept.read_text())
        with tempfile.NamedTemporaryFile("w", suffix=".cl") as file:
            file.write(source)
            file.flush()
            output = self.output_for(Path(file.name))
        counts = self.counts_in(output)
        if counts is not None:
            kept.parent.mkdir(exist_ok=True)
            kept.write_text(output)
        return counts


def all_output(command: list[str], cwd: Optional[str] = None) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace",
                          cwd=cwd).stdout


class Mesa(Gpu):
    """Rusticl under qemu, on a kernel driver that does nothing."""

    def __init__(self, folder: Path, name: str, target: str, driver: str, **settings: str) -> None:
        super().__init__(folder, name, target)
        root = folder / "mesa"
        self.settings = {"LD_LIBRARY_PATH": f"{root}/usr/lib/aarch64-linux-gnu", "RUSTICL_ENABLE": driver,
                         "LD_PRELOAD": f"lib{driver}_noop_drm_shim.so", "BIFROST_MESA_DEBUG": "shaderdb",
                         "OCL_ICD_VENDORS": f"{root}/etc/OpenCL/vendors", **settings}

    def output_for(self, file: Path) -> str:
        settings = [word for name, value in self.settings.items() for word in ("-E", f"{name}={value}")]
        # Mesa counts nothing for a kernel that it finds in its cache, which it needs for its own library.
        file.write_text(re.sub(r"(__kernel\b[^{;]*?void\s+)", rf"\1k{os.urandom(4).hex()}_", file.read_text()))
        return all_output(["qemu-aarch64", "-cpu", "cortex-a72", "-L", str(self.folder / "mesa"), *settings,
                           str(self.folder / "build-kernels"), str(file)])

    def counts_in(self, output: str) -> Optional[Counts]:
        if "\nbuilt " not in output:
            return None
        # Rusticl may compile a kernel twice: for any launch, and then for the usual one, without offsets.
        lines = re.findall(r"shader: .*", output.partition("\nstart ")[2])
        if not lines:  # Only Panfrost counts, and it must.
            return None if self.settings["RUSTICL_ENABLE"] == "panfrost" else Counts()
        numbers = {name: float(number) for number, name in re.findall(r"([\d.]+) ([a-z]+)", lines[-1])}
        return Counts(int(re.findall(r"(\d+):\d+ spills", lines[-1])[0]), numbers["cycles"], int(numbers["registers"]))


class Ocloc(Gpu):
    def __init__(self, folder: Path, name: str, target: str, release: str, device: str) -> None:
        super().__init__(folder, name, target)
        self.root, self.device = folder / release, device

    def output_for(self, file: Path) -> str:
        libraries = self.root / "usr/lib/x86_64-linux-gnu"
        ocloc = [str(next(self.root.glob("**/x86_64-linux-gnu/ld-linux-x86-64.so.2"))), "--library-path",
                 f"{libraries}:{self.root}/lib/x86_64-linux-gnu", str(max(self.root.glob("usr/bin/ocloc*")))]
        with tempfile.TemporaryDirectory() as folder:
            output = all_output([*ocloc, "compile", "-device", self.device, "-file", str(file), "-output", "kernel",
                                 "-output_no_suffix", "--format", "zebin"], folder)
            # The binary describes its kernels in a section of text.
            binaries = [one.read_bytes().decode("latin-1") for one in Path(folder).glob("kernel*")]
        return output + "\n".join(re.findall(r"(?:simd_size|spill_size): +\d+", "".join(binaries)))

    def counts_in(self, output: str) -> Optional[Counts]:
        if "Build succeeded" not in output:
            return None
        return Counts(spills=output.count("spilled around") + sum(map(int, re.findall(r"spill_size: +(\d+)", output))),
                      simd_width=min(map(int, re.findall(r"simd_size: +(\d+)", output))))


def gpus(folder: Path) -> dict[str, Gpu]:
    return {"g610": Mesa(folder, "Mali-G610", "mali", "panfrost", PAN_GPU_ID="a867"),
            "g52": Mesa(folder, "Mali-G52", "mali", "panfrost", PAN_GPU_ID="7212"),
            "adl-n": Ocloc(folder, "Intel Alder Lake-N", "intel", "intel-unstable", "adl-n"),
            "skl": Ocloc(folder, "Intel Skylake", "intel", "intel-bookworm", "skl"),
            "a630": Mesa(folder, "Adreno 630", "generic", "freedreno", FD_GPU_ID="630"),
            "v3d": Mesa(folder, "V3D", "generic", "v3d")}
