/* ELF and stack frames on x86-64. */
#pragma once

/* Of stubs.S. */
#define STUB_BYTES 16
#define INTERCEPT_COUNT 8192
#define METHOD_STUB_COUNT 32768

#ifndef __ASSEMBLER__

#include <elf.h>
#include <stdint.h>

enum {
    ELF_MACHINE = EM_X86_64,
    /* The relocations that put a symbol's address into a word. Only the first can be bound lazily. */
    RELOCATION_CALL = R_X86_64_JUMP_SLOT,
    RELOCATION_DATA = R_X86_64_GLOB_DAT,
    RELOCATION_WORD = R_X86_64_64,
};

/* The word that holds the current function's return address. Using it gives the function a frame pointer. */
#define THIS_RETURN_SLOT ((void *const *)__builtin_frame_address(0) + 1)

/* The same for an unwound frame, from the stack pointer at its call: the call pushed the return address below that. */
static inline void *const *return_slot_below(uintptr_t frame_address)
{
    return (void *const *)frame_address - 1;
}

/* Adds in one instruction, which a signal cannot split. Unlike an atomic one, it does not wait for earlier stores. */
static inline uint64_t fetch_add_on_one_thread(_Atomic uint64_t *word, uint64_t value)
{
    __asm__ volatile("xadd %0, %1" : "+r"(value), "+m"(*(uint64_t *)word));
    return value;
}

#endif
