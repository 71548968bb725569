"""Overwrites one tensor of a call between forward and backward, and prints whether the gradient changed.

Every differentiable operator in PyTorch's database is tried, for the gradient of each argument alone. The write of a
trial runs on a line of its own, beyond the end of this file.
"""

import contextlib
import json
import warnings
from functools import partial
from itertools import count, islice, product
from types import FunctionType

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

SAMPLES_SEEN, SAMPLES_USED, MOST_ARGUMENTS, MOST_ELEMENTS = 12, 2, 3, 3000
REFUSALS = (RuntimeError, TypeError, ValueError, IndexError, AssertionError)
lines = count(1000)


def gradient(info, leaves, structure, wanted, victim=None, line=0):
    """Of the argument `wanted`, after overwriting `victim`: the number of an argument, or "result"."""
    leaves = [
        leaf.detach().clone().requires_grad_(number == wanted) if torch.is_tensor(leaf) else leaf
        for number, leaf in enumerate(leaves)
    ]
    args, kwargs = tree_unflatten(leaves, structure)
    torch.default_generator.manual_seed(0)
    results = [leaf for leaf in tree_leaves(info.op(*args, **kwargs)) if torch.is_tensor(leaf) and leaf.requires_grad]
    weights = [torch.rand(result.shape, dtype=result.dtype) for result in results]
    if victim is not None:
        data = (results[0] if victim == "result" else leaves[victim]).data
        caller = FunctionType((lambda call: call()).__code__.replace(co_firstlineno=line), globals())
        caller(partial(data.copy_, 3 * torch.randn(data.shape)))
    return torch.autograd.grad(results, leaves[wanted], weights)[0].to_dense()


def usable_samples(info):
    for sample in islice(info.sample_inputs("cpu", torch.float32, requires_grad=True), SAMPLES_SEEN):
        leaves, structure = tree_flatten(((sample.input, *sample.args), sample.kwargs))
        tensors = filter(torch.is_tensor, leaves)
        if all(tensor.layout == torch.strided and 1 < tensor.numel() <= MOST_ELEMENTS for tensor in tensors):
            yield leaves, structure


def try_sample(info, leaves, structure):
    numbers = [number for number, leaf in enumerate(leaves) if torch.is_tensor(leaf) and leaf.requires_grad]
    for wanted, victim in product(numbers[:MOST_ARGUMENTS], [*numbers[:MOST_ARGUMENTS], "result"]):
        line = next(lines)
        with contextlib.suppress(*REFUSALS):
            right = gradient(info, leaves, structure, wanted)
            got = gradient(info, leaves, structure, wanted, victim, line)
            is_right = torch.allclose(got, right, rtol=1e-2, atol=1e-2, equal_nan=True)
            print(json.dumps({"line": line, "trial": [info.full_name, wanted, victim], "is_right": is_right}))


warnings.simplefilter("ignore")
torch.set_num_threads(1)
for info in op_db:
    # Their results depend on more than the elements of their arguments.
    is_left_out = "as_strided" in info.name or "empty" in info.name
    if info.supports_autograd and torch.float32 in info.supported_dtypes("cpu") and not is_left_out:
        for sample in islice(usable_samples(info), SAMPLES_USED):
            try_sample(info, *sample)
