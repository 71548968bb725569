/*
 * Unwinding takes microseconds, so it teaches a per-thread table where the next return address lies, given this one and
 * its place on the stack. Later captures only read those words. Each step points at the one that followed it last time,
 * so a stack that repeats is confirmed without a search.
 */
#include "tracer/stack/stack.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include "tracer/hook/patch.h"
#include "tracer/python/api.h"
#include "tracer/python/stack.h"
#include "tracer/record/definitions.h"
#include "tracer/stack/recursion.h"

enum { MAX_FRAMES = 64, STEP_SLOTS = 1 << 13, WAYS = 4, LONGEST_BUILD_ID = 64 };

/* A greater distance between frames means another stack, such as a signal's, which may not be there next time. */
static const uintptr_t LARGEST_FRAME = 8 << 20;

struct step {
    uint64_t key;             /* a hash of the next two, and of how many modules had been unloaded */
    void *const *slot;        /* where a return address lies */
    const void *address;      /* that address */
    void *const *next_slot;   /* NULL at the end */
    struct step *latest_next; /* only a guess, but never NULL */
};

struct unwound {
    size_t count;
    void *const *slots[MAX_FRAMES];
};

static __thread struct step *steps;
static pthread_key_t steps_key;

static void free_steps(void *table)
{
    steps = NULL;
    munmap(table, STEP_SLOTS * sizeof(struct step));
}

static void create_steps_key(void)
{
    pthread_key_create(&steps_key, free_steps);
}

static void create_steps(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_steps_key);
    void *table = mmap(NULL, STEP_SLOTS * sizeof *steps, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (table != MAP_FAILED) {
        steps = table;
        pthread_setspecific(steps_key, table);
    }
}

static uint64_t frame_id(uint64_t unloads, const void *address)
{
    return id_mix(id_of_kind(RECORD_FRAME, unloads), (uintptr_t)address);
}

static uint64_t key_of(void *const *slot, uint64_t unloads)
{
    return id_mix(id_mix(unloads << 48, (uintptr_t)slot), (uintptr_t)*slot);
}

/* The WAYS places that a step can have. */
static struct step *places_of(uint64_t key)
{
    return &steps[key % (STEP_SLOTS / WAYS) * WAYS];
}

/* NULL if there is none. */
static struct step *find_step(void *const *slot, uint64_t unloads)
{
    uint64_t key = key_of(slot, unloads);
    struct step *places = places_of(key);
    for (int way = 0; way < WAYS; way++)
        if (places[way].key == key)
            return &places[way];
    return NULL;
}

/* Pushing a step out costs its stacks another unwinding, so no few steps may do that to each other for good. */
static struct step *place_for(uint64_t key)
{
    static __thread uint64_t chance;
    struct step *places = places_of(key);
    for (int way = 0; way < WAYS; way++)
        if (places[way].key == key || !places[way].key)
            return &places[way];
    chance = id_mix(chance, key);
    return &places[chance % WAYS];
}

/* A hash of the return addresses, or 0 if a step is missing. `ret` may be NULL. */
static inline uint64_t retrace(void *const *slot, uint64_t unloads, struct unwound *ret)
{
    uint64_t id = id_of_kind(RECORD_STACK, unloads);
    struct step *previous = NULL;
    for (size_t count = 1; steps; count++) {
        id = id_mix(id, (uintptr_t)*slot);
        if (ret)
            ret->slots[(ret->count = count) - 1] = slot;
        if (count == MAX_FRAMES)
            return id;
        struct step *step = previous ? previous->latest_next : NULL;
        if (!step || step->slot != slot || step->address != *slot) {
            if (!(step = find_step(slot, unloads)))
                break;
            if (previous)
                previous->latest_next = step;
        }
        if (!(slot = step->next_slot))
            return id;
        previous = step;
    }
    return 0;
}

static uint64_t learn(const struct unwound *stack, uint64_t unloads)
{
    uint64_t id = id_of_kind(RECORD_STACK, unloads);
    for (size_t i = 0; i < stack->count; i++) {
        void *const *slot = stack->slots[i];
        id = id_mix(id, (uintptr_t)*slot);
        /* A stack that was cut short does not end there. */
        if (!steps || i + 1 == MAX_FRAMES)
            continue;
        uint64_t key = key_of(slot, unloads);
        struct step *step = place_for(key);
        *step = (struct step){key, slot, *slot, i + 1 < stack->count ? stack->slots[i + 1] : NULL, step};
    }
    return id;
}

static _Unwind_Reason_Code collect(struct _Unwind_Context *context, void *argument)
{
    struct unwound *stack = argument;
    void *const *slot = return_slot_below(_Unwind_GetCFA(context));
    void *const *previous = stack->slots[stack->count - 1];
    if (slot <= stack->slots[0])
        return _URC_NO_REASON;
    void *address = (void *)_Unwind_GetIP(context);
    if (!address || (uintptr_t)slot - (uintptr_t)previous > LARGEST_FRAME || *slot != address ||
        python_contains(address))
        return _URC_END_OF_STACK;
    stack->slots[stack->count++] = slot;
    return stack->count < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void format_build_id(const struct dl_phdr_info *module, char text[2 * LONGEST_BUILD_ID + 1])
{
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        const char *cursor = (const char *)(module->dlpi_addr + segment->p_vaddr), *end = cursor + segment->p_memsz;
        size_t pad = segment->p_align == 8 ? 7 : 3;
        while (segment->p_type == PT_NOTE && cursor + sizeof(ElfW(Nhdr)) <= end) {
            const ElfW(Nhdr) *note = (const void *)cursor;
            const unsigned char *bytes = (const void *)(cursor + ((sizeof *note + note->n_namesz + pad) & ~pad));
            if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && memcmp(note + 1, "GNU", 4) == 0)
                for (size_t i = 0; i < note->n_descsz && i < LONGEST_BUILD_ID; i++)
                    snprintf(text + 2 * i, 3, "%02x", bytes[i]);
            cursor = (const char *)bytes + ((note->n_descsz + pad) & ~pad);
        }
    }
}

