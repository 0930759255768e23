/*
 * The ways between translated code, C and the program. Never run here: each thread copies this to
 * the start of its code, right after its `struct machine`. Nothing touches the program's stack, and
 * only the call of C changes the flags.
 */
#include "arch/aarch64/translate/machine.h"
#include "native/assembly.inc"

EACH_MACHINE_PLACE(SET_PLACE)

#define AT(offset) [x28, offset]
#define REGISTER(number) AT(MACHINE_REGISTERS + 8 * number)
#define SIXTEEN 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15

.macro FIND_MACHINE
    adr x28, .Lstart - MACHINE_SIZE
.endm

.macro MOVE_PAIR how, first, second
    \how x\first, x\second, REGISTER(\first)
.endm

.macro EACH_UP_TO_X27 how
    .irp pair, "0, 1", "2, 3", "4, 5", "6, 7", "8, 9", "10, 11", "12, 13", "14, 15", "16, 17", "18, 19", "20, 21", "22, 23", "24, 25", "26, 27"
    MOVE_PAIR \how, \pair
    .endr
.endm

/* Leaves x0 where the predicates begin, less a vector. */
.macro EACH_VECTOR how
    add x0, x28, MACHINE_VECTORS
    .irp n, SIXTEEN, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \how z\n, [x0, \n, mul vl]
    .endr
    addvl x0, x0, 31
.endm

.macro EACH_PREDICATE how
    .irp n, SIXTEEN
    \how p\n, [x0, 8 + \n, mul vl]
    .endr
.endm

    .arch armv8-a+sve
    .section .rodata
    .balign 4
.Lstart:
LABEL runtime_start

/* Goes to the translation of the address in x0, whose own value is saved. */
LABEL runtime_dispatch
    stp x1, x2, REGISTER(1)
    ldr x1, AT(MACHINE_FRAME_CHANGES)
    add x1, x1, 1
    str x1, AT(MACHINE_FRAME_CHANGES)
    ldr w1, AT(MACHINE_FUEL)
    sub w1, w1, 1
    str w1, AT(MACHINE_FUEL)
    cbz w1, 1f
    ldrb w1, AT(MACHINE_STALE)
    cbnz w1, 1f
    mov w1, TARGET_FACTOR & 0xffff
    movk w1, TARGET_FACTOR >> 16, lsl 16
    mul w1, w0, w1
    lsr w1, w1, 32 - TARGET_BITS
    ldr x2, AT(MACHINE_TARGETS)
    add x2, x2, x1, lsl 4
    ldp x1, x2, [x2]
    sub x1, x1, x0
    cbnz x1, 1f
    cbz x2, 1f
    mov x0, x28
    mov x28, x2
    ldp x1, x2, [x0, MACHINE_REGISTERS + 8]
    ldr x0, [x0, MACHINE_REGISTERS]
    br x28
1:  str x0, AT(MACHINE_INSTRUCTION_POINTER)
    ldr x0, REGISTER(0)
    ldp x1, x2, REGISTER(1)
    str x30, REGISTER(30)
    mov w30, REQUEST_INDIRECT
    b .Lcall_out

/* Where the stepper's slot comes back to. */
LABEL runtime_after_copy
    FIND_MACHINE
    str x30, REGISTER(30)
    mov w30, REQUEST_AFTER_COPY

/* Has C serve the request in x30, whose own value is saved, and goes where it says. */
LABEL runtime_call_out
.Lcall_out:
    str w30, AT(MACHINE_REQUEST)
    EACH_UP_TO_X27 stp
    str x29, REGISTER(29)
    mov x0, sp
    str x0, REGISTER(31)
    mrs x0, nzcv
    str x0, AT(MACHINE_FLAGS)
    ldrb w19, AT(MACHINE_KEEPS_VECTORS)
    cbz w19, 1f
    EACH_VECTOR str
    EACH_PREDICATE str
    rdffr p0.b
    str p0, [x0, 8 + 16, mul vl]
1:  ldr x0, AT(MACHINE_STACK)
    mov sp, x0
    mov x0, x28
    ldr x1, AT(MACHINE_SERVE)
    blr x1
    mov x30, x0
    cbz w19, 2f
    EACH_VECTOR ldr
    ldr p0, [x0, 8 + 16, mul vl]
    wrffr p0.b
    EACH_PREDICATE ldr
2:  ldr x0, AT(MACHINE_FLAGS)
    msr nzcv, x0
    ldr x0, REGISTER(31)
    mov sp, x0
    EACH_UP_TO_X27 ldp
    mov x29, x28
    mov x28, x30
    ldp x29, x30, [x29, MACHINE_REGISTERS + 8 * 29]
    br x28

/* After a call-out: on to more translated code. */
LABEL runtime_go_on
    FIND_MACHINE
    ldr x28, AT(MACHINE_NEXT)
    br x28

/*
 * After a call-out: back to the program's own code. A jump there would need a register, so a signal
 * handler does it, from the state in the machine. It must be the last routine.
 */
LABEL runtime_leave
    brk #0
LABEL runtime_end
