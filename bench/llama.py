"""Times token generation in llama-bench, on a small generated model, under `stridescope run` and untraced."""

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LLAMA = Path(os.environ.get("STRIDESCOPE_TEST_LLAMA", ROOT / ".deps/llama")).absolute()
ROUNDS = 11


def make_model(folder: str) -> str:
    generator, model = f"{folder}/generator", f"{folder}/model.gguf"
    linking = [f"{LLAMA}/lib/libggml-base.so", f"-Wl,-rpath,{LLAMA}/lib,--allow-shlib-undefined", "-lm"]
    source = ROOT / "tests/e2e/programs/ggml_model.c"
    subprocess.run(["cc", "-O1", f"-I{LLAMA}/include", source, "-o", generator, *linking], check=True)
    subprocess.run([generator, model], check=True)
    return model


def token_nanoseconds(command: list[str]) -> float:
    (result,) = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    return float(statistics.median(result["samples_ns"]) / result["n_gen"])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        plain = [f"{LLAMA}/bin/llama-bench", "-m", make_model(folder), "-p", "0", "-n", "128", "-t", "1", "-o", "json"]
        traced = [str(ROOT / "build/cli/stridescope"), "run", "--", *plain]
        rounds = [[token_nanoseconds(command) for command in (plain, traced, plain)] for _ in range(ROUNDS)]
    ratio = statistics.median(2 * during / (before + after) for before, during, after in rounds)
    noise = statistics.median(after / before for before, _, after in rounds)
    print(f"llama.cpp: {ratio:.3f}x a token of {rounds[0][0] / 1e3:.0f} us; untraced against itself {noise:.3f}x")


if __name__ == "__main__":
    main()
