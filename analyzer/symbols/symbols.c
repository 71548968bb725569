#include "analyzer/symbols/symbols.h"

#include "analyzer/symbols/tail_calls.h"

struct symbols {
    GHashTable *modules; /* "build id:path" -> struct code_module */
    GHashTable *frames;  /* struct stack_step -> its frames */
};

struct code_address {
    struct code_module *module;
    uint64_t address;
};

/* What an address stands for also depends on the one inside it, since tail calls may lie between them. */
struct stack_step {
    struct code_address inner; /* zeroed at the innermost address */
    struct code_address outer;
};

static guint step_hash(const void *key)
{
    const struct stack_step *step = key;
    return (guint)(step->inner.address * 31 + step->outer.address);
}

static gboolean step_equal(const void *left, const void *right)
{
    const struct stack_step *a = left, *b = right;
    return a->inner.module == b->inner.module && a->inner.address == b->inner.address &&
           a->outer.module == b->outer.module && a->outer.address == b->outer.address;
}

struct symbols *symbols_create(void)
{
    struct symbols *symbols = g_new(struct symbols, 1);
    symbols->modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)code_module_close);
    symbols->frames = g_hash_table_new_full(step_hash, step_equal, g_free, (GDestroyNotify)g_array_unref);
    return symbols;
}

void symbols_destroy(struct symbols *symbols)
{
    if (!symbols)
        return;
    g_hash_table_unref(symbols->frames);
    g_hash_table_unref(symbols->modules);
    g_free(symbols);
}

static struct code_module *find_module(struct symbols *symbols, const struct native_address *address)
{
    g_autofree char *key = g_strconcat(address->build_id, ":", address->module, NULL);
    struct code_module *module = g_hash_table_lookup(symbols->modules, key);
    if (!module) {
        module = code_module_open(address->module, address->build_id);
        g_hash_table_insert(symbols->modules, g_steal_pointer(&key), module);
    }
    return module;
}

static const GArray *step_frames(struct symbols *symbols, const struct stack_step *step)
{
    GArray *frames = g_hash_table_lookup(symbols->frames, step);
    if (frames)
        return frames;

    struct code_function callee = {0};
    if (step->inner.module)
        callee = code_module_function_at(step->inner.module, step->inner.address - 1);
    frames = g_array_new(FALSE, FALSE, sizeof(struct source_frame));
    append_tail_call_frames(step->outer.module, step->outer.address, callee.module ? &callee : NULL, frames);
    code_module_append_frames(step->outer.module, step->outer.address, frames);
    g_hash_table_insert(symbols->frames, g_memdup2(step, sizeof *step), frames);
    return frames;
}

GArray *symbols_resolve(struct symbols *symbols, const struct native_address *stack, size_t depth)
{
    GArray *resolved = g_array_sized_new(FALSE, FALSE, sizeof(struct source_frame), depth);
    struct stack_step step = {0};
    for (size_t i = 0; i < depth; i++) {
        step.inner = step.outer;
        step.outer = (struct code_address){find_module(symbols, &stack[i]), stack[i].address};
        const GArray *frames = step_frames(symbols, &step);
        g_array_append_vals(resolved, frames->data, frames->len);
    }
    return resolved;
}
