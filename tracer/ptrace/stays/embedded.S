/* The runtime's library, which the build has made just before. */
    .section .rodata
    .balign 16
    .globl embedded_runtime
embedded_runtime:
    .incbin RUNTIME_LIBRARY

    .section .note.GNU-stack, "", %progbits
