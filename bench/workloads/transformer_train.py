"""Training of a two-layer nn.TransformerEncoder (width 128, 8 sequences of 32 tokens) with AdamW."""

import timing
import torch


def loop(scale: float = 1.0) -> float:
    timing.prepare_torch()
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

    seconds = timing.time_steps(step, 80 * scale, warm_up=3)
    print(f"checksum={model[2].weight.abs().sum().item():.6e}")
    return seconds


if __name__ == "__main__":
    timing.main(loop)
