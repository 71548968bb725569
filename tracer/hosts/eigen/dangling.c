/*
 * Views and expressions that outlive their memory. Eigen's objects cannot carry an id, which would change their size,
 * so they are known by addresses, in the tables of <stridescope/eigen/abi.h>:
 *
 *  - Making a view notes where it begins. Freeing that memory makes the note suspect, until a view is made there again.
 *  - An expression refers to the Matrix object itself. Its destructor makes it suspect, until one is made there again.
 *    Code without the header may have done that unseen, so more evidence is needed: see eigen_uses_object().
 */
#include "tracer/borrow/allocator.h"
#include "tracer/borrow/frames.h"
#include "tracer/hook/modules.h"
#include "tracer/hosts/eigen/eigen.h"

enum {
    GROUP_BYTES = 64 << 5,
    GROUP_COUNT = STRIDESCOPE_EIGEN_VIEW_SLOTS / 64,
    MAPPED_FRAMES = 8,
    LARGEST_ALIGNMENT = 64
};

struct stridescope_eigen_tables eigen_tables;

/* For each suspect view, the stack that freed its memory, or 0 if that is on the stack. */
static uint64_t release_stacks[STRIDESCOPE_EIGEN_VIEW_SLOTS];

static struct death {
    uint64_t data, stack;
    const void *addresses[2]; /* in place of a stack */
} deaths[STRIDESCOPE_EIGEN_SLOTS];

static __thread struct {
    uintptr_t data;
    struct frame_mark frame;
} mapped_frames[MAPPED_FRAMES];

static bool sees_allocations;

/* The code of the modules that were built with the header, and that of operator new, which allocates for them. */
enum { KNOWN_MODULES = 64 };
static struct ss_span known_code[KNOWN_MODULES];

#define LOAD(slot) __atomic_load_n(&(slot), __ATOMIC_RELAXED)
#define STORE(slot, value) __atomic_store_n(&(slot), value, __ATOMIC_RELAXED)

/* ---- Releases ---- */

static bool holds(struct ss_span bytes, uint64_t address)
{
    return address - (uint64_t)bytes.begin < (uint64_t)(bytes.end - bytes.begin);
}

static bool is_longer_than_table(struct ss_span bytes)
{
    return bytes.end - bytes.begin >= (int64_t)GROUP_BYTES * GROUP_COUNT;
}

/* Over the words of `live_views` in which views of the bytes can be. */
#define FOR_EACH_GROUP(group, bytes)                                                                               \
    for (uint64_t at = is_longer_than_table(bytes) ? 0 : (uint64_t)(bytes).begin & -(uint64_t)GROUP_BYTES,         \
                  end = is_longer_than_table(bytes) ? (uint64_t)GROUP_BYTES * GROUP_COUNT : (uint64_t)(bytes).end, \
                  (group);                                                                                         \
         (group) = stridescope_eigen_view_slot(at) / 64, at < end; at += GROUP_BYTES)

/* Returns the stack, or 0 if there was no view. */
static uint64_t suspect_views(struct ss_span bytes, struct caller caller)
{
    uint64_t stack = 0;
    FOR_EACH_GROUP(group, bytes)
    {
        uint64_t live = LOAD(eigen_tables.live_views[group]), ended = 0;
        for (uint64_t left = live; left; left &= left - 1) {
            size_t slot = 64 * group + (size_t)__builtin_ctzll(left);
            uint64_t start = LOAD(eigen_tables.views[slot]);
            if (!holds(bytes, start))
                continue;
            stack = stack ? stack : native_stack(caller);
            STORE(release_stacks[slot], stack);
            STORE(eigen_tables.views[slot], start | STRIDESCOPE_EIGEN_SUSPECT);
            ended |= left & -left;
        }
        if (ended)
            STORE(eigen_tables.live_views[group], LOAD(eigen_tables.live_views[group]) & ~ended);
    }
    return stack;
}

static void on_released(struct ss_span bytes, struct caller caller)
{
    suspect_views(bytes, caller);
}

