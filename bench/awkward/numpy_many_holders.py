"""Tens of thousands of objects that each hold views of shared arrays, and update them in place."""

import numpy as np


class Particle:
    def __init__(self, position: np.ndarray, velocity: np.ndarray) -> None:
        self.position, self.velocity = position, velocity

    def advance(self, seconds: float) -> None:
        self.velocity *= 0.99
        self.position += seconds * self.velocity


def main() -> None:
    positions, velocities = np.zeros((30_000, 3)), np.ones((30_000, 3))
    particles = {number: Particle(positions[number], velocities[number]) for number in range(len(positions))}
    for _ in range(12):
        for particle in particles.values():
            particle.advance(0.01)


main()
