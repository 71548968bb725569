/* Rows of entry points that differ only in the number that they pass on. */
#include <cet.h>

#include "tracer/arch/arch.h"

    .text

/* For hook/intercept.h. r11 carries no argument, so it takes the stub's number. */
    .globl intercept_stubs
    .hidden intercept_stubs
    .type intercept_stubs, @function
    .balign STUB_BYTES
intercept_stubs:
    .cfi_startproc
    .set number, 0
    .rept INTERCEPT_COUNT
    _CET_ENDBR
    mov $number, %r11d
    {disp32} jmp 1f
    .balign STUB_BYTES
    .set number, number + 1
    .endr

1:  enter_frame ARGUMENTS_BYTES
    argument_registers save
    mov %r11d, %edi
    mov %rsp, %rsi
    and $-16, %rsp
    call intercept_dispatch
    mov %rax, %r11
    argument_registers restore
    leave_frame
    test %r11, %r11
    jz 2f
    jmp *%r11
2:  ret
    .cfi_endproc
    .size intercept_stubs, . - intercept_stubs

/* For python/methods.h. The number becomes the sixth argument. */
    .globl method_stubs
    .hidden method_stubs
    .type method_stubs, @function
    .balign STUB_BYTES
method_stubs:
    .cfi_startproc
    .set number, 0
    .rept METHOD_STUB_COUNT
    _CET_ENDBR
    mov $number, %r9d
    jmp method_dispatch
    .balign STUB_BYTES
    .set number, number + 1
    .endr
    .cfi_endproc
    .size method_stubs, . - method_stubs

    .section .note.GNU-stack, "", @progbits
