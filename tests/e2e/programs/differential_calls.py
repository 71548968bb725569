"""The calls of the differential test: PyTorch's own samples for every operator, with tensors held as NumPy arrays."""

import contextlib
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

import numpy as np
import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

SAMPLES_SEEN = 40
MOST_ELEMENTS = 2000


@dataclass
class Call:
    """`leaves` are the flattened arguments, and `written` numbers those that the caller means to be written."""

    name: str
    function: object
    leaves: list
    structure: object
    written: list

    @cached_property
    def arrays(self):
        return [number for number, leaf in enumerate(self.leaves) if isinstance(leaf, np.ndarray)]

    def bind(self, tensors):
        """The call on `tensors`, by number, and on fresh copies of the other arrays."""
        leaves = [
            tensors[number] if number in tensors else torch.from_numpy(leaf.copy()) if number in self.arrays else leaf
            for number, leaf in enumerate(self.leaves)
        ]
        args, kwargs = tree_unflatten(leaves, self.structure)
        return partial(self.function, *args, **kwargs), [leaves[number] for number in self.written]


def make_call(name, function, args, kwargs, written=()):
    leaves, structure = tree_flatten((args, kwargs))
    numbers = [[leaf is tensor for leaf in leaves].index(True) for tensor in tree_leaves(written)]
    leaves = [leaf.numpy(force=True).copy() if torch.is_tensor(leaf) else leaf for leaf in leaves]
    return Call(name, function, leaves, structure, numbers)


def enlarge(value, factor):
    """Noise keeps the tiled matrices regular."""
    if not torch.is_tensor(value) or factor == 1 or not value.dim():
        return value
    tiled = value.repeat([factor if size > 1 else 1 for size in value.shape])
    return tiled * (1 + torch.rand(tiled.shape) / 4) if tiled.is_floating_point() else tiled


def choose_samples(info, dtype, count, elements):
    """Those with the most tensors that have several elements, in as many different forms as there are."""
    forms = {}
    for sample in islice(info.sample_inputs("cpu", dtype), SAMPLES_SEEN):
        leaves, structure = tree_flatten(((sample.input, *sample.args), sample.kwargs))
        tensors = [leaf for leaf in leaves if torch.is_tensor(leaf)]
        if all(tensor.layout == torch.strided and 0 < tensor.numel() <= MOST_ELEMENTS for tensor in tensors):
            shapes = [tensor.shape for tensor in tensors if tensor.numel() > 1]
            is_square = any(len(shape) > 1 and shape[-1] == shape[-2] for shape in shapes)
            form = (len(shapes), -len(set(shapes)), is_square, len(leaves), min(map(len, shapes), default=0))
            forms.setdefault(form, (leaves, structure, shapes))
    for form in sorted(forms, reverse=True)[:count]:
        leaves, structure, shapes = forms[form]
        factor = min((max(1, int((elements / shape.numel()) ** (1 / len(shape)))) for shape in shapes), default=1)
        yield tree_unflatten([enlarge(leaf, factor) for leaf in leaves], structure)


def variants(name, operator, supports_out, args, kwargs):
    yield make_call(name, operator.op, args, kwargs)
    if operator.inplace_variant:
        yield make_call(f"{name}_", operator.inplace_variant, args, kwargs, args[0])
    # torch.lu is Python code that copies each result in a call of its own.
    if supports_out and name != "lu":
        result = call_on_copies(make_call(name, operator.op, args, kwargs))
        out = result.clone() if torch.is_tensor(result) else tuple(tensor.clone() for tensor in result)
        yield make_call(f"{name}(out=)", operator.op, args, kwargs | {"out": out}, out)


def call_on_copies(call):
    return call.bind({})[0]()


def calls_of_info(info, count, elements):
    """Integers let an index be the output, and complex numbers have their lazy conjugates."""
    dtypes = [dtype for dtype in (torch.float32, torch.complex64, torch.int64) if dtype in info.supported_dtypes("cpu")]
    if info.name.startswith("fft"):
        dtypes = dtypes[:2]
    for dtype, share in zip(dtypes, (count, count // 2, count // 2), strict=False):
        for number, (args, kwargs) in enumerate(choose_samples(info, dtype, share, elements)):
            aliases = info.aliases if dtype == dtypes[0] and number == 0 else ()
            for name, operator in [(info.full_name, info), *((alias.name, alias) for alias in aliases)]:
                # Some samples suit only the functional form, or hold types that NumPy lacks.
                with contextlib.suppress(RuntimeError, TypeError, ValueError, AttributeError):
                    yield from variants(name, operator, info.supports_out, args, kwargs)
                    if info.name in ("linalg.solve", "linalg.solve_ex", "linalg.lu_solve") and name == info.full_name:
                        square = (*args[:-1], torch.randn_like(args[0]))
                        yield from variants(name, operator, True, square, kwargs | {"left": False})


def calls_of_foreach(name, _count, elements):
    """Every form of arguments is offered, and the operator refuses those that it does not have."""
    side = max(4, int(elements**0.5))
    first, second, third = ([torch.rand(side, side) + 0.1 for _ in range(2)] for _ in range(3))
    for rest in [(), (0.5,), ([0.3, 0.7],), (torch.tensor(0.5),), (second,), (second, 0.5), (second, third)]:
        yield make_call(name, getattr(torch, name), (first, *rest), {}, first)


def sources():
    """Functions from a number of samples and a least size to calls."""
    # Their results depend on more than the elements of their arguments.
    infos = [info for info in op_db if "empty" not in info.name and "as_strided" not in info.name]
    foreach = [name for name in dir(torch) if name.startswith("_foreach_") and name.endswith("_")]
    return [
        *(partial(calls_of_info, info) for info in infos),
        *(partial(calls_of_foreach, name) for name in foreach),
    ]
