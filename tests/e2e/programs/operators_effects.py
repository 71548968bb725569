"""What operators write and read where their schemas mislead. A read-only tensor shows what counts as a write."""

import os
import warnings

import numpy as np
import torch
import torch.distributed as dist
import torch.nn.functional as F

warnings.simplefilter("ignore")


def locked(*shape):
    array = np.ones(shape, np.float32)
    array.flags.writeable = False
    return torch.from_numpy(array)


def is_changed(tensor):
    return bool((tensor != 1).any())


def running_statistics():
    x, mean = torch.arange(24.0).view(2, 3, 4), locked(3)
    F.batch_norm(x, mean, mean)
    F.instance_norm(x, mean, mean, use_input_stats=False)
    torch._native_batch_norm_legit(x, None, None, mean, mean, False, 0.1, 1e-5)
    assert not is_changed(mean)
    F.batch_norm(x, mean, torch.ones(3), training=True)  # expect: readonly
    assert is_changed(mean)
    F.instance_norm(x, torch.ones(3), locked(3))  # expect: readonly
    torch.batch_norm_update_stats(x, locked(3), torch.ones(3), 0.1)  # expect: readonly
    F.batch_norm(x, mean := torch.ones(3), mean, training=True)  # expect: fanout


def fused_optimizers():
    def adam(grads, **scale):
        state = [[torch.ones(4), torch.ones(4)] for _ in range(3)]
        settings = {"lr": 0.1, "beta1": 0.9, "beta2": 0.9, "weight_decay": 0.0, "eps": 1e-8}
        arguments = (state[0], grads, *state[1:], [], [locked(), locked()])
        return arguments, settings | scale | {"amsgrad": False, "maximize": False}

    grad = locked(4)
    arguments, options = adam([grad, grad])
    torch._fused_adam_(*arguments, **options)
    assert not is_changed(grad)
    arguments, options = adam([grad, torch.ones(4)], grad_scale=torch.tensor(2.0))
    torch._fused_adam_(*arguments, **options)  # expect: readonly
    assert is_changed(grad)


def loss_scaling():
    grad, found = torch.ones(4), torch.zeros(1)
    torch._amp_foreach_non_finite_check_and_unscale_([grad[:2], grad[2:]], found, locked(1))
    torch._amp_foreach_non_finite_check_and_unscale_([grad, grad], found, locked(1))  # expect: fanout


def writes_only_in_training():
    x = locked(64)
    F.dropout(x, training=False, inplace=True)
    torch.ops.aten.rrelu_with_noise(torch.ones(64), x)
    assert not is_changed(x)
    F.dropout(x, inplace=True)  # expect: readonly
    torch.ops.aten.rrelu_with_noise(-torch.ones(64), x, training=True)  # expect: readonly


def embedding_with_a_largest_norm():
    F.embedding(torch.tensor([1]), locked(3, 4))
    F.embedding(torch.tensor([1]), locked(3, 4), max_norm=1.0)  # expect: readonly


def layouts_and_flags():
    x = locked(3, 4)
    x.t_().unsqueeze_(0).squeeze_().swapaxes_(0, 1).detach_().requires_grad_(False)
    x.as_strided_((4, 4), (0, 1)).resize_(2, 2).set_(x[0])
    assert not is_changed(x)


def shapes_of_freed_tensors():
    x = torch.ones(2, 3)
    x.untyped_storage().resize_(0)
    torch.zeros_like(x), x.new_ones(2), torch.ones(6).view_as(x), torch.ones(2).type_as(x), x.is_same_size(x)
    torch.atleast_2d(x), F.dropout(x, training=False)


def other_names_for_pointwise_operators():
    bits = torch.arange(12).view(3, 4)
    bits &= bits
    bits <<= bits
    bits[:, 1:] ^= bits[:, :-1]  # expect: overlap
    x = torch.rand(3, 4)
    x.multiply_(x).arctan2_(x).greater_equal_(x)
    torch.special.expit(x, out=x)
    torch.special.expit(x[:, 1:], out=x[:, :-1])  # expect: overlap
    torch._foreach_lerp_([x], [x], [x])


def writes_that_may_repeat():
    windows = torch.arange(-4.0, 4.0).unfold(0, 3, 1)
    want = windows.clamp(-2, 2).relu()
    assert torch.equal(windows.clamp_(-2, 2).relu_(), want)
    torch._foreach_clamp_min_([windows, windows], 1.0)
    windows.fill_(windows[1, 1])
    windows.clamp_(min=torch.rand(6, 3))  # expect: selfoverlap
    windows.neg_()  # expect: selfoverlap


def lazy_conjugates():
    z = torch.randn(4, 4, dtype=torch.complex64)
    z += z.mH
    z[:, 0] = z[0].conj()
    z[:] = z[0]
    z[:] = z[0].conj()  # expect: overlap
    z.real.add_(z.conj().imag.T)
    z.real.add_(z.real.T)  # expect: overlap


def replacements_that_are_replaced_again():
    windows = torch.full((12,), float("nan")).unfold(0, 4, 2)
    windows.nan_to_num_(nan=1.0, posinf=float("inf"))
    windows.nan_to_num_(nan=float("-inf"))  # expect: selfoverlap


def empty_outputs():
    log, room = torch.arange(8.0), torch.empty(8)
    torch.mul(torch.ones(3), 2, out=log[2:2])  # expect: outgrow
    head = log[4:6]
    torch.mul(torch.ones(3), 2, out=log.resize_(0))
    for _ in range(2):
        torch.mul(head, 2, out=room[:0])


def collectives():
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    whole = torch.arange(4.0)
    dist.all_gather_into_tensor(whole, whole[:4])
    dist.reduce_scatter_tensor(whole[:4], whole)
    dist.all_gather([whole], whole)
    dist.gather(whole, [whole])
    dist.scatter(whole, [whole])
    dist.all_gather_into_tensor(whole, locked(4))
    dist.barrier()
    dist.all_reduce(locked(4))  # expect: readonly
    dist.all_to_all_single(whole[1:], whole[:-1])  # expect: overlap


for scenario in [value for value in list(globals().values()) if getattr(value, "__module__", "") == "__main__"]:
    if not scenario.__code__.co_argcount:
        scenario()
print("done", flush=True)
os._exit(0)  # Gloo cannot be shut down safely: see torch_ddp.py.
