/* old_format.py, as a string. */
    .section .rodata
    .globl spyre_old_format_script

spyre_old_format_script:
    .incbin "old_format.py"
    .byte 0

    .section .note.GNU-stack, "", %progbits
