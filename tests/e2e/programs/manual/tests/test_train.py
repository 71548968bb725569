from train import spread


def test_spread():
    spread()
