#include "tracer/hosts/ggml/lifetimes.h"

#include "tracer/record/definitions.h"
#include "tracer/record/operation.h"

/* Tensors on one page of the program's get notes on one page of ours. Each takes more than 256 bytes. */
enum { GROUP_BITS = 14, GROUP_NOTES = 16, CHOICES = 4, MAX_OWNERS = 4096 };

static struct note notes[1 << GROUP_BITS][GROUP_NOTES];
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

static void leave(struct note *note, int kind)
{
    struct link *link = &note->links[kind];
    if (link->from)
        *link->from = link->next;
    if (link->next)
        link->next->links[kind].from = link->from;
    *link = (struct link){0};
}

static void join(struct note *note, int kind, struct owner *owner)
{
    leave(note, kind);
    if (!owner)
        return;
    note->links[kind] = (struct link){owner->notes, &owner->notes};
    if (owner->notes)
        owner->notes->links[kind].from = &note->links[kind].next;
    owner->notes = note;
}

/* Ends the tensor's life in the stream. It begins another if it is used again. */
static void note_release(struct note *note)
{
    if (note->is_reported) {
        report_view_released(note->tensor);
        report_storage_released(note->tensor, note->data);
    }
    note->is_reported = false;
    note->storage_life = 0;
}

static struct note *renew(struct note *note, const ggml_tensor *tensor, struct owner *context)
{
    note_release(note);
    leave(note, IN_CONTEXT);
    leave(note, IN_BUFFER);
    *note = (struct note){tensor};
    join(note, IN_CONTEXT, context);
    return note;
}

/* Its note, or else the one that will be missed least. */
static struct note *slot_of(const ggml_tensor *tensor)
{
    uint64_t hash = (uintptr_t)tensor >> 12;
    struct note *spare = NULL;
    int least_worth = 4;
    for (int choice = 0; choice < CHOICES; choice++) {
        hash = id_mix(hash, (uint64_t)choice);
        struct note *note = &notes[hash >> (64 - GROUP_BITS)][((uintptr_t)tensor >> 8) % GROUP_NOTES];
        /* No note is ever emptied, so the tensor cannot be behind an empty one. */
        if (note->tensor == tensor || !note->tensor)
            return note->tensor || least_worth ? note : spare;
        int worth = !!note->links[IN_CONTEXT].from + !!note->links[IN_BUFFER].from + !!(note->builder || note->is_gone);
        if (worth < least_worth) {
            least_worth = worth;
            spare = note;
        }
    }
    return spare;
}

struct note *note_of(const ggml_tensor *tensor)
{
    struct note *note = slot_of(tensor);
    /* Where a freed context was, another may hold tensors whose building was not seen. */
    if (note->tensor != tensor || (note->lost_context && context_holding(tensor)))
        renew(note, tensor, context_holding(tensor));
    return note;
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

static void lose_memory(struct note *note)
{
    if (note->is_reported)
        report_storage_released(note->tensor, note->data);
    note->is_gone = true;
}

void context_freed(void *handle)
{
    struct owner *context = find_context(handle);
    if (!context)
        return;
    epoch += context->notes != NULL;
    /* In memory that the program lent to the context, tensors live on. llama.cpp computes such graphs. */
    for (struct note *note; (note = context->notes);) {
        leave(note, IN_CONTEXT);
        note_release(note);
        if (context->frees_memory && note->bytes && holds(context, note->data))
            note->is_gone = note->lost_context = true;
        else if (context->frees_memory)
            renew(note, note->tensor, NULL);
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
        struct note *note = renew(slot_of(tensor), tensor, context);
        note->builder = builder;
        note->stack = stack;
        if (tensor_root(tensor) == tensor && (note->data = tensor_data(tensor)))
            note->bytes = ggml.nbytes(tensor);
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
    struct note *note = note_of(tensor);
    epoch++;
    note_release(note);
    join(note, IN_BUFFER, owner ? owner : add_owner(IN_BUFFER, buffer));
    note->data = data;
    note->bytes = ggml.nbytes(tensor);
    note->is_gone = false;
    note->is_placed_by_user = by_user;
    note->is_on_device = !ggml.backend_buffer_is_host(buffer);
}

void buffer_freed(void *buffer)
{
    struct owner *owner = buffer ? find_owner(IN_BUFFER, buffer) : NULL;
    if (!owner)
        return;
    epoch++;
    for (struct note *note; (note = owner->notes);) {
        leave(note, IN_BUFFER);
        lose_memory(note);
    }
    owner->handle = NULL;
}
