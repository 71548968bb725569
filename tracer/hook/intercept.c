#include "tracer/hook/intercept.h"

#include <stdio.h>
#include <string.h>

#include "tracer/process/settings.h"
#include "tracer/record/definitions.h"
#include "tracer/record/operation.h"

enum { SLOT_BITS = 13 };
_Static_assert(INTERCEPT_COUNT == 1 << SLOT_BITS, "intercepts are found by hash");

extern const char intercept_stubs[INTERCEPT_COUNT][STUB_BYTES];

static struct intercept intercepts[INTERCEPT_COUNT];
static size_t intercept_count;
static uint16_t by_original[2 * INTERCEPT_COUNT]; /* numbers, from 1 */

static const struct blind_spot unhooked = {
    "unhooked", "some calls of a library could not be intercepted",
    "At most 8192 imported routines are followed, in modules whose tables can be made writable."};

/* Returns where the stub jumps, or NULL if it returns. */
__attribute__((used)) void *intercept_dispatch(unsigned number, struct arguments *arguments);

void *intercept_dispatch(unsigned number, struct arguments *arguments)
{
    struct intercept *intercept = &intercepts[number];
    return intercept->handler(intercept, arguments) ? NULL : intercept->real;
}

size_t intercept_number(const struct intercept *intercept)
{
    return (size_t)(intercept - intercepts);
}

/* Slots that hold one function share a stub, so that pointers to it stay equal. NULL if all stubs are taken. */
static struct intercept *intercept_for(void *original, const char *symbol)
{
    size_t at = address_slot(original, SLOT_BITS + 1);
    for (; by_original[at]; at = (at + 1) % (2 * (size_t)INTERCEPT_COUNT)) {
        struct intercept *known = &intercepts[by_original[at] - 1];
        if (known->original == original && strncmp(known->symbol, symbol, sizeof known->symbol - 1) == 0)
            return known;
    }
    if (intercept_count == INTERCEPT_COUNT)
        return NULL;
    struct intercept *fresh = &intercepts[intercept_count++];
    by_original[at] = (uint16_t)intercept_count;
    fresh->original = original;
    snprintf(fresh->symbol, sizeof fresh->symbol, "%s", symbol);
    return fresh;
}

const struct intercept *intercept_prepare(const struct dl_phdr_info *module, const struct import *import,
                                          intercept_handler *handler)
{
    /* Leave out a weak symbol that nothing defines, and a slot that has been taken over before. */
    if (!*import->slot || !module_contains(module, (void *)import->slot) ||
        (uintptr_t)*import->slot - (uintptr_t)intercept_stubs < sizeof intercept_stubs)
        return NULL;
    struct intercept *intercept = intercept_for(*import->slot, import->symbol);
    if (!intercept) {
        report_unchecked(&unhooked, 0);
        return NULL;
    }
    intercept->real = intercept->original;
    intercept->handler = handler;
    return intercept;
}

void intercept_install(const struct dl_phdr_info *module, const struct import *import,
                       const struct intercept *intercept)
{
    /*
     * A slot that is bound lazily leads into the loader, which would then overwrite it. So its relocation is pointed at
     * `real`: the loader still chooses the function, by its own rules, and leaves the address there.
     */
    bool may_be_lazy =
        ELF64_R_TYPE(import->relocation->r_info) == RELOCATION_CALL && module_contains(module, *import->slot);
    void *offset = (void *)((uintptr_t)&intercept->real - module->dlpi_addr);
    if ((may_be_lazy && !module_store(module, (void **)&import->relocation->r_offset, offset)) ||
        !module_store(module, import->slot, intercept_stub(intercept)))
        report_unchecked(&unhooked, 0);
    else
        debug("hooked %s in %s", import->symbol, *module->dlpi_name ? module_file_name(module) : "the program");
}

struct request {
    void *function;
    const char *symbol;
    intercept_handler *handler;
    struct intercept *intercept;
};

static int serve(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)module, (void)size;
    struct request *request = context;
    request->intercept = intercept_for(request->function, request->symbol);
    if (request->intercept) {
        request->intercept->real = request->function;
        request->intercept->handler = request->handler;
    }
    return 1;
}

const struct intercept *intercept_function(void *function, const char *symbol, intercept_handler *handler)
{
    struct request request = {function, symbol, handler};
    /* Visitors of modules take turns, which is what guards the table. */
    for_each_module(serve, &request);
    return request.intercept;
}

void *intercept_stub(const struct intercept *intercept)
{
    return (void *)intercept_stubs[intercept_number(intercept)];
}
