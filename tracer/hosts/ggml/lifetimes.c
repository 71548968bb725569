#include "tracer/hosts/ggml/lifetimes.h"

#include "tracer/record/definitions.h"
#include "tracer/record/operation.h"

/* Tensors on one page of the program's get entries on one page of ours. Each takes more than 256 bytes. */
enum { GROUP_BITS = 14, GROUP_ENTRIES = 16, CHOICES = 4, MAX_OWNERS = 4096 };

static struct tracked_tensor entries[1 << GROUP_BITS][GROUP_ENTRIES];
static struct owner owners[OWNER_KINDS][MAX_OWNERS];
static _Atomic size_t owner_counts[OWNER_KINDS];
static uint64_t epoch;

uint64_t lifetimes_epoch(void)
{
    return epoch;
}

static struct owner *find_owner(int kind, const void *handle)
{
    for (size_t i = 0, count = owner_counts[kind]; i < count; i++)
        if (owners[kind][i].handle == handle)
            return &owners[kind][i];
    return NULL;
}

static struct owner *add_owner(int kind, void *handle)
{
    struct owner *owner = find_owner(kind, NULL);
    if (!owner && owner_counts[kind] < MAX_OWNERS)
        owner = &owners[kind][owner_counts[kind]++];
    if (owner)
        owner->handle = handle;
    return owner;
}

struct owner *find_context(const void *handle)
{
    return handle ? find_owner(IN_CONTEXT, handle) : NULL;
}

static bool holds(const struct owner *context, const void *address)
{
    return context->handle && (uintptr_t)address - (uintptr_t)context->memory < context->bytes;
}

static struct owner *context_holding(const void *address)
{
    for (size_t i = 0; i < owner_counts[IN_CONTEXT]; i++)
        if (holds(&owners[IN_CONTEXT][i], address))
            return &owners[IN_CONTEXT][i];
    return NULL;
}

static void leave(struct tracked_tensor *entry, int kind)
{
    struct link *link = &entry->links[kind];
    if (link->from)
        *link->from = link->next;
    if (link->next)
        link->next->links[kind].from = link->from;
    *link = (struct link){0};
}

static void join(struct tracked_tensor *entry, int kind, struct owner *owner)
{
    leave(entry, kind);
    if (!owner)
        return;
    entry->links[kind] = (struct link){owner->entries, &owner->entries};
    if (owner->entries)
        owner->entries->links[kind].from = &entry->links[kind].next;
    owner->entries = entry;
}

/* Ends the tensor's life in the trace. It begins another if it is used again. */
static void end_life(struct tracked_tensor *entry)
{
    if (entry->is_reported) {
        report_view_released(entry->tensor);
        report_storage_released(entry->tensor, entry->data);
    }
    entry->is_reported = false;
    entry->storage_life = 0;
}

static struct tracked_tensor *renew(struct tracked_tensor *entry, const ggml_tensor *tensor, struct owner *context)
{
    end_life(entry);
    leave(entry, IN_CONTEXT);
    leave(entry, IN_BUFFER);
    *entry = (struct tracked_tensor){tensor};
    join(entry, IN_CONTEXT, context);
    return entry;
}

/* The next of the entries that a tensor can have. `*hash` starts as the number of its page. */
static struct tracked_tensor *next_choice(const ggml_tensor *tensor, uint64_t *hash, int choice)
{
    *hash = id_mix(*hash, (uint64_t)choice);
    return &entries[*hash >> (64 - GROUP_BITS)][((uintptr_t)tensor >> 8) % GROUP_ENTRIES];
}

/* Its entry, or else the one that will be missed least. */
static struct tracked_tensor *slot_of(const ggml_tensor *tensor)
{
    uint64_t hash = (uintptr_t)tensor >> 12;
    struct tracked_tensor *spare = NULL;
    int least_worth = 4;
    for (int choice = 0; choice < CHOICES; choice++) {
        struct tracked_tensor *entry = next_choice(tensor, &hash, choice);
        /* No entry is ever emptied, so the tensor cannot be behind an empty one. */
        if (entry->tensor == tensor || !entry->tensor)
            return entry->tensor || least_worth ? entry : spare;
        int worth =
            !!entry->links[IN_CONTEXT].from + !!entry->links[IN_BUFFER].from + !!(entry->builder || entry->is_gone);
        if (worth < least_worth) {
            least_worth = worth;
            spare = entry;
        }
    }
    return spare;
}

