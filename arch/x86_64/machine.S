#include "native/assembly.inc"

#include <sys/syscall.h>

FUNCTION program_syscall
    push %rbx
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rbx, 0
    mov %rdx, %rbx
    mov %rdi, %rax
    mov 0(%rsi), %rdi
    mov 16(%rsi), %rdx
    mov 24(%rsi), %r10
    mov 32(%rsi), %r8
    mov 40(%rsi), %r9
    mov 8(%rsi), %rsi
    syscall
LABEL program_syscall_returned
    movb $1, (%rbx)
    pop %rbx
    .cfi_adjust_cfa_offset -8
    .cfi_same_value %rbx
    ret
END program_syscall

FUNCTION copy_or_fail
    mov %rdx, %rcx
LABEL copy_may_fault
    rep movsb
    mov $1, %eax
    ret
LABEL copy_failed
    xor %eax, %eax
    ret
END copy_or_fail

/* popf is slow, so these two use it only for a program that has set the flag. */
FUNCTION cpu_suspend_checks
    pushfq
    .cfi_adjust_cfa_offset 8
    pop %rdi
    .cfi_adjust_cfa_offset -8
    jmp cpu_resume_checks
END cpu_suspend_checks

FUNCTION cpu_resume_checks
    and $ALIGNMENT_CHECK, %edi
    jz 1f
    pushfq
    .cfi_adjust_cfa_offset 8
    xor %rdi, (%rsp)
    popfq
    .cfi_adjust_cfa_offset -8
1:  mov %edi, %eax
    ret
END cpu_resume_checks

/* x87, SSE, AVX and AVX-512: all that compiled code may change. They take under 3 KiB. */
#define VECTOR_COMPONENTS 0xe7
#define VECTOR_AREA 3072
#define VECTOR_HEADER 512

FUNCTION call_on_stack
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    push %rcx
    lea -VECTOR_AREA(%rdx), %rsp
    mov %rdi, %r8
    mov %rsi, %rdi
    cmp $1, %ecx
    jb 3f
    je 2f
    xor %edx, %edx
    .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    mov %rdx, VECTOR_HEADER + 8 * \word(%rsp)
    .endr
    mov $VECTOR_COMPONENTS, %eax
    cmp $2, %ecx
    je 1f
    xsavec64 (%rsp)
    jmp 3f
1:  xsave64 (%rsp)
    jmp 3f
2:  fxsave64 (%rsp)
3:  call *%r8
    cmpl $1, -8(%rbp)
    jb 5f
    je 4f
    mov $VECTOR_COMPONENTS, %eax
    xor %edx, %edx
    xrstor64 (%rsp)
    jmp 5f
4:  fxrstor64 (%rsp)
5:  leave
    .cfi_def_cfa %rsp, 8
    .cfi_same_value %rbp
    ret
END call_on_stack

/* makecontext takes any number of arguments, so its stand-in leaves them in place and jumps on. */
FUNCTION on_make_context
    .irp register, rax, rdi, rsi, rdx, rcx, r8, r9
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    call before_make_context
    mov %rax, %r11
    .irp register, r9, r8, rcx, rdx, rsi, rdi, rax
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jmp *%r11
END on_make_context

/* Unwinders know a signal frame by these bytes, provided that no rule covers the byte before. */
    nop
LABEL signal_return
    mov $SYS_rt_sigreturn, %rax
    syscall
