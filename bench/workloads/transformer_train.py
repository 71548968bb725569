"""Training of a two-layer nn.TransformerEncoder (width 128, 8 sequences of 32 tokens) with AdamW.

Usage: python transformer_train.py [SCALE]. Free of aliasing bugs. The last line of output is loop_seconds=<float>.
"""

import os
import sys
import time

import torch


def loop(scale: float = 1.0) -> float:
    """Set up, warm up, and return the seconds spent in the steady-state loop."""
    torch.set_num_threads(int(os.environ.get("WORKLOAD_THREADS", "1")))
    torch.manual_seed(0)
    nn = torch.nn
    layer = nn.TransformerEncoderLayer(128, 4, 256, dropout=0.1, batch_first=True)
    encoder = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
    model = nn.Sequential(nn.Embedding(256, 128), encoder, nn.Linear(128, 256))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    tokens = torch.randint(0, 256, (128, 33))

    def step(i: int) -> None:
        lo = i % 16 * 8
        batch = tokens[lo : lo + 8]
        optimizer.zero_grad()
        logits = model(batch[:, :-1])
        nn.functional.cross_entropy(logits.reshape(-1, 256), batch[:, 1:].reshape(-1)).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()

    for i in range(3):  # warm-up, not timed
        step(i)
    start = time.perf_counter()
    for i in range(max(1, int(80 * scale))):
        step(i)
    seconds = time.perf_counter() - start
    print(f"checksum={model[2].weight.abs().sum().item():.6e}")
    return seconds


if __name__ == "__main__":
    print(f"loop_seconds={loop(float(sys.argv[1]) if len(sys.argv) > 1 else 1.0):.6f}")
