#include "tracer/hosts/compiled/lifelines.h"

#include "core/support/address_slot.h"
#include "tracer/record/operation.h"

/* A token is an address, with a serial number in the bits that addresses do not use. */
enum { SLOT_BITS = 14, ADDRESS_BITS = 48 };

static _Atomic uint64_t tokens[1 << SLOT_BITS];

static uint64_t id_of(uint64_t token)
{
    return token & ((UINT64_C(1) << ADDRESS_BITS) - 1);
}

static _Atomic uint64_t *slot_of(uint64_t token)
{
    return &tokens[address_slot((const void *)id_of(token), SLOT_BITS)];
}

static void on_release(const void *id)
{
    _Atomic uint64_t *slot = slot_of((uintptr_t)id);
    if (id_of(atomic_load_explicit(slot, memory_order_relaxed)) == (uintptr_t)id)
        *slot = 0;
}

uint64_t lifeline_attach(uint64_t id)
{
    static _Atomic uint64_t serial;
    uint64_t token = *slot_of(id);
    if (id_of(token) == id)
        return token;
    release_listener = on_release;
    token = id | (atomic_fetch_add(&serial, 1) + 1) << ADDRESS_BITS;
    *slot_of(id) = token;
    return token;
}

bool lifeline_holds(uint64_t token)
{
    return token && *slot_of(token) == token;
}
