"""Token-by-token decoding with four attention layers that write into one KV cache through slices."""

import timing
import torch


def loop(scale: float = 1.0) -> float:
    timing.prepare_torch()
    nn, F = torch.nn, torch.nn.functional
    layers, batch, heads, head_size, context, vocabulary = 4, 2, 4, 32, 128, 256
    width = heads * head_size
    embed, unembed = nn.Embedding(vocabulary, width), nn.Linear(width, vocabulary)
    blocks = [
        (nn.Linear(width, 3 * width), nn.Linear(width, width), nn.Linear(width, 2 * width), nn.Linear(2 * width, width))
        for _ in range(layers)
    ]
    cache = torch.zeros(layers, 2, batch, heads, context, head_size)
    tokens = torch.zeros(batch, context + 1, dtype=torch.long)

    @torch.no_grad()
    def step(i: int) -> None:
        pos = i % context
        x = embed(tokens[:, pos : pos + 1])
        for n, (qkv, out, up, down) in enumerate(blocks):
            q, k, v = qkv(F.layer_norm(x, (width,))).view(batch, 1, 3, heads, head_size).permute(2, 0, 3, 1, 4)
            cache[n, 0, :, :, pos : pos + 1] = k
            cache[n, 1, :, :, pos : pos + 1] = v
            seen = F.scaled_dot_product_attention(q, cache[n, 0, :, :, : pos + 1], cache[n, 1, :, :, : pos + 1])
            x += out(seen.transpose(1, 2).reshape(batch, 1, width))
            x += down(F.gelu(up(F.layer_norm(x, (width,)))))
        tokens[:, pos + 1] = unembed(x[:, 0]).argmax(-1)

    seconds = timing.time_steps(step, 1536 * scale, warm_up=8)
    print(f"checksum={cache.abs().sum().item():.6e}")
    return seconds


if __name__ == "__main__":
    timing.main(loop)
