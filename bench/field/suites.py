"""The libraries whose own tests are traced, and how to run those."""

import os
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Suite:
    package: str
    tests: str  # modules of the installed package, or files in its source distribution
    is_kept_aside: bool = False  # the rules were not tuned on it


def within(package: str, modules: str) -> str:
    return " ".join(f"{package}.{module}" for module in modules.split())


SUITES = [
    Suite(
        "scipy", within("scipy", "signal cluster interpolate ndimage integrate optimize spatial linalg sparse stats")
    ),
    Suite("scikit-learn", "sklearn"),
    Suite("statsmodels", "statsmodels"),
    Suite("pandas", within("pandas.tests", "frame.methods series arrays.masked copy_view reshape window internals")),
    Suite("scikit-image", "skimage"),
    Suite("numpy", within("numpy", "lib ma linalg polynomial random fft")),
    Suite("astropy", within("astropy", "stats modeling convolution nddata table timeseries visualization")),
    Suite("xarray", within("xarray.tests", "test_variable test_dataarray test_missing test_rolling test_computation")),
    Suite("control", "control"),
    Suite("pyamg", "pyamg"),
    Suite("PyWavelets", "pywt"),
    Suite("tensorly", "tensorly"),
    Suite("imbalanced-learn", "imblearn"),
    Suite("networkx", within("networkx", "linalg algorithms.centrality algorithms.link_analysis")),
    Suite(
        "timm",
        "tests/test_layers.py tests/test_layers_drop.py tests/test_optim.py tests/test_utils.py tests/test_data.py",
    ),
    Suite("stable-baselines3", "tests/test_buffers.py tests/test_vec_normalize.py tests/test_gae.py tests/test_her.py"),
    Suite("nibabel", "nibabel"),
    Suite("hmmlearn", "hmmlearn"),
    Suite("skorch", "skorch"),
    Suite("opacus", "opacus.tests"),
    Suite("pingouin", "tests/"),
    Suite("e3nn", "tests/"),
    Suite("linear_operator", "test/"),
    Suite("pytorch_optimizer", "tests/"),
    Suite("lmfit", "tests/"),
    Suite("sktime", within("sktime", "transformations utils performance_metrics dists_kernels"), True),
    Suite("scikit-bio", within("skbio", "stats diversity tree"), True),
    Suite("pmdarima", "pmdarima", True),
    Suite("tslearn", "tests/", True),
    Suite("patsy", "patsy", True),
    Suite("gwcs", "gwcs", True),
    Suite("h5py", "h5py", True),
]


def source_tests(package: str, work: Path) -> Path:
    """A folder with only the tests of the source distribution, so that they import the installed package."""
    folder = work / "sources" / package
    if not any(folder.glob("test*")):
        download = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", package, "-d", folder]
        subprocess.run([*map(str, download), f"{package}=={version(package)}"], check=True)
        with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
            for member in archive:
                member.name = member.name.partition("/")[2]
                if member.name.startswith("test"):
                    archive.extract(member, folder, filter="data")
    return folder


def run_tests(suite: Suite, work: Path, prefix: list[str], options: list[str], log: Path) -> None:
    """`prefix` is empty, or the command that traces. pytest's output goes beside the log."""
    is_installed = "/" not in suite.tests
    folder = work if is_installed else source_tests(suite.package, work)
    command = [*prefix, sys.executable, "-m", "pytest", "-q", "--tb=no", "-c", os.devnull, "--rootdir", str(folder)]
    command += ["-p", "field_selection", "-p", "no:cacheprovider", "--timeout=30", "--continue-on-collection-errors"]
    command += [*options, f"--field-log={log}", *(["--pyargs"] if is_installed else []), *suite.tests.split()]
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    env = os.environ | threads | {"PYTHONPATH": str(HERE), "MPLBACKEND": "agg", "HF_HUB_OFFLINE": "1"}
    with log.with_suffix(".txt").open("w") as output:
        subprocess.run(command, cwd=folder, env=env, stdout=output, stderr=subprocess.STDOUT, check=False)
