"""Small language models with random weights: generation with each cache, and training with each kind of optimizer."""

import torch
import transformers
from torch.utils.data import DataLoader

torch.manual_seed(0)
torch.set_num_threads(1)
SMALL = {"vocab_size": 99, "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
tokens = torch.randint(3, 99, (4, 8))
models = [
    transformers.GPT2LMHeadModel(transformers.GPT2Config(vocab_size=99, n_embd=32, n_layer=2, n_head=2)),
    transformers.MistralForCausalLM(transformers.MistralConfig(sliding_window=4, num_key_value_heads=1, **SMALL)),
]

for model in models:
    for options in ({}, {"do_sample": True, "top_p": 0.9}, {"num_beams": 2}, {"cache_implementation": "static"}):
        mask = torch.ones_like(tokens)
        print(model.eval().generate(tokens, attention_mask=mask, max_new_tokens=5, pad_token_id=0, **options).sum())

flavours = [{"foreach": False}, {"foreach": True}, {"fused": True}]
for number, (kind, flavour) in enumerate((k, f) for k in (torch.optim.SGD, torch.optim.AdamW) for f in flavours):
    model = models[number % 2].train()
    model.gradient_checkpointing_enable({"use_reentrant": number < 3})
    optimizer = kind(model.parameters(), lr=1e-3, **flavour)
    for batch in DataLoader(tokens, 2, num_workers=2 * (number == 0)):
        loss = model(batch, labels=batch).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
    print(loss.item())
