#include "tracer/borrow/allocator.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tracer/hook/imports.h"

enum { MAX_LISTENERS = 2 };

static const struct release_listener *_Atomic listeners[MAX_LISTENERS];
static allocation_listener *_Atomic malloc_listener;

static struct dl_phdr_info allocator;
static bool sees_allocator; /* it is a shared library, so all calls to it pass through import slots */
static bool has_sanitizer;
static size_t (*usable_size)(const void *block);

/* ---- Telling the listeners ---- */

static struct ss_span span_of(const void *start, size_t bytes)
{
    return (struct ss_span){(intptr_t)start, (int64_t)((uintptr_t)start + bytes)};
}

static struct ss_span block_at(const void *start)
{
    return span_of(start, start ? usable_size(start) : 0);
}

static struct ss_span pages_at(const void *start, size_t bytes)
{
    size_t page = (size_t)getpagesize();
    return span_of(start, (bytes + page - 1) & -page);
}

static void tell_released(struct ss_span bytes, struct caller caller)
{
    for (int i = 0; bytes.begin < bytes.end && i < MAX_LISTENERS && listeners[i]; i++)
        listeners[i]->released(bytes, caller);
}

struct move {
    struct ss_span bytes;
    struct caller caller;
    int count;
    uint64_t values[MAX_LISTENERS];
};

static struct move tell_moving(struct ss_span bytes, struct caller caller)
{
    struct move move = {bytes, caller};
    for (; bytes.begin < bytes.end && move.count < MAX_LISTENERS && listeners[move.count]; move.count++)
        move.values[move.count] = listeners[move.count]->moving(bytes, caller);
    return move;
}

/* `kept` of the bytes are still where they were. */
static void tell_moved(const struct move *move, size_t kept)
{
    struct ss_span lost = move->bytes;
    lost.begin = kept < (size_t)(lost.end - lost.begin) ? lost.begin + (int64_t)kept : lost.end;
    for (int i = 0; i < move->count; i++)
        listeners[i]->moved(move->bytes, lost, move->values[i], move->caller);
}

static void *tell_allocated(void *block, size_t bytes, const void *code)
{
    allocation_listener *listener = malloc_listener;
    if (listener && block)
        listener((struct ss_span){(intptr_t)block, (intptr_t)block + (intptr_t)bytes}, code);
    return block;
}

/* ---- The hooks ---- */

static void on_free(void *block)
{
    tell_released(block_at(block), THIS_CALLER);
    free(block);
}

static void *on_realloc(void *block, size_t bytes)
{
    struct move move = tell_moving(block_at(block), THIS_CALLER);
    void *result = realloc(block, bytes);
    bool has_failed = !result && bytes;
    tell_moved(&move, has_failed ? SIZE_MAX : (intptr_t)result == move.bytes.begin ? bytes : 0);
    return tell_allocated(result, bytes, __builtin_return_address(0));
}

static void *on_malloc(size_t bytes)
{
    return tell_allocated(malloc(bytes), bytes, __builtin_return_address(0));
}

static void *on_calloc(size_t count, size_t bytes)
{
    return tell_allocated(calloc(count, bytes), count * bytes, __builtin_return_address(0));
}

/* These two may fail, so they count as moves. */
static int on_munmap(void *start, size_t bytes)
{
    struct move move = tell_moving(pages_at(start, bytes), THIS_CALLER);
    int result = munmap(start, bytes);
    tell_moved(&move, result ? SIZE_MAX : 0);
    return result;
}

static void *on_mremap(void *start, size_t old_bytes, size_t bytes, int flags, void *fixed)
{
    struct move move = tell_moving(pages_at(start, old_bytes), THIS_CALLER);
    void *result = mremap(start, old_bytes, bytes, flags, fixed);
    bool is_kept = result == MAP_FAILED || flags & MREMAP_DONTUNMAP;
    tell_moved(&move, is_kept ? SIZE_MAX : result == start ? (size_t)pages_at(NULL, bytes).end : 0);
    return result;
}

