/* Stands between a caller and an operator's entry point, and passes on every argument and result. See direct.h. */
#include "tracer/hosts/pytorch/direct.h"

/* struct direct_frame lies below the arguments, and begins with the entry. */
#define FRAME (-DIRECT_FRAME_BYTES - ARGUMENTS_BYTES)(%rbp)

    .text

    .balign DIRECT_STUB_BYTES
    .globl direct_stubs
    .hidden direct_stubs
direct_stubs:
    .cfi_startproc
    .set number, 0
    .rept DIRECT_MAX_ENTRIES
    lea direct_entries + number * DIRECT_ENTRY_BYTES(%rip), %r11
    jmp .Lgate
    .balign DIRECT_STUB_BYTES
    .set number, number + 1
    .endr

.Lgate: /* is_inside_kernel() */
    mov kernel_watch@gottpoff(%rip), %rax
    mov %fs:(%rax), %r10
    mov (%r10), %r10
    cmp %fs:8(%rax), %r10
    jne direct_call
    jmp *(%r11)
    .cfi_endproc
    .size direct_stubs, . - direct_stubs
    .type direct_stubs, @function

.macro result_registers action
    \action mov, rax, 0
    \action mov, rdx, 8
    \action movups, xmm0, ARGUMENTS_VECTORS
    \action movups, xmm1, (ARGUMENTS_VECTORS + 16)
.endm

    .type direct_call, @function
direct_call:
    .cfi_startproc
    .cfi_personality 0x1b, direct_unwind
    enter_frame (DIRECT_FRAME_BYTES + ARGUMENTS_BYTES)
    argument_registers save
    mov %r11, FRAME
    mov %rsp, %rdi
    call direct_enter

    /* It returns an even number of stack words to pass on. */
1:  test %rax, %rax
    jz 2f
    pushq 8(%rbp, %rax, 8)
    dec %rax
    jmp 1b
2:  argument_registers restore
    mov FRAME, %r11
    call *(%r11)

    result_registers save
    lea FRAME, %rdi
    mov %rax, %rsi
    call direct_leave
    result_registers restore
    leave_frame
    ret
    .cfi_endproc
    .size direct_call, . - direct_call

    .section .note.GNU-stack, "", @progbits
