"""Library code that uses several streams. Usage: libraries.py NAME..."""

import sys

import torch
import torch.distributed as dist
from torch import nn

torch.manual_seed(0)
torch.backends.cudnn.enabled = torch.cuda.get_device_name() != "stand-in"


def mlp():
    return nn.Sequential(*[nn.Sequential(nn.Linear(256, 256), nn.ReLU()) for _ in range(3)]).cuda()


def train(model, batches=None):
    optimizer = torch.optim.AdamW(model.parameters())
    for x in batches or [torch.rand(8, 256, device="cuda") for _ in range(3)]:
        out = model(x)
        (out[0] if isinstance(out, tuple) else out).sum().backward()
        optimizer.step()
        optimizer.zero_grad()


def group(backend="nccl"):
    dist.init_process_group(backend, store=dist.HashStore(), rank=0, world_size=1)


def ddp():
    group()
    train(nn.parallel.DistributedDataParallel(mlp()))


def fsdp1():
    from torch.distributed.fsdp import FullyShardedDataParallel

    group()
    train(FullyShardedDataParallel(mlp()))


def fsdp2(backend="nccl", **options):
    from torch.distributed.fsdp import fully_shard

    group(backend)
    model = mlp()
    for module in (*model, model):
        fully_shard(module, **options)
    train(model)


def fsdp2_offload():
    from torch.distributed.fsdp import CPUOffloadPolicy

    fsdp2("cpu:gloo,cuda:nccl", offload_policy=CPUOffloadPolicy())


def loader():
    batches = torch.utils.data.DataLoader(torch.rand(48, 256), batch_size=8, pin_memory=True)
    train(mlp(), (x.to("cuda", non_blocking=True) for x in batches))


def lstm():
    train(nn.LSTM(256, 64, 2, bidirectional=True).cuda())


def save_on_cpu():
    with torch.autograd.graph.save_on_cpu(pin_memory=True):
        train(mlp())


def graphed():
    train(torch.cuda.make_graphed_callables(mlp(), (torch.rand(8, 256, device="cuda"),)))


def functional_collectives():
    from torch.distributed._functional_collectives import all_reduce

    group()
    (all_reduce(torch.ones(64, device="cuda"), "sum", dist.group.WORLD).view(8, 8) + 1).sum()


def timm_prefetcher():
    from timm.data.loader import PrefetchLoader

    pairs = [(torch.zeros(4, 3, 16, 16, dtype=torch.uint8).pin_memory(), torch.zeros(4).pin_memory()) for _ in range(6)]
    train(nn.Conv2d(3, 4, 3).cuda(), (x for x, _ in PrefetchLoader(pairs)))


def offloaded_cache():
    from transformers import DynamicCache, LlamaConfig, LlamaForCausalLM

    config = LlamaConfig(
        vocab_size=64, hidden_size=64, intermediate_size=64, num_hidden_layers=3, num_attention_heads=4
    )
    ids = torch.randint(64, (1, 8), device="cuda")
    model, cache = LlamaForCausalLM(config).cuda(), DynamicCache(config=config, offloading=True)
    with torch.no_grad():  # generate() would ask the stand-in's kernels when to stop
        for tokens in ids, ids[:, :1], ids[:, :1]:
            model(tokens, past_key_values=cache)


for name in sys.argv[1:]:
    globals()[name]()
    torch.cuda.synchronize()
    if dist.is_initialized():
        dist.destroy_process_group()
print("done")
