/* The page's files as C strings. meson.build defines STYLES and SCRIPTS. */

    .section .note.GNU-stack, "", %progbits
    .section .rodata
    .globl html_template, html_styles, html_scripts

html_template:
    .incbin "page.html"
    .byte 0

html_styles:
    .irp name, STYLES
    .incbin "styles/\name"
    .endr
    .byte 0

/* Each script's name and then its text. An empty name ends the list. */
html_scripts:
    .irp name, SCRIPTS
    .asciz "\name"
    .incbin "scripts/\name"
    .byte 0
    .endr
    .byte 0
