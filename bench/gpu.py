"""Times GPT-2 on a GPU: untraced, under `stridescope run`, and under PyTorch's stream sanitizer.

It needs the CUDA build of PyTorch, and transformers. The modes take turns, and a figure is the median over the rounds
of a mode's time over the untraced time. `noise` is a second untraced process.
"""

import argparse
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WORKLOADS = ["training", "generation"]


def serve() -> None:
    """Runs the workload that each line of input names, and prints its seconds."""
    import torch
    import transformers

    torch.manual_seed(0)
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config()).to("cuda")
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randint(model.config.vocab_size, (8, 512)).pin_memory()

    def training() -> None:
        model.train()
        for _ in range(10):
            tokens = batch.to("cuda", non_blocking=True)
            with torch.autocast("cuda", torch.bfloat16):
                loss = model(tokens, labels=tokens).loss
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    def generation() -> None:
        generate: Callable[..., object] = model.eval().generate
        generate(batch[:1, :8].cuda(), min_new_tokens=64, max_new_tokens=64, do_sample=False, pad_token_id=50256)

    for line in sys.stdin:
        start = time.perf_counter()
        {"training": training, "generation": generation}[line.strip()]()
        torch.cuda.synchronize()
        print(time.perf_counter() - start, flush=True)


def ask(server: subprocess.Popen[str], workload: str) -> float:
    assert server.stdout
    print(workload, file=server.stdin, flush=True)
    return float(server.stdout.readline() or sys.exit(f"{server.args!r} has ended"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stridescope", default=str(ROOT / "build/cli/stridescope"))
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        serve()
        return 0

    plain = [args.python, __file__, "--serve"]
    commands = {
        "plain": plain,
        "stridescope": [args.stridescope, "run", "--", *plain],
        "sanitizer": ["env", "TORCH_CUDA_SANITIZER=1", *plain],
        "noise": plain,
    }
    servers = {
        mode: subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        for mode, command in commands.items()
    }
    modes = list(servers)
    random.seed(0)
    print(f"{'workload':12}" + "".join(f"{mode:>14}" for mode in modes[1:]))
    for workload in WORKLOADS:
        # The first round warms up.
        _, *rounds = (
            {mode: ask(servers[mode], workload) for mode in random.sample(modes, len(modes))}
            for _ in range(1 + args.rounds)
        )
        ratios = [statistics.median(each[mode] / each["plain"] for each in rounds) for mode in modes[1:]]
        print(f"{workload:12}" + "".join(f"{ratio:14.3f}" for ratio in ratios), flush=True)
    for server in servers.values():
        server.communicate()
    return servers["stridescope"].returncode


if __name__ == "__main__":
    sys.exit(main())
