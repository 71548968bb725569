#include "tracer/hosts/ggml/tensors.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "tracer/record/definitions.h"

enum { DLPACK_EXTENSION_DEVICE = 12, KNOWN_TYPES = 256 };

struct element {
    uint32_t bytes, block; /* one element holds `block` numbers */
    uint8_t kind;
};

static struct element element_of(int type)
{
    static struct element elements[KNOWN_TYPES];
    struct element *element = &elements[(unsigned)type % KNOWN_TYPES];
    if (!element->bytes) {
        const char *name = ggml.type_name(type);
        *element = (struct element){(uint32_t)ggml.type_size(type), (uint32_t)ggml.blck_size(type)};
        if (element->block == 1)
            element->kind = *name == 'f' ? STRIDESCOPE_FLOAT : *name == 'b' ? STRIDESCOPE_BFLOAT : STRIDESCOPE_INT;
    }
    return *element;
}

static void set_layout(struct operand_record *operand, int type, const int64_t *sizes, const int64_t *strides)
{
    struct element element = element_of(type);
    int rank = GGML_RANK, blocked = 0;
    while (rank > 1 && sizes[rank - 1] == 1)
        rank--;
    /* A permutation moves the dimension along which numbers are packed into blocks. */
    for (int dim = rank - 1; element.block > 1 && dim >= 0; dim--)
        if (strides[dim] == element.bytes && sizes[dim] % element.block == 0)
            blocked = dim;
    operand->itemsize = element.bytes;
    operand->kind = element.kind;
    operand->rank = (uint8_t)rank;
    for (int dim = 0; dim < rank; dim++) {
        operand->dims[rank - 1 - dim] = sizes[dim];
        operand->dims[2 * rank - 1 - dim] = strides[dim];
    }
    if (element.block > 1)
        operand->dims[rank - 1 - blocked] = (sizes[blocked] + element.block - 1) / element.block;
}

void operand_reshape(struct operand_record *operand, int type, const int64_t *sizes, const int64_t *strides)
{
    operand->view = 0;
    set_layout(operand, type, sizes, strides);
}

static bool has_data_after_it(const ggml_tensor *tensor)
{
    return (uintptr_t)tensor_data(tensor) - (uintptr_t)tensor <= ggml.tensor_overhead();
}

/* The entry of the storage that holds the tensor's data, or NULL if the program has pointed it at memory of its own. */
static struct tracked_tensor *storage_of(const ggml_tensor *tensor)
{
    const ggml_tensor *root = tensor_root(tensor);
    struct tracked_tensor *entry = tracked_of(root);
    if (!entry->bytes && root == tensor && has_data_after_it(root)) {
        entry->data = tensor_data(root);
        entry->bytes = ggml.nbytes(root);
    }
    return (uintptr_t)tensor_data(tensor) - (uintptr_t)entry->data < entry->bytes ? entry : NULL;
}

HOT_PATH OUT_OF_LINE bool tensor_describe(const ggml_tensor *tensor, struct operand_record *ret)
{
    const char *data = tensor_data(tensor);
    if (!data)
        return false;
    struct tracked_tensor *storage = storage_of(tensor);
    *ret = (struct operand_record){.data = (uintptr_t)data};
    if (storage) {
        storage->is_reported = true;
        *ret = (struct operand_record){
            .view = (uintptr_t)tensor,
            .storage = (uintptr_t)storage->tensor,
            .data = (uintptr_t)storage->data,
            .storage_bytes = storage->bytes,
            .offset = data - storage->data,
            .storage_flags =
                (storage->is_placed_by_user ? STORAGE_BORROWED : 0) | (storage->is_gone ? STORAGE_GONE : 0),
            .device_type = storage->is_on_device ? DLPACK_EXTENSION_DEVICE : 0,
        };
    }
    set_layout(ret, tensor_type(tensor), tensor_sizes(tensor), tensor_strides(tensor));
    return true;
}

static RARE void define(uint64_t id, const char *name, unsigned traits)
{
    /* An operation of a graph is called MUL_MAT, and the function that builds it ggml_mul_mat. */
    char text[64];
    snprintf(text, sizeof text, "%s%s", isupper((unsigned char)*name) ? "ggml_" : "", name);
    for (char *letter = text; *letter; letter++)
        *letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a' : *letter);
    const char *texts[2 + GGML_MAX_SOURCES] = {text,   "dst",  "src0", "src1", "src2", "src3",
                                               "src4", "src5", "src6", "src7", "src8", "src9"};
    define_operator(id, &ggml.host, traits, texts, 1 + GGML_MAX_SOURCES);
}

uint64_t ggml_operator(const char *name, unsigned traits)
{
    uint64_t id = id_mix(id_of_kind(RECORD_OPERATOR, (uintptr_t)name), traits);
    if (!is_defined(id))
        define(id, name, traits);
    return id;
}

static void add(struct batch *batch, const ggml_tensor *tensor, uint8_t parameter, uint16_t use)
{
    struct operand_record *operand = batch_next(batch);
    if (tensor_describe(tensor, operand)) {
        operand->parameter = parameter;
        operand->use = use;
        batch_add(batch);
    }
}

static HOT_PATH OUT_OF_LINE void report_made(const ggml_tensor *tensor, const struct tracked_tensor *entry,
                                             enum making making, uint64_t stack)
{
    uint64_t id = ggml_operator(entry->builder ? entry->builder->symbol : "ggml_new_tensor", 0);
    stack = entry->builder ? entry->stack : stack;
    struct batch batch;
    batch_init(&batch);
    if (tensor_root(tensor) != tensor && making != MADE_APART)
        add(&batch, tensor_root(tensor), 1, 0);
    add(&batch, tensor, 0, STRIDESCOPE_RESULT);
    operation_report(&batch, id, stack);
}

HOT_PATH OUT_OF_LINE void tensor_introduce(const ggml_tensor *tensor, enum making making, uint64_t stack)
{
    static uint64_t lives;
    struct tracked_tensor *storage = storage_of(tensor);
    if (!storage)
        return;
    /* Memory that is gone must not be taken for a new allocation. */
    bool is_gone = storage->is_gone, is_new_storage = !storage->storage_life && !is_gone;
    if (is_new_storage) {
        storage->storage_life = ++lives;
        report_made(storage->tensor, storage, MADE_ONCE, stack);
    }
    uint64_t life = storage->storage_life;
    bool is_done = is_new_storage && storage->tensor == tensor;
    struct tracked_tensor *entry = tracked_of(tensor);
    bool anew = making != MADE_ONCE && !entry->is_made_early;
    if (making != MADE_ONCE)
        entry->is_made_early = making == MADE_EARLY;
    if (!is_gone && !is_done && (anew || entry->storage_life != life)) {
        if (entry->is_reported)
            report_view_released(tensor);
        entry->storage_life = life;
        report_made(tensor, entry, making, stack);
    }
    entry->is_reported = true;
}
