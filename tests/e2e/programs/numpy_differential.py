"""Runs calls on overlapping views and again with copied inputs, each trial on a line of its own in trials.py.

Usage: numpy_differential.py TRIALS_PER_CALL. Prints [line, call, inputs overlap, result is wrong] for each, as JSON.
"""

import json
import random
import runpy
import sys
from pathlib import Path

import numpy as np
from numpy_views import random_strides

# The statement, then the shapes of x (written), y and z. p is a permutation of x's rows, m a mask of x's shape with as
# many true entries as a row of y has elements, and r a mask of half its rows.
LINE, SQUARE, HALF = (6,), (4, 4), (3,)
CALLS = [
    ("x[...] = y", LINE, LINE),
    ("x[:] = y", SQUARE, SQUARE),
    ("x[:] = y", SQUARE, (4,)),
    ("x[:] = y", LINE, (1,)),
    ("x[:] = y", LINE, (1, 6)),
    ("x[1] = y", SQUARE, (4,)),
    ("x[::-1, 2] = y", SQUARE, (4,)),
    ("x[None, :] = y", LINE, LINE),
    ("x.real = y", LINE, LINE),
    ("x[p] = y", LINE, LINE),
    ("x[p] = y", SQUARE, SQUARE),
    ("x[:, p] = y", SQUARE, SQUARE),
    ("x[p, p] = y", SQUARE, (4,)),
    ("x[p[:, None], p] = y", SQUARE, SQUARE),
    ("x[p.tolist()] = y", LINE, LINE),
    ("x[r] = y", SQUARE, (2, 4)),
    ("x[m] = y", LINE, HALF),
    ("x[m] = y", SQUARE, LINE),
    ("x[m, ...] = y", LINE, HALF),
    ("x[:] = [y, z]", (2, 4), (4,), (4,)),
    ("x[:] = (y, z)", (2, 2, 3), (2, 3), (2, 3)),
    ("x[:] = [y]", (2, 4), (4,)),
    ("x.flat = y", SQUARE, SQUARE),
    ("x.flat = y", LINE, HALF),
    ("x.flat[1::2] = y", SQUARE, (8,)),
    ("x.flat[p] = y", SQUARE, (2, 2)),
    ("np.fill_diagonal(x, y)", SQUARE, (4,)),
    ("np.copyto(x, y)", LINE, LINE),
    ("np.copyto(x, y)", SQUARE, SQUARE),
    ("np.copyto(x, y, where=m)", LINE, LINE),
    ("np.copyto(x, y, where=m)", SQUARE, SQUARE),
    ("np.place(x, m, y)", LINE, HALF),
    ("np.put_along_axis(x, p, y, 0)", LINE, LINE),
    ("np.concatenate((y, z), out=x)", LINE, HALF, HALF),
    ("np.concatenate((y, [0.5], z), out=x)", LINE, HALF, (2,)),
    ("np.concatenate((y, z), -1, x)", SQUARE, (4, 1), (4, 3)),
    ("np.concatenate((y, z), axis=None, out=x)", (8,), (2, 2), (4,)),
    ("np.stack((y, z), axis=1, out=x)", (4, 2), (4,), (4,)),
    ("x[y] = 0", LINE, HALF),
    ("x[y] = p[:3]", LINE, HALF),
    ("x.flat[y] = p[:3]", LINE, HALF),
    ("x.setfield(y, float)", LINE, LINE),
    ("x.setfield(y, 'f8', 0)", SQUARE, SQUARE),
    ("x[m.tolist()] = y", LINE, HALF),
    ("x[:] = [[y], [z]]", (2, 1, 4), (4,), (4,)),
    ("np.concatenate(y, out=x)", (8,), (2, 4)),
    ("x += y", LINE, LINE),
    ("x *= y", SQUARE, (4,)),
    ("np.subtract(y, z, out=x)", SQUARE, SQUARE, SQUARE),
    ("np.add(y, z, out=x, where=m)", LINE, LINE, LINE),
    ("np.clip(y, 3, z, out=x)", LINE, LINE, LINE),
    ("np.round(y, 1, out=x)", LINE, LINE),
    ("np.matmul(y, z, out=x)", SQUARE, SQUARE, SQUARE),
    ("np.dot(y, z, out=x) if x.flags.c_contiguous else None", SQUARE, SQUARE, SQUARE),
    ("np.einsum('ij,jk->ik', y, z, out=x)", SQUARE, SQUARE, SQUARE),
    ("np.einsum('ij->i', y, out=x)", (4,), SQUARE),
    ("np.add.reduce(y, 0, out=x)", (4,), SQUARE),
    ("np.mean(y, 1, out=x)", (4,), SQUARE),
    ("np.cumsum(y, out=x)", LINE, LINE),
    ("np.add.reduceat(y, [0, 2, 3], out=x)", HALF, LINE),
    ("np.multiply.outer(y, z, out=x)", SQUARE, (4,), (4,)),
    ("np.add.at(x, p, y)", LINE, LINE),
    ("np.take(y, p, out=x)", LINE, LINE),
    ("np.take(y, p, out=x, mode='wrap')", LINE, LINE),
    ("np.put(x, p, y)", LINE, LINE),
    ("np.putmask(x, m, y)", LINE, LINE),
    ("np.choose(p % 2, (y, z), out=x)", LINE, LINE, LINE),
    # Since NumPy 2.3 this ignores the strides of `out`, with or without overlap.
    ("np.choose(p % 2, (y, z), out=x, mode='wrap') if x.flags.c_contiguous else None", LINE, LINE, LINE),
    ("np.compress(np.arange(6) % 2, y, out=x)", HALF, LINE),
]
rng = random.Random(5)


def random_view(shape):
    """A function that cuts a view of this shape, in which no two indices meet, out of a buffer."""
    strides, start = random_strides(rng, shape, rng.random() < 0.4)
    return lambda buffer: np.ndarray(shape, buffer.dtype, buffer, 8 * start, [8 * stride for stride in strides])


def random_mask(shape, count):
    size = int(np.prod(shape))
    return np.array(rng.sample([True] * count + [False] * max(size - count, 0), size)).reshape(shape)


def try_call(function, statement, *shapes):
    cuts = [random_view(shape) for shape in shapes]
    rows = shapes[0][0]
    extras = {
        "p": np.array(rng.sample(range(rows), rows)),
        "m": random_mask(shapes[0], HALF[0] if shapes[0] == LINE else shapes[1][-1]),
        "r": random_mask((rows,), rows // 2),
    }
    is_index = statement.startswith(("x[y]", "x.flat[y]"))
    got = np.array([rng.randrange(rows) for _ in range(400)]) if is_index else np.arange(1.0, 401.0) ** 2
    expected = got.copy()
    views = [cut(got) for cut in cuts]
    function(cuts[0](expected), *(view.copy() for view in views[1:]), **extras)
    function(*views, **extras)
    return any(np.shares_memory(views[0], view) for view in views[1:]), not np.array_equal(got, expected)


trials = [call for call in CALLS for _ in range(int(sys.argv[1]))]
path = Path("trials.py").resolve()
path.write_text("".join(f"def f{n}(x, y, z=None, *, p, m, r): {call[0]}\n" for n, call in enumerate(trials, 1)))
functions = runpy.run_path(str(path), {"np": np})
print(json.dumps([[n, str(call), *try_call(functions[f"f{n}"], *call)] for n, call in enumerate(trials, 1)]))
