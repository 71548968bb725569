/* The machine's side of intercept.h. r11 carries no argument, so it takes the stub's number. */
#include <cet.h>

#include "tracer/hook/intercept.h"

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

    .section .note.GNU-stack, "", @progbits
