/* The runtime's library, which the tracer carries. The build has made it just before. */
    .section .rodata
    .balign 16
    .globl embedded_runtime
embedded_runtime:
    .incbin RUNTIME_LIBRARY

    .section .note.GNU-stack, "", %progbits
