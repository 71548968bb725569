/*
 * The arguments of a call that passes through one of the tracer's stubs, where the System V ABI puts them. A stub makes
 * a frame and saves the registers right below it, so that they and the caller's stack form one structure.
 */
#pragma once

#define ARGUMENTS_BYTES 192
#define ARGUMENTS_VECTORS 64

#ifdef __ASSEMBLER__
/* clang-format off */

#define ARGUMENT(offset) (offset - ARGUMENTS_BYTES)(%rbp)

.macro enter_frame bytes
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $\bytes, %rsp
.endm

.macro leave_frame
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
.endm

.macro save move, register, offset
    \move %\register, ARGUMENT(\offset)
.endm

.macro restore move, register, offset
    \move ARGUMENT(\offset), %\register
.endm

/* `action` is save or restore. */
.macro argument_registers action
    .set offset, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    \action mov, \register, offset
    .set offset, offset + 8
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    \action movups, xmm\number, (ARGUMENTS_VECTORS + 16 * \number)
    .endr
.endm

/* clang-format on */
#else

#include <stddef.h>
#include <stdint.h>

enum { INTEGER_REGISTERS = 6, VECTOR_REGISTERS = 8 };

struct arguments {
    uint64_t integers[INTEGER_REGISTERS];
    uint64_t result; /* rax: it counts the vectors of a variadic call, until a handler leaves the result here */
    uint64_t padding;
    union {
        double real;
        float single;
        char bytes[16];
    } vectors[VECTOR_REGISTERS];
    void *frame_pointer, *return_address;
    uint64_t stack[];
};

_Static_assert(offsetof(struct arguments, vectors) == ARGUMENTS_VECTORS &&
                   offsetof(struct arguments, frame_pointer) == ARGUMENTS_BYTES,
               "stubs lay it out");

/* Where the argument at `index` among those that are integers or pointers lies. */
static inline const uint64_t *integer_word(const struct arguments *arguments, size_t index)
{
    return index < INTEGER_REGISTERS ? &arguments->integers[index] : &arguments->stack[index - INTEGER_REGISTERS];
}

static inline uint64_t integer_argument(const struct arguments *arguments, size_t index)
{
    return *integer_word(arguments, index);
}

#endif