/* The views that were suspected before the move are cleared if their bytes stayed. */
static void on_moved(struct ss_span bytes, struct ss_span lost, uint64_t stack, struct caller caller)
{
    (void)caller;
    struct ss_span kept = {bytes.begin, lost.begin};
    if (!stack || kept.begin == kept.end)
        return;
    FOR_EACH_GROUP(group, kept)
    for (size_t slot = 64 * group; slot < 64 * group + 64; slot++) {
        uint64_t start = LOAD(eigen_tables.views[slot]) ^ STRIDESCOPE_EIGEN_SUSPECT;
        if (holds(kept, start) && LOAD(release_stacks[slot]) == stack) {
            STORE(eigen_tables.views[slot], start);
            STORE(eigen_tables.live_views[group], LOAD(eigen_tables.live_views[group]) | UINT64_C(1) << slot % 64);
        }
    }
}

static bool is_foreign(const void *code)
{
    for (unsigned i = 0; i < KNOWN_MODULES && LOAD(known_code[i].end); i++)
        if (holds(known_code[i], (uintptr_t)code))
            return false;
    return code;
}

/* A library without the header may go on to hand out views of its block, whose making is not seen. */
static void clear_suspects(struct ss_span bytes)
{
    for (int64_t at = bytes.begin & -32; at < bytes.end && at < bytes.begin + (int64_t)GROUP_BYTES * GROUP_COUNT;
         at += 32) {
        uint64_t *slot = &eigen_tables.views[stridescope_eigen_view_slot((uint64_t)at)];
        if (holds(bytes, LOAD(*slot) ^ STRIDESCOPE_EIGEN_SUSPECT))
            STORE(*slot, 0);
    }
}

static void on_allocated(struct ss_span bytes, const void *code)
{
    if (is_foreign(code))
        clear_suspects(bytes);
    /* If Eigen asked for the block, the header notes it again. Eigen may align its data within the block. */
    uint64_t block = (uint64_t)bytes.begin;
    for (uint64_t data = block; data <= block + LARGEST_ALIGNMENT; data += 16)
        if (LOAD(eigen_tables.buffers[stridescope_eigen_slot(data)]) == data)
            STORE(eigen_tables.buffers[stridescope_eigen_slot(data)], 0);
}

void eigen_know_module(const void *code)
{
    static atomic_uint count;
    struct dl_phdr_info module;
    const ElfW(Phdr) *segment =
        is_foreign(code) && find_module_at(code, &module) ? module_segment(&module, PT_LOAD, code) : NULL;
    unsigned number = segment ? count++ : KNOWN_MODULES;
    if (number >= KNOWN_MODULES)
        return;
    known_code[number].begin = (int64_t)(module.dlpi_addr + segment->p_vaddr);
    STORE(known_code[number].end, known_code[number].begin + (int64_t)segment->p_memsz);
}

void eigen_follow_releases(void)
{
    eigen_know_module(find_symbol("_Znwm"));
    static const struct release_listener listener = {on_released, suspect_views, on_moved};
    allocator_listen(&listener);
    sees_allocations = allocator_listen_to_malloc(on_allocated);
}

/* The stacks that were noted are defined in the parent's trace only. */
void eigen_forget_releases(void)
{
    memset(&eigen_tables, 0, sizeof eigen_tables);
}

/* ---- Uses ---- */

/* The memory becomes a storage for just this operation. */
static void report(unsigned use, const eigen_matrix *matrix, enum release_kind kind, uint64_t release,
                   struct caller caller)
{
    bool is_written = use & STRIDESCOPE_EIGEN_WRITTEN;
    uint64_t id = eigen_operator(use, 0);
    struct batch batch;
    batch_init(&batch);
    struct operand_record *operand = eigen_add(&batch, matrix, is_written ? EIGEN_DESTINATION : EIGEN_SOURCE,
                                               is_written ? STRIDESCOPE_WRITE : STRIDESCOPE_READ);
    operand->storage = (uintptr_t)&batch;
    report_mark(MARK_FREED, release, kind, operand, NULL);
    operation_report(&batch, id, native_stack(caller));
    report_storage_released(&batch, (const void *)operand->data);
}

