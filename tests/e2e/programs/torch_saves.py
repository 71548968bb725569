"""The `saved` rule beyond a plain forward and backward. Each correct look-alike has no mark."""

import threading

import torch
from torch.autograd.graph import save_on_cpu, saved_tensors_hooks
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils.checkpoint import checkpoint


def leaf(*sizes):
    return torch.full(sizes or (3,), 2.0, requires_grad=True)


class SquareAroundBackward(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, unpacks_first):
        ctx.save_for_backward(x)
        ctx.unpacks_first = unpacks_first
        return x * x

    @staticmethod
    def backward(ctx, grad):
        saved = ctx.saved_tensors if ctx.unpacks_first else None
        with torch.enable_grad():
            leaf().square().sum().backward()
        return 2 * (saved or ctx.saved_tensors)[0] * grad, None


def nested_backward():
    w = leaf()
    loss = SquareAroundBackward.apply(w, False).sum()
    w.data.mul_(5)  # expect: saved
    loss.backward()
    loss = SquareAroundBackward.apply(w, True).sum()
    w.data.mul_(5)  # expect: saved
    loss.backward()


def hooks_that_keep_the_tensor():
    w = leaf()
    with saved_tensors_hooks(lambda t: t, lambda t: t):
        loss = (w * w).sum()
    w.data.clamp_(-1, 1)  # expect: saved
    loss.backward()

    batch = torch.ones(3)
    with save_on_cpu():
        loss = (w * batch).sum()
    batch.zero_()  # expect: saved
    loss.backward()


def hooks_that_copy():
    w = leaf()
    with saved_tensors_hooks(torch.clone, lambda t: t):
        loss = (w * w).sum()
    w.data.clamp_(-1, 1)
    loss.backward()

    with torch.autograd.graph.allow_mutation_on_saved_tensors():
        x = w.clone()
        loss = (x * x).sum()
        x.sin_()
        loss.backward()


def checkpoint_with_changed_weights():
    w = leaf()
    loss = checkpoint(lambda x: (x * x).sum(), w, use_reentrant=False)
    w.data.clamp_(-1, 1)  # expect: saved
    loss.backward()

    layer = torch.nn.Linear(3, 3)
    loss = checkpoint(lambda x: layer(x).tanh(), leaf(), use_reentrant=False).sum()
    with torch.no_grad():
        layer.bias.add_(1)  # expect: saved
    loss.backward()

    noise = torch.rand(3)
    loss = checkpoint(lambda x: (x + noise).tanh(), leaf(), use_reentrant=False).sum()
    noise.uniform_()  # expect: saved
    loss.backward()


def reentrant_checkpoint_with_changed_weights():
    layer = torch.nn.Linear(3, 3)
    loss = checkpoint(lambda x: layer(x).tanh(), leaf(), use_reentrant=True).sum()
    with torch.no_grad():
        layer.weight.add_(1)  # expect: saved
    loss.backward()


def checkpoints_in_training():
    model = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.BatchNorm1d(3), torch.nn.ReLU(inplace=True))
    average, table = torch.zeros(3), torch.arange(3.0)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)

    def block(x):
        average.copy_(0.9 * average + 0.1 * x.detach().mean(0))
        return model(x + table).tanh()

    batch = torch.empty(4, 3, requires_grad=True)
    for reentrant in (False, True, False, False, True, True):
        loss = 0
        batch.data.uniform_()
        for _ in range(2):
            table.copy_(torch.arange(3.0))  # as DistributedDataParallel sends its buffers again
            loss += checkpoint(block, checkpoint(block, batch, use_reentrant=reentrant), use_reentrant=reentrant).sum()
        loss.backward()
        optimizer.step()


def batch_norm_twice_under_hooks():
    norm = torch.nn.BatchNorm1d(3)
    with save_on_cpu():
        loss = norm(leaf(4, 3)).sum() + norm(leaf(4, 3) + 1).sum()
    loss.backward()


def data_assigned():
    w = leaf()
    loss = (w * w).sum()
    w.data = w.data.clamp(-1, 1)  # expect: saved
    loss.backward()

    loss = (w * w).sum()
    kept, w.data = w.data.clone(), torch.empty(0)
    w.data = kept
    loss.backward()
    w.data = w.data - w.grad

    loss = 0
    for _ in range(6):
        w.data = w.data.sign()
        loss += (w * w).sum()
    loss.backward()


def storage_that_moves():
    w = leaf()
    loss = (w * w).sum()
    w.share_memory_()
    w.data.mul_(2)  # expect: saved
    loss.backward()

    w = leaf()
    loss = (w * w).sum()
    w.untyped_storage().resize_(0)
    w.untyped_storage().resize_(12)
    w.data.fill_(2)
    loss.backward()


def inside_a_wrapper_subclass():
    first, second = (TwoTensor(torch.ones(3), torch.ones(3)).requires_grad_() for _ in range(2))
    losses = [(w * w).sum() for w in (first, second)]
    losses[0].backward()
    first.data.mul_(2)
    second.data.mul_(2)  # expect: saved
    losses[1].backward()

    loss = (first * first).sum()
    first.data.mul_(1)
    loss.backward()


def saved_by_several_threads():
    w, losses = leaf(), []
    for _ in range(2):
        thread = threading.Thread(target=lambda: losses.append((w * w).sum()))
        thread.start()
        thread.join()
    losses[0].backward()
    w.data.mul_(2)  # expect: saved
    losses[1].backward()
    (w * w).sum().backward()


class KeepsAttributes(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, calls):
        ctx.x, ctx.calls = x, calls
        return x * x

    @staticmethod
    def backward(ctx, grad):
        assert ctx.calls.sum() > 0
        return 2 * ctx.x * grad, None


def kept_as_an_attribute():
    x, calls = leaf() * 1, torch.zeros(1)
    loss = KeepsAttributes.apply(x, calls).sum()
    calls += 1
    x.mul_(2)  # expect: saved
    loss.backward()

    w = leaf()
    for _ in range(2):
        KeepsAttributes.apply(w, calls).sum().backward()
        w.detach().sub_(w.grad)


def writes_that_undo_each_other():
    w = leaf(512, 512)
    loss = (w * w).sum()
    w.data[3] += 1
    w.data[:, 5] *= 2
    w.data.fill_(2)
    loss.backward()

    loss = (w[7] * w[7]).sum()
    w.data[torch.tensor([7, 300])] = 2.0  # expect: clobber
    loss.backward()
    loss = (w[7] * w[7]).sum()
    w.data[torch.tensor([7, 300])] = 3.0  # expect: saved clobber
    loss.backward()


for name, scenario in list(globals().items()):
    if getattr(scenario, "__module__", None) == __name__ and name.islower() and name != "leaf":
        scenario()
print("done")
