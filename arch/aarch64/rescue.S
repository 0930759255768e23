/*
 * No instruction jumps far without a register, so only rt_sigreturn can give a thread all of its
 * own. x7 stays as it is: at a system call's stop, ptrace shows something else in its place.
 */
#include "arch/rescue.h"
#include "native/assembly.inc"
#include "native/signal_frame.h"

#include <sys/syscall.h>

#define FRAME_SIZE (SIGNAL_FRAME_RECORDS + VECTOR_RECORD_SIZE + 16)
#define SAVED(number) (SIGNAL_FRAME_REGISTERS + 8 * (number))

/* Completes a frame that has its registers. x7 is in x19. */
.macro RETURN_THROUGH_FRAME
    str x19, [sp, #SAVED(7)]
    mov x0, #0
    add x1, sp, #SIGNAL_FRAME_STACK
    mov x8, #SYS_sigaltstack
    svc #0
    mov x1, #0
    add x2, sp, #SIGNAL_FRAME_MASK
    mov x3, #8
    mov x8, #SYS_rt_sigprocmask
    svc #0
    add x0, sp, #SIGNAL_FRAME_RECORDS
    mov x1, #VECTOR_RECORD_MAGIC & 0xffff
    movk x1, #VECTOR_RECORD_MAGIC >> 16, lsl #16
    movk x1, #VECTOR_RECORD_SIZE, lsl #32
    mrs x2, fpsr
    mrs x3, fpcr
    orr x2, x2, x3, lsl #32
    stp x1, x2, [x0], #16
    EACH_VECTOR_PAIR stp, x0
    str xzr, [x0, #512]
    mov x8, #SYS_rt_sigreturn
    svc #0
.endm

/* The copy starts a page, and adrp counts in units of 4 KiB. */
    .section readscope_rescue, "ax", @progbits
    .balign 4096
LABEL rescue_stubs
    .rept 2 * RESCUE_THREADS
    svc #0
    bl enter
    .endr

/* rescue_from_stub supplies all the other registers. */
enter:
    mov x1, sp
    sub sp, sp, #FRAME_SIZE
    sub x2, x30, #4
    str x0, [sp, #SAVED(RESCUE_RESULT)]
    str x1, [sp, #SAVED(RESCUE_STACK)]
    str x2, [sp, #SAVED(RESCUE_INSTRUCTION)]
    mov x19, x7
    add x0, sp, #SAVED(0)
    bl rescue_from_stub
    RETURN_THROUGH_FRAME

LABEL rescue_signal_return
    mov x8, #SYS_rt_sigreturn
    svc #0

LABEL rescue_call
    mov x8, x0
    mov x0, x1
    mov x1, x2
    mov x2, x3
    mov x3, x4
    mov x4, x5
    mov x5, #0
    svc #0
    ret

    .section .rodata
    .balign 8
LABEL rescue_foothold
    svc #0
    mov x19, x7
    sub sp, sp, #FRAME_SIZE
    mov x0, #2 /* SIG_SETMASK */
    adr x1, 2f
    mov x2, #0
    mov x3, #8
    mov x8, #SYS_rt_sigprocmask
    svc #0
    add x2, sp, #SAVED(0)
    mov x3, #RESCUE_REGISTERS
1:  ldr x4, [x1, #8]!
    str x4, [x2], #8
    subs x3, x3, #1
    b.ne 1b
    RETURN_THROUGH_FRAME
    .balign 8
LABEL rescue_foothold_end
2:
