"""Greedy generation with GPT-2 (124M parameters, random weights) through `transformers`, with a KV cache."""

import functools
import time
from typing import Any

import timing
import torch
import transformers


@functools.cache
def model() -> Any:
    torch.manual_seed(0)
    return transformers.GPT2LMHeadModel(transformers.GPT2Config()).eval()


def loop(scale: float = 1.0) -> float:
    timing.prepare_torch()
    prompt, count, generate = torch.arange(8).unsqueeze(0), max(2, int(64 * scale)), model().generate
    start = time.perf_counter()
    tokens = generate(prompt, min_new_tokens=count, max_new_tokens=count, do_sample=False, pad_token_id=50256)
    seconds = time.perf_counter() - start
    print(f"checksum={tokens.sum().item()}")
    return seconds


if __name__ == "__main__":
    timing.main(loop)
