/* For every processor's .S files. */
.macro LABEL name
    .globl \name
    .hidden \name
\name:
.endm

.macro FUNCTION name
    .p2align 4
    .type \name, @function
    LABEL \name
    .cfi_startproc
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

    .section .note.GNU-stack, "", @progbits
    .text
