"""Seeded overlap queries: views as programs make them, and views with unrelated strides."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from random import Random


@dataclass(frozen=True)
class View:
    offset: int
    itemsize: int
    dims: tuple[tuple[int, int], ...]  # (size, stride in bytes)

    def __str__(self) -> str:
        sizes, strides = (",".join(str(dim[part]) for dim in self.dims) for part in (0, 1))
        return f"{self.offset}:{self.itemsize}:{sizes}:{strides}"

    def span(self) -> tuple[int, int]:
        reaches = [(size - 1) * stride for size, stride in self.dims]
        below, above = sum(min(reach, 0) for reach in reaches), sum(max(reach, 0) for reach in reaches)
        return self.offset + below, self.offset + above + self.itemsize

    def splice(self, axis: int, *dims: tuple[int, int], skip: int = 0) -> "View":
        """Replaces one dimension by any number of others, starting `skip` elements along it."""
        offset = self.offset + skip * self.dims[axis][1]
        return replace(self, offset=offset, dims=self.dims[:axis] + dims + self.dims[axis + 1 :])


Step = Callable[[Random, View, int], View]
Query = tuple[View, View | None]
# Whether the query overlaps, or None if NumPy's solver cannot tell within this much work.
Referee = Callable[[Query, int], bool | None]

# NumPy gives up at MOST_WORK. A query is hard if it needs more than HARD_WORK, but no more than that.
HARD_WORK, MOST_WORK = 20_000, 1_000_000


def dense(random: Random) -> View:
    stride = itemsize = random.choice([1, 2, 4, 4, 8])
    dims: list[tuple[int, int]] = []
    for _ in range(random.randint(1, 5)):
        size = random.choice([random.randint(2, 12), random.randint(2, 300), 2 ** random.randint(1, 9)])
        dims.insert(0, (size, stride))
        stride *= size
    return View(0, itemsize, tuple(dims))


def sliced(random: Random, view: View, axis: int) -> View:
    size, stride = view.dims[axis]
    start, step = random.randrange(size), random.choice([1, 1, 2, 3, 4, 7])
    return view.splice(axis, (random.randint(1, (size - start - 1) // step + 1), stride * step), skip=start)


def flipped(_random: Random, view: View, axis: int) -> View:
    size, stride = view.dims[axis]
    return view.splice(axis, (size, -stride), skip=size - 1)


def permuted(random: Random, view: View, _axis: int) -> View:
    return replace(view, dims=tuple(random.sample(view.dims, len(view.dims))))


def expanded(random: Random, view: View, axis: int) -> View:
    return view.splice(axis, (random.randint(1, 8), 0), skip=random.randrange(view.dims[axis][0]))


def diagonal(_random: Random, view: View, axis: int) -> View:
    if axis == 0:
        return view
    (rows, row_stride), (columns, column_stride) = view.dims[axis - 1 : axis + 1]
    return view.splice(axis).splice(axis - 1, (min(rows, columns), row_stride + column_stride))


def unfolded(random: Random, view: View, axis: int) -> View:
    size, stride = view.dims[axis]
    longest = random.choice([9, 9, 1024])  # a convolution's kernel, or a frame of a signal
    dilation, hop = random.randint(1, 4), random.randint(1, longest)
    window = random.randint(1, min(longest, (size - 1) // dilation + 1))
    count = (size - 1 - (window - 1) * dilation) // hop + 1
    return view.splice(axis, (count, stride * hop), (window, stride * dilation))


def patches(random: Random, view: View, _axis: int) -> View:
    """im2col: windows along the last two dimensions."""
    for axis in list(reversed(range(len(view.dims))))[:2]:
        view = unfolded(random, view, axis)
    return view


def field(random: Random, view: View, _axis: int) -> View:
    """Some of the bytes of each item, as a real part or a member of a record is."""
    start = random.randrange(view.itemsize)
    return replace(view, offset=view.offset + start, itemsize=random.randint(1, view.itemsize - start))


def repitched(random: Random, view: View, axis: int) -> View:
    size, stride = view.dims[axis]
    return view.splice(axis, (size, stride + random.randint(1, 7)))


STEPS: dict[str, list[Step]] = {
    "everyday": [sliced, sliced, sliced, sliced, flipped, permuted, expanded, diagonal],
    "window": [sliced, sliced, unfolded, unfolded, patches],
    "mixed": [sliced, sliced, sliced, field, field, repitched, permuted],
}


def derived(random: Random, view: View, steps: list[Step]) -> View:
    for step in random.choices(steps, k=random.randint(1, 5)):
        view = step(random, view, random.randrange(len(view.dims)))
    return view


def ordinary_query(random: Random, steps: list[Step]) -> Query:
    """Pairs whose byte ranges are apart are left out: they would time only the bounds test."""
    if random.random() < 0.2:
        return derived(random, dense(random), steps), None
    while True:
        base = dense(random)
        a, b = derived(random, base, steps), derived(random, base, steps)
        if a.span()[0] < b.span()[1] and b.span()[0] < a.span()[1]:
            return a, b


def hard_query(random: Random) -> Query:
    """Strides so large that about one collision is to be expected."""
    alone = random.random() < 0.3
    shapes = [[random.randint(2, 8) for _ in range(random.randint(4, 8))] for _ in range(2)]
    choices = math.prod(2 * size - 1 for size in shapes[0]) if alone else math.prod(shapes[0] + shapes[1])
    scale = max(choices // 16, 100)
    a, b = (View(0, 1, tuple((size, random.randint(scale // 2, scale * 2)) for size in shape)) for shape in shapes)
    return a, None if alone else replace(b, offset=(a.span()[1] - b.span()[1]) // 2 + random.randint(-scale, scale))


def generate(seed: int, count: int, referee: Referee) -> Iterator[tuple[str, Query]]:
    """`count` queries of each ordinary family and a twentieth as many hard ones. Every other query overlaps."""
    random = Random(seed)
    for family, steps in STEPS.items():
        queries: Iterator[Query] = iter(partial(ordinary_query, random, steps), None)
        for number in range(count):
            yield family, next(query for query in queries if bool(referee(query, MOST_WORK)) == (number % 2 == 0))
    queries = (query for query in iter(partial(hard_query, random), None) if referee(query, HARD_WORK) is None)
    for number in range(count // 20):
        yield "hard", next(query for query in queries if referee(query, MOST_WORK) == (number % 2 == 0))
