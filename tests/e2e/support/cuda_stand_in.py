"""Builds the stand-in for CUDA in programs/cuda/, so that PyTorch can be driven without a GPU."""

import re
import subprocess
from pathlib import Path

from scenarios import PROGRAMS

SOURCES = PROGRAMS / "cuda"


def symbols(library, which):
    listing = subprocess.check_output(["nm", "-D", f"--{which}-only", library], text=True)
    return {line.split()[-1].partition("@")[0] for line in listing.splitlines()}


def build_library(path, *inputs):
    path.parent.mkdir(exist_ok=True)
    options = [f"-Wl,-soname,{path.name}", "-Wl,-Bsymbolic"]
    if path.name.startswith("libcudart"):  # the real runtime's symbols have its name as their version
        options.append("-Wl,--default-symver")
    subprocess.run(["cc", "-g", "-shared", "-fPIC", "-o", path, *inputs, *options], check=True)
    return path


def environment_for_cuda_build(python, folder):
    """Variables under which the CUDA build of PyTorch in `python` finds two devices. Its kernels do not run."""
    query = "import sysconfig; print(sysconfig.get_path('platlib'))"
    packages = Path(subprocess.check_output([python, "-c", query], text=True).strip())
    runtime = next(packages.glob("nvidia/*/lib/libcudart.so.*"))
    headers = [f"-I{runtime.parents[1]}/include", f"-I{packages}/triton/backends/nvidia/include"]
    sources = [SOURCES / "runtime.c", SOURCES / "device.c", *headers]
    written = symbols(build_library(folder / "written.so", *sources), "defined")
    imported = set().union(*(symbols(library, "undefined") for library in packages.glob("torch/lib/*.so")))
    driver = (packages / "triton/backends/nvidia/include/cuda.h").read_text()
    imported |= set(re.findall(r"\bcu[A-Z]\w+", driver)) - {"cuGetProcAddress", "cuGetProcAddress_v2"}

    def build(name, pattern):
        """Whatever else PyTorch and Triton import succeeds and does nothing."""
        rest = folder / f"{name}.c"
        missing = sorted(symbol for symbol in imported - written if re.match(pattern, symbol))
        rest.write_text("".join(f"int {symbol}(void) {{ return 0; }}\n" for symbol in missing))
        return build_library(folder / name, *sources, rest)

    build("libcuda.so.1", "cu[A-Z]")
    preloaded = [build(runtime.name, "(__)?cuda[A-Z]"), build("libcublas-nccl.so", "cublas|nccl")]
    return {"LD_PRELOAD": " ".join(map(str, preloaded)), "LD_LIBRARY_PATH": folder, "TRITON_CACHE_DIR": folder}
