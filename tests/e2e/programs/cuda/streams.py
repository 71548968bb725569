"""Races between CUDA streams, and correct programs that look alike. Needs the CUDA build of PyTorch.

On a GPU, hold() makes each race be lost, and right() and wrong() confirm the outcome. The stand-in computes nothing.
"""

import ctypes
import gc

import torch
import torch.distributed as dist
import triton
import triton.language as tl
from torch import nn

IS_REAL = torch.cuda.get_device_name() != "stand-in"
main = torch.cuda.current_stream()


def hold():
    torch.cuda._sleep(200_000_000)


def right(condition):
    assert condition or not IS_REAL


def wrong(condition):
    assert not condition or not IS_REAL


def ones(*shape):
    return torch.ones(*shape, device="cuda")


def mlp():
    return nn.Sequential(nn.Linear(64, 64), nn.Dropout(0.1), nn.ReLU(), nn.Linear(64, 64)).cuda()


def load_kernels():
    """The first launch of a kernel can wait for the device."""
    x = torch.full((1 << 20,), 2.0, device="cuda")
    torch.sum(x.fill_(0).add_(1).mul_(1), 0, out=ones(()))
    x.to("cpu", non_blocking=True)
    hold()


def a_side_stream_starts_early():
    side, x, total = torch.cuda.Stream(), torch.zeros(1 << 20, device="cuda"), ones(())
    torch.cuda.synchronize()
    hold()
    x.fill_(1)
    with torch.cuda.stream(side):
        torch.sum(x, 0, out=total)  # expect: streamrace
    torch.cuda.synchronize()
    wrong(total.item() == 1 << 20)


def a_block_is_reused_without_record_stream():
    side, x, total = torch.cuda.Stream(), ones(1 << 20), ones(())
    side.wait_stream(main)
    with torch.cuda.stream(side):
        hold()
        torch.sum(x, 0, out=total)
    del x
    torch.full((1 << 20,), 2.0, device="cuda")  # expect: streamrace
    torch.cuda.synchronize()
    wrong(total.item() == 1 << 20)


def a_prefetcher_waits_and_records():
    copier, total = torch.cuda.Stream(), 0
    for step in range(6):
        host = torch.full((1 << 18,), float(step)).pin_memory()
        with torch.cuda.stream(copier):
            batch = host.to("cuda", non_blocking=True)
        main.wait_stream(copier)
        batch.record_stream(main)
        hold()
        total = total + batch.mean()
    right(total.item() == 15)


def streams_share_a_row():
    first, second, grid = torch.cuda.Stream(), torch.cuda.Stream(), ones(8, 1024)
    torch.cuda.synchronize()
    with torch.cuda.stream(first):
        hold()
        grid[:5].add_(1)
    with torch.cuda.stream(second):
        grid[4:].mul_(3)  # expect: streamrace
    torch.cuda.synchronize()
    wrong(grid[4, 0].item() == 6)


def streams_take_alternate_columns():
    streams, grid = [torch.cuda.Stream(), torch.cuda.Stream()], ones(64, 1024)
    for index, stream in enumerate(streams):
        stream.wait_stream(main)
        with torch.cuda.stream(stream):
            grid[:, index::2].add_(index + 1)
    for stream in streams:
        main.wait_stream(stream)
    right(grid[0, :2].tolist() == [2, 3])


def a_staging_buffer_is_refilled():
    staging, batch = torch.zeros(1024).pin_memory(), ones(1024)
    hold()
    batch.copy_(staging, non_blocking=True)
    staging.fill_(7)  # expect: streamrace
    wrong(batch[0].item() == 0)


def numpy_refills_a_staging_buffer():
    staging, batch = torch.zeros(1024).pin_memory(), ones(1024)
    hold()
    batch.copy_(staging, non_blocking=True)
    staging.numpy()[:] = 7  # expect: streamrace
    wrong(batch[0].item() == 0)


def staging_buffers_take_turns():
    staging = [torch.zeros(1024).pin_memory() for _ in range(2)]
    done, batches = [torch.cuda.Event(), torch.cuda.Event()], ones(6, 1024)
    for step in range(6):
        slot = step % 2
        if slot:
            done[slot].synchronize()
        while not done[slot].query():
            pass
        staging[slot].fill_(step)
        hold()
        batches[step].copy_(staging[slot], non_blocking=True)
        done[slot].record()
    right(batches[:, 0].tolist() == list(range(6)))


def the_host_reads_before_the_copy():
    scores, on_host = ones(1024), torch.zeros(1024).pin_memory()
    hold()
    on_host.copy_(scores, non_blocking=True)
    wrong(on_host.mean().item() == 1)  # expect: streamrace
    scores.to("cpu", non_blocking=True).numpy().sum()  # expect: streamrace


