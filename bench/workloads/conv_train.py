"""Training of a small convolutional network (batch norm, in-place ReLU) with SGD, 16 images of 32x32."""

import timing
import torch


def loop(scale: float = 1.0) -> float:
    timing.prepare_torch()
    nn = torch.nn

    def block(inputs: int, outputs: int) -> list[torch.nn.Module]:
        return [
            nn.Conv2d(inputs, outputs, 3, padding=1),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            nn.MaxPool2d(2),
        ]

    model = nn.Sequential(*block(3, 16), *block(16, 32), *block(32, 64), nn.Flatten(), nn.Linear(64 * 4 * 4, 10))
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)
    images, labels = torch.randn(256, 3, 32, 32), torch.randint(0, 10, (256,))

    def step(i: int) -> None:
        lo = i % 16 * 16
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images[lo : lo + 16]), labels[lo : lo + 16]).backward()
        optimizer.step()

    seconds = timing.time_steps(step, 100 * scale, warm_up=3)
    print(f"checksum={model[0].weight.abs().sum().item():.6e}")
    return seconds


if __name__ == "__main__":
    timing.main(loop)
