/* Writes a llama of six million random parameters, half of its matrices quantized.  usage: ggml_model FILE */
#include <ggml.h>
#include <gguf.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 256, HIDDEN = 768, HEADS = 4, LAYERS = 6, WORDS = 2048 };

static struct ggml_context *ctx;
static struct gguf_context *file;

static void add(const char *format, int layer, enum ggml_type type, int columns, int rows)
{
    static float values[WIDTH * WORDS];
    for (int i = 0; i < columns * rows; i++)
        values[i] = rows == 1 ? 1 : (float)(drand48() - 0.5) / 10;
    struct ggml_tensor *tensor = ggml_new_tensor_2d(ctx, type, columns, rows);
    ggml_quantize_chunk(type, values, tensor->data, 0, rows, columns, NULL);
    gguf_add_tensor(file, ggml_format_name(tensor, format, layer));
}

int main(int argc, char **argv)
{
    ctx = ggml_init((struct ggml_init_params){.mem_size = 64 << 20});
    file = gguf_init_empty();
    gguf_set_val_str(file, "general.architecture", "llama");
    gguf_set_val_str(file, "tokenizer.ggml.model", "none");
    gguf_set_val_u32(file, "llama.vocab_size", WORDS);
    gguf_set_val_u32(file, "llama.context_length", 2048);
    gguf_set_val_u32(file, "llama.embedding_length", WIDTH);
    gguf_set_val_u32(file, "llama.feed_forward_length", HIDDEN);
    gguf_set_val_u32(file, "llama.block_count", LAYERS);
    gguf_set_val_u32(file, "llama.attention.head_count", HEADS);
    gguf_set_val_f32(file, "llama.attention.layer_norm_rms_epsilon", 1e-5F);
    add("token_embd.weight", 0, GGML_TYPE_F16, WIDTH, WORDS);
    add("output_norm.weight", 0, GGML_TYPE_F32, WIDTH, 1);
    add("output.weight", 0, GGML_TYPE_F32, WIDTH, WORDS);
    for (int layer = 0; layer < LAYERS; layer++) {
        add("blk.%d.attn_norm.weight", layer, GGML_TYPE_F32, WIDTH, 1);
        add("blk.%d.attn_q.weight", layer, GGML_TYPE_Q8_0, WIDTH, WIDTH);
        add("blk.%d.attn_k.weight", layer, GGML_TYPE_F16, WIDTH, WIDTH);
        add("blk.%d.attn_v.weight", layer, GGML_TYPE_F32, WIDTH, WIDTH);
        add("blk.%d.attn_output.weight", layer, GGML_TYPE_Q4_0, WIDTH, WIDTH);
        add("blk.%d.ffn_norm.weight", layer, GGML_TYPE_F32, WIDTH, 1);
        add("blk.%d.ffn_gate.weight", layer, GGML_TYPE_Q4_K, WIDTH, HIDDEN);
        add("blk.%d.ffn_up.weight", layer, GGML_TYPE_F32, WIDTH, HIDDEN);
        add("blk.%d.ffn_down.weight", layer, GGML_TYPE_F32, HIDDEN, WIDTH);
    }
    return argc != 2 || !gguf_write_to_file(file, argv[1], false);
}