struct description {
    const char *address;
    uintptr_t bias;
    char module[PATH_MAX], build_id[2 * LONGEST_BUILD_ID + 1];
};

static int describe_module(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    struct description *description = argument;
    if (!module_contains(module, description->address - 1))
        return 0;
    description->bias = module->dlpi_addr;
    format_build_id(module, description->build_id);
    /* The loader's name may be relative to a folder that the program has left. The kernel knows the real one. */
    const ElfW(Phdr) *first = module->dlpi_phdr;
    while (first->p_type != PT_LOAD)
        first++;
    uintptr_t page = (uintptr_t)getpagesize(), start = module->dlpi_addr + first->p_vaddr;
    char link[64];
    snprintf(link, sizeof link, "/proc/self/map_files/%lx-%lx", start & -page,
             (start + first->p_filesz + page - 1) & -page);
    const char *name = module->dlpi_name;
    if (readlink(*name ? link : "/proc/self/exe", description->module, PATH_MAX - 1) < 0 &&
        !realpath(name, description->module))
        snprintf(description->module, PATH_MAX, "%s", name);
    return 1;
}

static RARE void define_native_frame(uint64_t id, const void *address)
{
    /* A path is too long for a small stack. */
    struct description *description = calloc(1, sizeof *description);
    if (description) {
        description->address = address;
        for_each_module(describe_module, description);
    }
    struct frame_record frame = {
        .id = id, .position = (uintptr_t)address - (description ? description->bias : 0), .native = true};
    define_frame(&frame, description ? description->module : NULL, description ? description->build_id : NULL);
    free(description);
}

static bool is_own_code(const char *address)
{
    extern const char start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
    extern const char end[] __asm__("__etext") __attribute__((visibility("hidden")));
    return address >= start && address < end;
}

static RARE uint64_t unwind(void *const *slot, uint64_t unloads, struct unwound *ret)
{
    if (!steps)
        create_steps();
    ret->slots[0] = slot;
    ret->count = 1;
    _Unwind_Backtrace(collect, ret);
    return learn(ret, unloads);
}

static OUT_OF_LINE uint64_t define_native_stack(void *const *slot, uint64_t unloads, uint64_t python_id)
{
    int saved_errno = errno;
    struct unwound stack;
    uint64_t ids[1 + STACK_MAX_FRAMES];
    uint64_t id = ids[0] = id_mix(retrace(slot, unloads, &stack) ?: unwind(slot, unloads, &stack), python_id);
    if (!is_defined(id)) {
        size_t count = 0;
        for (size_t i = 0; i < stack.count; i++)
            if (!is_own_code(*stack.slots[i]) && !is_defined(ids[++count] = frame_id(unloads, *stack.slots[i])))
                define_native_frame(ids[count], *stack.slots[i]);
        count += python_define_frames(python_frame(python_thread()), ids + 1 + count, STACK_MAX_FRAMES - count);
        id = define_or_merge_stack(ids, count);
    }
    errno = saved_errno;
    return id;
}

HOT_PATH OUT_OF_LINE uint64_t native_stack(struct caller caller)
{
    uint64_t unloads = atomic_load_explicit(&unload_count, memory_order_relaxed);
    const void *frame = python_frame(python_thread());
    uint64_t python_id = frame ? python_stack_hash(frame) : 0;
    uint64_t addresses = retrace(caller.return_slot, unloads, NULL), id = id_mix(addresses, python_id);
    uint64_t known = !addresses ? 0 : is_defined(id) ? id : merged_stack(id);
    return known ? known : define_native_stack(caller.return_slot, unloads, python_id);
}

uint64_t short_stack(const void *const addresses[2])
{
    uint64_t unloads = atomic_load_explicit(&unload_count, memory_order_relaxed);
    uint64_t ids[] = {0, frame_id(unloads, addresses[0]), frame_id(unloads, addresses[1])};
    ids[0] = id_mix(id_of_kind(RECORD_STACK, ids[1]), ids[2]);
    if (!is_defined(ids[0])) {
        int saved_errno = errno;
        define_native_frame(ids[1], addresses[0]);
        define_native_frame(ids[2], addresses[1]);
        define_stack(ids, 2);
        errno = saved_errno;
    }
    return ids[0];
}

struct caller stack_frame_of(struct caller caller, const void *address)
{
    void *const *slot = caller.return_slot;
    if ((uintptr_t)address - (uintptr_t)slot > LARGEST_FRAME)
        return (struct caller){NULL};
    native_stack(caller);
    uint64_t unloads = atomic_load_explicit(&unload_count, memory_order_relaxed);
    /* Beyond what has just been confirmed, a step may be left over from another stack. */
    for (int count = 1; slot && (const void *)slot < address; count++) {
        const struct step *step = steps && count < MAX_FRAMES ? find_step(slot, unloads) : NULL;
        slot = step ? step->next_slot : NULL;
    }
    return (struct caller){slot};
}

static __attribute__((noinline)) uint64_t native_stack_here(void)
{
    uint64_t id = native_stack(THIS_CALLER);
    /* This frame must outlast the call. */
    __asm__ volatile("" ::: "memory");
    return id;
}

_Atomic uint64_t lent_stack;

OUT_OF_LINE uint64_t current_stack(void)
{
    const void *frame = python_frame(python_thread());
    if (frame)
        return python_stack_from(frame);
    uint64_t lent = lent_stack;
    return lent && is_defined(lent) ? lent : native_stack_here();
}
