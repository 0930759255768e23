#include "native/assembly.inc"

#include <sys/syscall.h>

FUNCTION program_syscall
    mov x8, x0
    mov x9, x2
    mov w10, #1
    ldp x2, x3, [x1, #16]
    ldp x4, x5, [x1, #32]
    ldp x0, x1, [x1]
    svc #0
LABEL program_syscall_returned
    strb w10, [x9]
    ret
END program_syscall

/* It goes upwards, and touches no byte outside its ranges. */
FUNCTION copy_or_fail
LABEL copy_by_pairs
LABEL copy_may_fault
    subs x2, x2, #16
    b.lo 2f
1:  ldp x3, x4, [x1], #16
    stp x3, x4, [x0], #16
    subs x2, x2, #16
    b.hs 1b
2:  tbz x2, #3, 3f
    ldr x3, [x1], #8
    str x3, [x0], #8
3:  ands x2, x2, #7
    b.eq 5f
4:  ldrb w3, [x1], #1
    strb w3, [x0], #1
    subs x2, x2, #1
    b.ne 4b
5:  mov w0, #1
    ret
LABEL copy_failed
    mov w0, #0
    ret
END copy_or_fail

FUNCTION fill_by_pairs
    subs x2, x2, #16
    b.lo 2f
1:  stp x1, x1, [x0], #16
    subs x2, x2, #16
    b.hs 1b
2:  ands x2, x2, #15
    b.eq 4f
3:  strb w1, [x0], #1
    subs x2, x2, #1
    b.ne 3b
4:  ret
END fill_by_pairs

/* A program cannot ask for checks of alignment here. */
FUNCTION cpu_suspend_checks
LABEL cpu_resume_checks
    mov w0, #0
    ret
END cpu_suspend_checks

/* Of SVE's registers, a system call or a function keeps only the part that NEON has too. */
FUNCTION vector_saving_here
    mov w0, #1
    ret
END vector_saving_here

FUNCTION call_on_stack
    stp x29, x30, [sp, #-32]!
    .cfi_def_cfa_offset 32
    .cfi_offset x29, -32
    .cfi_offset x30, -24
    mov x29, sp
    .cfi_def_cfa_register x29
    sub sp, x2, #512
    mrs x4, fpsr
    stp x3, x4, [x29, #16]
    cbz w3, 1f
    EACH_VECTOR_PAIR stp, sp
1:  mov x2, x0
    mov x0, x1
    blr x2
    ldp x3, x4, [x29, #16]
    cbz w3, 2f
    EACH_VECTOR_PAIR ldp, sp
    msr fpsr, x4
2:  mov sp, x29
    ldp x29, x30, [sp], #32
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
END call_on_stack

/* makecontext takes any number of arguments, so its stand-in leaves them in place and jumps on. */
FUNCTION on_make_context
    CALL_TARGET
    stp x29, x30, [sp, #-80]!
    .cfi_def_cfa_offset 80
    .cfi_offset x29, -80
    .cfi_offset x30, -72
    mov x29, sp
    stp x0, x1, [sp, #16]
    stp x2, x3, [sp, #32]
    stp x4, x5, [sp, #48]
    stp x6, x7, [sp, #64]
    bl before_make_context
    mov x16, x0
    ldp x0, x1, [sp, #16]
    ldp x2, x3, [sp, #32]
    ldp x4, x5, [sp, #48]
    ldp x6, x7, [sp, #64]
    ldp x29, x30, [sp], #80
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    br x16
END on_make_context

/* Unwinders know a signal frame by these words, provided that no rule covers the one before. */
    nop
LABEL signal_return
    mov x8, #SYS_rt_sigreturn
    svc #0
