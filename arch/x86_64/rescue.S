#include "arch/rescue.h"

#include <sys/syscall.h>

    .section readscope_rescue, "ax", @progbits
    .globl rescue_stubs, rescue_call, rescue_signal_return
    .hidden rescue_stubs, rescue_call, rescue_signal_return

    .balign RESCUE_STUB_SIZE
rescue_stubs:
    .rept 2 * RESCUE_THREADS
    syscall /* which leaves the address after it in rcx */
    {disp32} jmp enter
    int3
    .endr

/* Steps over the red zone, and lays the registers out as a signal's context has them. */
enter:
    lea -128(%rsp), %rsp
    pushfq
    .irp register, rcx, rsp, rcx, rax, rdx, rbx, rbp, rsi, rdi, r15, r14, r13, r12, r11, r10, r9, r8
    push %\register
    .endr
    cld
    mov %rsp, %rdi
    mov %rsp, %rbx
    and $-16, %rsp
    call rescue_from_stub
    mov %rbx, %rsp
    .irp register, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx
    pop %\register
    .endr
    lea 8(%rsp), %rsp
    push 8(%rsp)
    popfq
    ret $8 + 128

rescue_signal_return:
    mov $SYS_rt_sigreturn, %edi
rescue_call:
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    mov %r9, %r8
    xor %r9d, %r9d
    syscall
    ret

/* The offsets are those of a signal's context, after the mask. */
    .section .rodata
    .globl rescue_foothold, rescue_foothold_end
    .hidden rescue_foothold, rescue_foothold_end
rescue_foothold:
    syscall
    mov $SYS_rt_sigprocmask, %eax
    mov $2, %edi /* SIG_SETMASK */
    lea 1f(%rip), %rsi
    mov $0, %edx
    mov $8, %r10d
    syscall
    .set at, 0
    .irp register, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp
    .set at, at + 8
    mov 1f + at(%rip), %\register
    .endr
    jmp *1f + at + 8(%rip)
rescue_foothold_end:
1:

    .section .note.GNU-stack, "", @progbits
