#pragma once

#include <stddef.h>
#include <stdint.h>

/* The top `bits` bits of a hash of an address, to index a table. */
static inline size_t address_slot(const void *address, int bits)
{
    return (uintptr_t)address * 0x9e3779b97f4a7c15U >> (64 - bits);
}
