/*
 * From a stub to the dispatcher and back. A system call changes only x0, so everything else is
 * kept: the flags and, by never using them, the vector registers. The stub has pushed x16 and x30.
 * The unwind rules make this look like a signal just after the original instruction, since a
 * cancelled thread unwinds through here.
 */
#include "arch/aarch64/hooks/stub.h"
#include "native/assembly.inc"
#include "native/hooks.h"
#include "native/signal_frame.h"

#define FRAME_SIZE 592
#define CALLERS_STACK (FRAME_SIZE + 16)
#define SAVED_FLAGS 16
#define X(number) (8 * (number)) /* in the struct hook_frame, which x16 points at */

/* Those that a function may change, and x19. */
.macro EACH_SCRATCH_REGISTER pair, single
    \pair x0, x1, [x16, #X(0)]
    \pair x2, x3, [x16, #X(2)]
    \pair x4, x5, [x16, #X(4)]
    \pair x6, x7, [x16, #X(6)]
    \pair x8, x9, [x16, #X(8)]
    \pair x10, x11, [x16, #X(10)]
    \pair x12, x13, [x16, #X(12)]
    \pair x14, x15, [x16, #X(14)]
    \pair x17, x18, [x16, #X(17)]
    \single x19, [x16, #X(19)]
.endm

/*
 * For a call that returns to that place in a stub. Leaves the struct hook_frame in x0. No unwinder
 * needs x17, so its column serves for the return address.
 */
.macro BUILD_FRAME place
    .cfi_signal_frame
    .cfi_return_column x17
    .cfi_undefined x17
    CALL_TARGET
    sub sp, sp, #FRAME_SIZE
    add x16, sp, #SIGNAL_FRAME_REGISTERS
    EACH_SCRATCH_REGISTER stp, str
    stp x20, x21, [x16, #X(20)]
    stp x22, x23, [x16, #X(22)]
    stp x24, x25, [x16, #X(24)]
    stp x26, x27, [x16, #X(26)]
    stp x28, x29, [x16, #X(28)]
    ldr x1, [sp, #FRAME_SIZE + 8]
    add x2, sp, #CALLERS_STACK
    stp x1, x2, [x16, #X(30)]
    ldr x3, [x30, #STUB_RETURN_ADDRESS - \place]
    stp x3, xzr, [x16, #X(32)]
    mrs x4, nzcv
    stp x4, x30, [sp, #SAVED_FLAGS]
    stp x29, x3, [sp]
    mov x29, sp
    .cfi_def_cfa sp, CALLERS_STACK
    .cfi_offset x17, SIGNAL_FRAME_REGISTERS + X(32) - CALLERS_STACK
    .irp number, 19, 29, 30
    .cfi_offset x\number, SIGNAL_FRAME_REGISTERS + X(\number) - CALLERS_STACK
    .endr
    mov x0, x16
.endm

/* Tells the stub in x16 whether to make the call itself. */
.macro LEAVE_FRAME
    add x16, sp, #SIGNAL_FRAME_REGISTERS
    ldp x4, x30, [sp, #SAVED_FLAGS]
    msr nzcv, x4
    EACH_SCRATCH_REGISTER ldp, ldr
    ldr x29, [x16, #X(29)]
    ldr x16, [x16, #FRAME_GOES_NATIVE]
    add sp, sp, #FRAME_SIZE
    .cfi_undefined x17
    ret
.endm

.macro THREAD_VARIABLE register, name
    adrp \register, :gottprel:\name
    ldr \register, [\register, #:gottprel_lo12:\name]
    add \register, \register, x1
.endm

#define HOLD_DEPTH 0
#define HOLD_KEPT 4

FUNCTION hook_entry
    BUILD_FRAME STUB_ENTERED
    mrs x1, tpidr_el0
    THREAD_VARIABLE x2, thread_guests
    ldr x2, [x2]
    cbnz x2, 2f
    THREAD_VARIABLE x19, host_signal_hold
    ldr w2, [x19, #HOLD_DEPTH]
    add w2, w2, #1
    str w2, [x19, #HOLD_DEPTH]
LABEL hook_entry_holding
    bl dispatch
    ldr w2, [x19, #HOLD_DEPTH]
    sub w2, w2, #1
    str w2, [x19, #HOLD_DEPTH]
    cbnz w2, 1f
    ldr w2, [x19, #HOLD_KEPT]
    cbz w2, 1f
    mov x0, #0
    bl host_release_signal
    b 1f
2:  bl dispatch_with_guests
1:  LEAVE_FRAME
LABEL hook_entry_end
END hook_entry

FUNCTION hook_after_native
    BUILD_FRAME STUB_RESUME
    bl dispatch_after_native
    LEAVE_FRAME
END hook_after_native

FUNCTION skip_blocks_without_call
    mov w2, #1
    movk w2, #0xd400, lsl #16
    dup v4.4s, w2
    sub x1, x1, #64
    b 2f
1:  ld1 {v0.4s - v3.4s}, [x0]
    .irp register, v0, v1, v2, v3
    cmeq \register\().4s, \register\().4s, v4.4s
    .endr
    orr v0.16b, v0.16b, v1.16b
    orr v2.16b, v2.16b, v3.16b
    orr v0.16b, v0.16b, v2.16b
    umaxp v0.4s, v0.4s, v0.4s
    fmov x2, d0
    cbnz x2, 3f
    add x0, x0, #64
2:  cmp x0, x1
    b.ls 1b
3:  ret
END skip_blocks_without_call

/* These are copied. The branches between them, and that back to the program, are filled in. */
    .section .rodata
    .balign 8
LABEL stub_pattern
    stp x16, x30, [sp, #-16]!
    bl .
    .org stub_pattern + STUB_ENTERED
    cbz x16, 1f
    ldp x16, x30, [sp], #16
    .org stub_pattern + STUB_NATIVE
    svc #0
    stp x16, x30, [sp, #-16]!
    bl .
    .org stub_pattern + STUB_RESUME
1:  ldp x16, x30, [sp], #16
    .org stub_pattern + STUB_BACK
    brk #0
    .org stub_pattern + STUB_SIZE

LABEL far_jump_pattern
    ldr x16, . + 8
    br x16
