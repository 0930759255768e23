/* The runtime's routines that the tracer knows by their addresses; see arch/runtime.h. */
#include "native/assembly.inc"

#include <sys/syscall.h>

FUNCTION runtime_trap
LABEL runtime_trapped
    hlt
LABEL runtime_answered
    ret
END runtime_trap

FUNCTION runtime_copy
    mov %rdx, %rcx
LABEL runtime_copy_faults
    rep movsb
    mov $1, %eax
    ret
LABEL runtime_copy_failed
    xor %eax, %eax
    ret
END runtime_copy

.macro SET_MASK offset
    mov $SYS_rt_sigprocmask, %eax
    mov $2, %edi /* SIG_SETMASK */
    lea \offset(%r13), %rsi
    xor %edx, %edx
    mov $8, %r10d
    syscall
.endm

FUNCTION runtime_pass
    .irp register, rbx, r12, r13, r14, r8
    push %\register
    .endr
    mov %rdi, %rbx
    mov %rsi, %r12
    mov %rdx, %r13
    mov %rcx, %r14
    SET_MASK 0
LABEL runtime_pass_opened
    xor %eax, %eax
    cmpl $0, (%r14)
    jne 1f
    mov %rbx, %rax
    mov 0(%r12), %rdi
    mov 8(%r12), %rsi
    mov 16(%r12), %rdx
    mov 24(%r12), %r10
    mov 32(%r12), %r8
    mov 40(%r12), %r9
    jmp 2f
1:  SET_MASK 8 /* the tracer takes all of this to be before the call */
    xor %eax, %eax
    jmp 3f
2:  syscall
LABEL runtime_pass_made
    mov %rax, %rbx
    SET_MASK 8
LABEL runtime_pass_closed
    mov $1, %eax
3:  pop %r8
    mov %rbx, (%r8)
    .irp register, r14, r13, r12, rbx
    pop %\register
    .endr
    ret
END runtime_pass

/* Takes on all the registers of a signal's context at once. */
FUNCTION runtime_resume
    mov %ss, %eax
    push %rax
    push 15 * 8(%rdi)
    push 17 * 8(%rdi)
    mov %cs, %eax
    push %rax
    push 16 * 8(%rdi)
    .set at, 0
    .irp register, r8, r9, r10, r11, r12, r13, r14, r15, rax, rsi, rbp, rbx, rdx, rax, rcx
    mov at(%rdi), %\register
    .set at, at + 8
    .endr
    mov 8 * 8(%rdi), %rdi
    iretq
END runtime_resume
