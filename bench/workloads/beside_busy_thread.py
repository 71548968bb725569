"""Additions while another Python thread spins, so that each costs as much as the times it must win the GIL back."""

import threading

import timing
import torch


def loop(scale: float = 1.0) -> float:
    torch.set_num_threads(1)
    # Long enough for the other thread to take the GIL each time that it is released.
    a, b = torch.ones(1 << 18), torch.ones(1 << 18)
    a.add_(b)
    is_done = False

    def spin() -> None:
        while not is_done:
            pass

    thread = threading.Thread(target=spin)
    thread.start()
    seconds = timing.time_steps(lambda _: a.add_(b), 200 * scale)
    is_done = True
    thread.join()
    print(f"checksum={a[0].item()}")
    return seconds