def item_waits_for_an_earlier_copy():
    scores = ones(1024)
    hold()
    on_host = scores.to("cpu", non_blocking=True)
    best = scores.max().item()
    right(on_host.mean().item() == best)


def the_driver_waits():
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        hold()
        x = ones(64)
    ctypes.CDLL("libcuda.so.1").cuStreamSynchronize(ctypes.c_void_p(side.cuda_stream))
    right(x.sum().item() == 64)


@triton.jit
def negate(x, N: tl.constexpr):
    at = x + tl.arange(0, N)
    tl.store(at, -tl.load(at))


def a_triton_kernel_is_not_waited_for():
    x, side = ones(16), torch.cuda.Stream()
    negate[(1,)](x, 16)
    x.sum()
    side.wait_stream(main)
    with torch.cuda.stream(side):
        negate[(1,)](x, 16)
    x.sum()  # expect: streamrace


def autograd_orders_its_streams():
    side, w = torch.cuda.Stream(), ones(256, 256).requires_grad_()
    h = w * 2
    side.wait_stream(main)
    with torch.cuda.stream(side):
        branch = (h * 3).sum()
    main.wait_stream(side)
    (branch + h.sum()).backward()
    right(bool((w.grad == 8).all()))


def backward_reads_a_gradient_too_early():
    loss = (ones(64).requires_grad_() * ones(64)).sum()
    with torch.cuda.stream(torch.cuda.Stream()):
        gradient = ones(())
    loss.backward(gradient)  # expect: streamrace


def collectives():
    dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)
    shard, whole = ones(1 << 20), ones(1 << 20)
    work = dist.all_gather_into_tensor(whole, shard, async_op=True)
    shard.sum()
    work.wait()
    shard.fill_(9)
    work = dist.broadcast(shard, 0, async_op=True)
    shard.sum()
    work.wait()
    hold()
    work = dist.all_gather_into_tensor(whole, shard, async_op=True)
    shard[-1024:].fill_(1)  # expect: streamrace
    work.wait()
    dist.destroy_process_group()


def a_graph_input_is_rebound():
    scale, graph = ones(4), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out = scale * 2
    scale = ones(4)
    graph.replay()  # expect: stale
    out.sum()


def a_graph_output_is_collected():
    static_in, graph, outputs = ones(4), torch.cuda.CUDAGraph(), []
    with torch.cuda.graph(graph):
        static_out = static_in * 2
    for step in range(3):
        static_in.fill_(step)
        graph.replay()  # expect: snapshot
        outputs.append(static_out)
    wrong(torch.stack(outputs)[:, 0].tolist() == [0, 2, 4])


def a_graph_output_is_cloned():
    static_in, graph, outputs = ones(4), torch.cuda.CUDAGraph(), []
    with torch.cuda.graph(graph):
        static_out = (static_in + 1) * 2
    for step in range(3):
        static_in.fill_(step)
        graph.replay()
        outputs.append(static_out.clone())
    right(torch.stack(outputs)[:, 0].tolist() == [2, 4, 6])


def a_whole_step_is_replayed():
    model, x, side, graph = mlp(), ones(8, 64), torch.cuda.Stream(), torch.cuda.CUDAGraph()
    optimizer = torch.optim.Adam(model.parameters(), capturable=True)
    side.wait_stream(main)
    with torch.cuda.stream(side):
        model(x).sum().backward()
        optimizer.step()
    main.wait_stream(side)
    optimizer.zero_grad()
    with torch.cuda.graph(graph):
        loss = model(x).sum()
        loss.backward()
        optimizer.step()
    for step in range(3):
        x.fill_(step)
        graph.replay()
        loss.item()
    with torch.cuda.stream(side):
        graph.replay()
    loss.item()  # expect: streamrace


for scenario in [
    load_kernels,
    a_side_stream_starts_early,
    a_block_is_reused_without_record_stream,
    a_prefetcher_waits_and_records,
    streams_share_a_row,
    streams_take_alternate_columns,
    a_staging_buffer_is_refilled,
    numpy_refills_a_staging_buffer,
    staging_buffers_take_turns,
    the_host_reads_before_the_copy,
    item_waits_for_an_earlier_copy,
    the_driver_waits,
    a_triton_kernel_is_not_waited_for,
    autograd_orders_its_streams,
    backward_reads_a_gradient_too_early,
    collectives,
    a_graph_input_is_rebound,
    a_graph_output_is_collected,
    a_graph_output_is_cloned,
    a_whole_step_is_replayed,
]:
    scenario()
    gc.collect()
    torch.cuda.synchronize()
print("done")
