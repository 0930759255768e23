/* Runs a sequence from known registers, and notes what they come to hold. */
#define SOME 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define MORE 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29

    .arch armv8-a+sve
    .text
    .globl run_sequence, note_registers

/* Changes neither registers nor flags. The caller has pushed its x30. */
note_registers:
    stp x0, x1, [sp, #-16]!
    adrp x1, notes_end
    ldr x0, [x1, :lo12:notes_end]
    add x0, x0, #8 * 32
    str x0, [x1, :lo12:notes_end]
    .irp n, SOME, MORE
    str x\n, [x0, #-8]!
    .endr
    .irp place, 0, 8, 16
    ldr x1, [sp, #\place]
    str x1, [x0, #-8]!
    .endr
    mrs x1, nzcv
    str x1, [x0, #-8]
    ldp x0, x1, [sp], #16
    ret

/* Leaves x0 at `vectors`. */
.macro MOVE_VECTORS how
    adrp x1, vector_size
    ldr w1, [x1, :lo12:vector_size]
    adrp x0, vectors
    add x0, x0, :lo12:vectors
    cbnz w1, 1f
    .irp n, 0, 1, SOME, MORE, 30, 31
    \how q\n, [x0, #16 * \n]
    .endr
    b 2f
1:  .irp n, 0, 1, SOME, MORE, 30, 31
    \how z\n, [x0, #\n, mul vl]
    .endr
    addvl x1, x0, #31
    .irp n, 0, 1, SOME
    \how p\n, [x1, #8 + \n, mul vl]
    .endr
2:
.endm

.macro MOVE_KEPT how
    .irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
    \how x\n, [sp, #8 * (\n - 19)]
    .endr
    .irp n, 8, 9, 10, 11, 12, 13, 14, 15
    \how d\n, [sp, #32 + 8 * \n]
    .endr
.endm

run_sequence:
    sub sp, sp, #160
    MOVE_KEPT str
    mov x30, x0
    MOVE_VECTORS ldr
    .irp n, 1, SOME, MORE, 0
    ldr x\n, [x0, #8 * \n]
    .endr
    cmp x0, x1
    blr x30
    MOVE_VECTORS str
    MOVE_KEPT ldr
    add sp, sp, #160
    ret

    .section .note.GNU-stack, "", @progbits
