/* The machine's side of intercept.h. r11 carries no argument, so it takes the stub's number. */
#include <cet.h>

#include "tracer/intercept.h"

#define VECTORS 64
#define SAVED_BYTES 192

    .text
    .globl intercept_stubs
    .hidden intercept_stubs
    .type intercept_stubs, @function
    .balign INTERCEPT_STUB_BYTES
intercept_stubs:
    .cfi_startproc
    .set number, 0
    .rept INTERCEPT_COUNT
    _CET_ENDBR
    mov $number, %r11d
    {disp32} jmp 1f
    .balign INTERCEPT_STUB_BYTES
    .set number, number + 1
    .endr

1:  push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $SAVED_BYTES, %rsp
    .set at, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    mov %\register, at(%rsp)
    .set at, at + 8
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, VECTORS + 16 * \n(%rsp)
    .endr

    mov %r11d, %edi
    mov %rsp, %rsi
    and $-16, %rsp
    call intercept_dispatch
    mov %rax, %r11

    .set at, -SAVED_BYTES
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    mov at(%rbp), %\register
    .set at, at + 8
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups VECTORS + 16 * \n - SAVED_BYTES(%rbp), %xmm\n
    .endr
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    test %r11, %r11
    jz 2f
    jmp *%r11
2:  ret
    .cfi_endproc
    .size intercept_stubs, . - intercept_stubs

    .section .note.GNU-stack, "", @progbits
