"""Random layouts for the differential tests of NumPy."""


def random_strides(rng, shape, is_dense):
    """Strides in which no two indices meet, and the position of the first element near the start of a buffer."""
    order, strides, reach = list(range(len(shape))), [0] * len(shape), 1
    if not is_dense:
        rng.shuffle(order)
    for dim in reversed(order):
        strides[dim] = reach * (1 if is_dense else rng.choice((1, 1, 2, 3, -1, -2)))
        reach = abs(strides[dim]) * shape[dim]
    below = sum(-stride * (size - 1) for size, stride in zip(shape, strides, strict=True) if stride < 0)
    return strides, rng.randrange(6) + below
