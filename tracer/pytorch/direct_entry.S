/* Stands between a caller and an operator's entry point, and passes on every argument and result. See direct.h. */
#include "tracer/pytorch/direct.h"

/* struct direct_frame */
#define FRAME(offset) (offset - DIRECT_FRAME_BYTES)(%rbp)
#define STACK 48
#define FLOATS 56
#define ENTRY 120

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

.macro for_each_argument_register move_integer, move_float
    .set offset, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9
    \move_integer \register, offset
    .set offset, offset + 8
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    \move_float xmm\number, (FLOATS + 8 * \number)
    .endr
.endm
.macro save register, offset
    movq %\register, FRAME(\offset)
.endm
.macro restore register, offset
    movq FRAME(\offset), %\register
.endm

    .type direct_call, @function
direct_call:
    .cfi_startproc
    .cfi_personality 0x1b, direct_unwind
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $DIRECT_FRAME_BYTES, %rsp
    for_each_argument_register save, save
    lea 16(%rbp), %rax
    mov %rax, FRAME(STACK)
    mov %r11, FRAME(ENTRY)
    mov %rsp, %rdi
    call direct_enter

    /* It returns an even number of stack words to pass on. */
1:  test %rax, %rax
    jz 2f
    pushq 8(%rbp, %rax, 8)
    dec %rax
    jmp 1b
2:  for_each_argument_register restore, restore
    mov FRAME(ENTRY), %r11
    call *(%r11)

    save rax, 0
    save rdx, 8
    save xmm0, FLOATS
    save xmm1, (FLOATS + 8)
    lea FRAME(0), %rdi
    mov %rax, %rsi
    call direct_leave
    restore rax, 0
    restore rdx, 8
    restore xmm0, FLOATS
    restore xmm1, (FLOATS + 8)
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size direct_call, . - direct_call

    .section .note.GNU-stack, "", @progbits
