"""Training of a three-layer perceptron with Adam, batch 64."""

import timing
import torch


def loop(scale: float = 1.0) -> float:
    timing.prepare_torch()
    nn = torch.nn
    model = nn.Sequential(nn.Linear(128, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10))
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-4)
    data, labels = torch.randn(4096, 128), torch.randint(0, 10, (4096,))

    def step(i: int) -> None:
        lo = i % 64 * 64
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(data[lo : lo + 64]), labels[lo : lo + 64]).backward()
        optimizer.step()

    seconds = timing.time_steps(step, 1000 * scale, warm_up=10)
    print(f"checksum={model[0].weight.abs().sum().item():.6e}")
    return seconds


if __name__ == "__main__":
    timing.main(loop)
