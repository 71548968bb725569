"""Tensors that are not plain strided ones are checked through the tensors inside them."""

import warnings

import stridescope
import torch
from torch.autograd import forward_ad
from torch.func import functional_call, functionalize, grad, hessian, jacfwd, jacrev, jvp, vjp, vmap

warnings.simplefilter("ignore")


def histories():
    return torch.arange(24.0).view(2, 3, 4)


def shift_under_vmap():
    def shift(history):
        history[:, 1:] = history[:, :-1]  # expect: overlap
        return history

    vmap(shift)(histories())


def shift_under_grad():
    def loss(history):
        history = history * 1
        history[:, :, 1:] = history[:, :, :-1]  # expect: overlap
        return history.sum()

    grad(loss)(histories())


def windows_under_jvp():
    def taper(signal):
        return (signal * 1).unfold(0, 4, 2).mul_(0.5)  # expect: selfoverlap

    jvp(taper, (torch.ones(12),), (torch.ones(12),))


def frozen_under_transforms():
    rows = stridescope.freeze(torch.ones(3, 3))
    vmap(lambda row: row.add_(1))(rows)  # expect: readonly
    functionalize(lambda x: x.add_(1))(rows)  # expect: readonly


def saved_under_vjp():
    x = torch.ones(3)
    _, backward = vjp(lambda w: w * x, torch.ones(3))
    x.data.mul_(2)  # expect: saved
    backward(torch.ones(3))


def correct_transforms():
    model = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.ReLU(inplace=True), torch.nn.Linear(4, 1))

    def loss(weights, x):
        y = functional_call(model, weights, x)
        y[0] += x[1:].clone().cumsum_(0).sum()
        return y.sum().square()

    weights = dict(model.named_parameters())
    vmap(grad(loss), (None, 0))(weights, torch.rand(5, 3))
    vmap(vmap(jacfwd(jacrev(hessian(lambda x: loss(weights, x))))))(torch.rand(2, 2, 3))
    torch.autograd.gradcheck(torch.sin, torch.ones(3, dtype=torch.double, requires_grad=True), check_batched_grad=True)


def sparse_values():
    values = stridescope.freeze(torch.ones(2))
    matrix = torch.sparse_coo_tensor([[0, 1], [1, 0]], values, (2, 2))
    torch.ones(2, 2).add_(matrix @ torch.ones(2, 2)).add_(matrix)
    matrix.div_(2)  # expect: readonly
    matrix.zero_()
    rows = torch.sparse_csr_tensor(torch.tensor([0, 1, 2]), torch.tensor([1, 0]), values, (2, 2))
    rows.mul_(2)  # expect: readonly

    loss = torch.sparse.mm(torch.sparse_coo_tensor([[0], [1]], x := torch.ones(1), (2, 2)), weight()).sum()
    x.data.mul_(2)  # expect: saved
    loss.backward()


def weight():
    return torch.ones(2, 2, requires_grad=True)


def sparse_training():
    table = torch.nn.Embedding(10, 3, sparse=True)
    for optimizer in (torch.optim.SparseAdam(table.parameters()), torch.optim.SGD(table.parameters(), 0.1, 0.9)):
        for _ in range(3):
            for _ in range(2):
                table(torch.tensor([1, 2, 1])).square().sum().backward()
            optimizer.step()
            optimizer.zero_grad(set_to_none=False)


def nested_tensors():
    for layout in (torch.strided, torch.jagged):
        nested = torch.nested.nested_tensor([torch.ones(2, 4), torch.ones(3, 4)], layout=layout)
        nested.relu_().mul_(nested)
        stridescope.freeze(nested.values())
        nested.mul_(2)  # expect: readonly
    encoder = torch.nn.TransformerEncoder(torch.nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), 1).eval()
    with torch.no_grad():
        encoder(torch.ones(2, 3, 4), src_key_padding_mask=torch.tensor([[False, False, True], [False] * 3]))


def quantized_tensors():
    for _ in range(3):
        rows = torch.quantize_per_tensor(histories(), 1.0, 0, torch.quint8)
        rows.relu_().dequantize()
    rows[:, :, 1:] = rows[:, :, :-1]  # expect: overlap


def storages():
    values = torch.arange(8.0)
    later = torch.empty(0).set_(values.untyped_storage()[4:])
    later.copy_(values[:-1])  # expect: overlap
    storage = stridescope.freeze(values).untyped_storage()
    storage.byteswap(torch.float32)  # expect: readonly
    storage[8:12].fill_(0)  # expect: readonly


def forward_mode_tangents():
    with forward_ad.dual_level():
        forward_ad.make_dual(torch.ones(3), torch.ones(3)).mul_(2).clamp_(0, 1)
        dual = forward_ad.make_dual(torch.ones(3), stridescope.freeze(torch.ones(3)))
        dual.mul_(2)  # expect: readonly


for name, scenario in list(globals().items()):
    if getattr(scenario, "__module__", None) == __name__ and name not in ("histories", "weight"):
        scenario()
print("done")