static OUT_OF_LINE struct tracked_tensor *search(const ggml_tensor *tensor)
{
    struct tracked_tensor *entry = slot_of(tensor);
    /* Where a freed context was, another may hold tensors whose building was not seen. */
    if (entry->tensor != tensor || (entry->lost_context && context_holding(tensor)))
        renew(entry, tensor, context_holding(tensor));
    return entry;
}

struct tracked_tensor *tracked_of(const ggml_tensor *tensor)
{
    struct tracked_tensor *first = next_choice(tensor, &(uint64_t){(uintptr_t)tensor >> 12}, 0);
    return first->tensor == tensor && !first->lost_context ? first : search(tensor);
}

void context_created(void *handle, bool frees_memory)
{
    struct owner *context = find_context(handle);
    context = context ? context : add_owner(IN_CONTEXT, handle);
    if (!context)
        return;
    context->memory = ggml.get_mem_buffer(handle);
    context->bytes = ggml.get_mem_size(handle);
    context->frees_memory = frees_memory;
    context->newest = NULL;
}

static void lose_memory(struct tracked_tensor *entry)
{
    if (entry->is_reported)
        report_storage_released(entry->tensor, entry->data);
    entry->is_gone = true;
}

void context_freed(void *handle)
{
    struct owner *context = find_context(handle);
    if (!context)
        return;
    epoch += context->entries != NULL;
    /* In memory that the program lent to the context, tensors live on. llama.cpp computes such graphs. */
    for (struct tracked_tensor *entry; (entry = context->entries);) {
        leave(entry, IN_CONTEXT);
        end_life(entry);
        if (context->frees_memory && entry->bytes && holds(context, entry->data))
            entry->is_gone = entry->lost_context = true;
        else if (context->frees_memory)
            renew(entry, entry->tensor, NULL);
    }
    context->handle = NULL;
}

void tensors_built(struct owner *context, size_t used_before, const struct intercept *builder, struct caller caller)
{
    const char *first_new = context->memory + used_before;
    uint64_t stack = native_stack(caller);
    epoch++;
    const ggml_tensor *tensor = context->newest ? ggml.get_next_tensor(context->handle, context->newest)
                                                : ggml.get_first_tensor(context->handle);
    for (; tensor; tensor = ggml.get_next_tensor(context->handle, tensor)) {
        context->newest = tensor;
        if ((const char *)tensor < first_new)
            continue;
        struct tracked_tensor *entry = renew(slot_of(tensor), tensor, context);
        entry->builder = builder;
        entry->stack = stack;
        if (tensor_root(tensor) == tensor && (entry->data = tensor_data(tensor)))
            entry->bytes = ggml.nbytes(tensor);
    }
}

void context_reset(void *handle)
{
    struct owner *context = find_context(handle);
    if (context)
        context->newest = NULL;
}

void tensor_placed(const ggml_tensor *tensor, void *buffer, const char *data, bool by_user)
{
    struct owner *owner = find_owner(IN_BUFFER, buffer);
    struct tracked_tensor *entry = tracked_of(tensor);
    epoch++;
    end_life(entry);
    join(entry, IN_BUFFER, owner ? owner : add_owner(IN_BUFFER, buffer));
    entry->data = data;
    entry->bytes = ggml.nbytes(tensor);
    entry->is_gone = false;
    entry->is_placed_by_user = by_user;
    entry->is_on_device = !ggml.backend_buffer_is_host(buffer);
}

void buffer_freed(void *buffer)
{
    struct owner *owner = buffer ? find_owner(IN_BUFFER, buffer) : NULL;
    if (!owner)
        return;
    epoch++;
    for (struct tracked_tensor *entry; (entry = owner->entries);) {
        leave(entry, IN_BUFFER);
        lose_memory(entry);
    }
    owner->handle = NULL;
}