/* The C++ library's operator delete calls free(). An allocator that has its own does not. */
#define DELETES(X) \
    X(_ZdlPv)      \
    X(_ZdaPv)      \
    X(_ZdlPvm)     \
    X(_ZdaPvm) X(_ZdlPvSt11align_val_t) X(_ZdaPvSt11align_val_t) X(_ZdlPvmSt11align_val_t) X(_ZdaPvmSt11align_val_t)

#define DEFINE_DELETE(symbol)                                              \
    static void (*real##symbol)(void *block, size_t second, size_t third); \
    static void on##symbol(void *block, size_t second, size_t third)       \
    {                                                                      \
        tell_released(block_at(block), THIS_CALLER);                       \
        real##symbol(block, second, third);                                \
    }
DELETES(DEFINE_DELETE)

static void *find_in_allocator(const char *symbol)
{
    void *function = find_symbol(symbol);
    return module_contains(&allocator, function) ? function : NULL;
}

/* A sanitizer has hooks of its own, which work even where it is linked statically. */
static void on_sanitizer_malloc(const volatile void *block, size_t bytes)
{
    tell_allocated((void *)block, bytes, NULL);
}

static int (*sanitizer_owns)(const volatile void *block);

static void on_sanitizer_free(const volatile void *block)
{
    if (sanitizer_owns(block))
        tell_released(block_at((const void *)block), THIS_CALLER);
}

static bool hook_sanitizer(void)
{
    int (*install)(void (*)(const volatile void *, size_t), void (*)(const volatile void *)) =
        find_symbol("__sanitizer_install_malloc_and_free_hooks");
    sanitizer_owns = find_symbol("__sanitizer_get_ownership");
    usable_size = find_symbol("__sanitizer_get_allocated_size");
    return install && sanitizer_owns && usable_size && install(on_sanitizer_malloc, on_sanitizer_free);
}

/* The first module that defines free() is the one in use, and only it knows the size of a block. */
static int find_allocator(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (!module_export(module, "free"))
        return 0;
    allocator = *module;
    usable_size = module_export(module, "malloc_usable_size");
    return 1;
}

static void hook_releases(void)
{
#define DELETE_HOOK(symbol) {#symbol, on##symbol, &real##symbol, HOOK_OPTIONAL},
    static const struct import_hook page_hooks[] = {{"munmap", on_munmap}, {"mremap", on_mremap}, {0}},
                                    block_hooks[] = {{"free", on_free}, {"realloc", on_realloc}, {0}},
                                    delete_hooks[] = {DELETES(DELETE_HOOK){0}};
    static struct import_table pages = {page_hooks, .spares_variables = true},
                               blocks = {block_hooks, .spares_variables = true},
                               deletes = {delete_hooks, find_in_allocator, .spares_variables = true};
    int saved_errno = errno;
    hook_imports(&pages);
    has_sanitizer = hook_sanitizer();
    if (!has_sanitizer && for_each_module(find_allocator, NULL) && usable_size) {
        sees_allocator = *allocator.dlpi_name;
        hook_imports(&blocks);
        hook_imports(&deletes);
    }
    errno = saved_errno;
}

void allocator_listen(const struct release_listener *listener)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    for (int i = 0; i < MAX_LISTENERS; i++)
        if (atomic_compare_exchange_strong(&listeners[i], &(const struct release_listener *){NULL}, listener))
            break;
    pthread_once(&once, hook_releases);
}

bool allocator_listen_to_malloc(allocation_listener *listener)
{
    static const struct import_hook hooks[] = {{"malloc", on_malloc}, {"calloc", on_calloc}, {0}};
    static struct import_table table = {hooks, .spares_variables = true};
    malloc_listener = listener;
    if (sees_allocator)
        hook_imports(&table);
    return sees_allocator || has_sanitizer;
}