void eigen_maps_stack(uintptr_t data)
{
    struct frame_mark frame = frame_mark_at((const void *)data, THIS_CALLER);
    size_t slot = stridescope_eigen_view_slot(data);
    mapped_frames[slot % MAPPED_FRAMES].data = data;
    mapped_frames[slot % MAPPED_FRAMES].frame = frame;
    STORE(release_stacks[slot], 0);
    STORE(eigen_tables.views[slot], frame.return_slot ? data | STRIDESCOPE_EIGEN_SUSPECT : data);
    if (!frame.return_slot)
        STORE(eigen_tables.live_views[slot / 64], LOAD(eigen_tables.live_views[slot / 64]) | UINT64_C(1) << slot % 64);
}

static bool is_below_stack(unsigned use, const void *address, struct caller caller)
{
    return (use & STRIDESCOPE_EIGEN_SKIPPED || address < (const void *)caller.return_slot) &&
           is_on_own_stack(address) && is_on_own_stack(caller.return_slot);
}

int eigen_uses_view(unsigned use, const eigen_matrix *operand, uintptr_t start)
{
    if (operand->rows < 1 || operand->columns < 1)
        return false;
    size_t slot = stridescope_eigen_view_slot(start);
    uint64_t release = start ? LOAD(release_stacks[slot]) : 0;
    const struct frame_mark *frame = &mapped_frames[slot % MAPPED_FRAMES].frame;
    if (release)
        report(use, operand, RELEASE_BY_CALL, release, THIS_CALLER);
    else if (start && mapped_frames[slot % MAPPED_FRAMES].data == start && frame_has_ended(frame))
        report(use, operand, RELEASE_BY_RETURN, frame->stack, THIS_CALLER);
    else if (is_below_stack(use, (const void *)operand->data, THIS_CALLER))
        report(use, operand, RELEASE_BY_RETURN, 0, THIS_CALLER);
    else
        return false;
    return true;
}

void eigen_destroys(const void *object, const void *outer_address)
{
    size_t slot = stridescope_eigen_slot((uintptr_t)object);
    if (LOAD(eigen_tables.objects[slot]) != (uintptr_t)object)
        return;
    /* A matrix begins with the address of its elements. */
    uint64_t data = *(const uint64_t *)object;
    STORE(deaths[slot].data, data);
    STORE(deaths[slot].stack, outer_address ? 0 : native_stack(THIS_CALLER));
    STORE(deaths[slot].addresses[0], __builtin_return_address(0));
    STORE(deaths[slot].addresses[1], outer_address);
    STORE(eigen_tables.buffers[stridescope_eigen_slot(data)], data);
    STORE(eigen_tables.objects[slot], (uintptr_t)object | STRIDESCOPE_EIGEN_SUSPECT);
}

/* An expression cannot rightly refer to a matrix in the frame of a call that began after its own. */
static bool is_deeper_than(const void *object, const void *expression, struct caller caller)
{
    if (expression <= object || !is_on_own_stack(object) || !is_on_own_stack(expression))
        return false;
    const void *frame_end = (const void *)stack_frame_of(caller, object).return_slot;
    return frame_end && frame_end < expression;
}

int eigen_uses_object(unsigned use, const eigen_matrix *operand, const void *object, const void *expression)
{
    size_t slot = stridescope_eigen_slot((uintptr_t)object);
    struct death death = {LOAD(deaths[slot].data),
                          LOAD(deaths[slot].stack),
                          {LOAD(deaths[slot].addresses[0]), LOAD(deaths[slot].addresses[1])}};
    /* To have the same memory again, a matrix that was made unseen would have had to allocate it. */
    bool is_as_it_died = death.data && *(const uint64_t *)object == death.data && sees_allocations &&
                         LOAD(eigen_tables.buffers[stridescope_eigen_slot(death.data)]) == death.data;
    if (!is_as_it_died && !is_below_stack(use, object, THIS_CALLER) &&
        !is_deeper_than(object, expression, THIS_CALLER)) {
        STORE(eigen_tables.objects[slot], 0);
        return false;
    }
    /* What has been written over the object says nothing of its shape. */
    eigen_matrix remains = {death.data, 1, 1, 0, 0, operand->itemsize, operand->kind};
    bool has_shape = is_as_it_died && operand->rows > 0 && operand->columns > 0 && operand->rows <= INT32_MAX &&
                     operand->columns <= INT16_MAX;
    report(use, has_shape ? operand : &remains, RELEASE_BY_CALL,
           death.stack ? death.stack : short_stack(death.addresses), THIS_CALLER);
    return true;
}
