/*
 * From a stub to the dispatcher and back. A system call clobbers only rcx and r11, so everything
 * else is kept: the flags, the red zone and, by never using them, the vector registers.
 * The unwind rules make this look like a call from the original instruction, since a cancelled
 * thread unwinds through here.
 */
#include "native/assembly.inc"
#include "native/hooks.h"

.macro SAVE register
    push %\register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %\register, 0
.endm

.macro RESTORE register
    pop %\register
    .cfi_adjust_cfa_offset -8
    .cfi_same_value %\register
.endm

/* Leaves the struct hook_frame in rbp, which stacks follow, and the stack aligned for a call. */
.macro BUILD_FRAME
    .cfi_def_cfa %rsp, 0
    .cfi_undefined %rip
    movslq (%r11), %rcx
    lea (%rcx, %r11), %rcx
    .cfi_register %rip, %rcx
    lea STUB_RESUME - STUB_CORE(%r11), %r11
    lea -RED_ZONE(%rsp), %rsp
    .cfi_adjust_cfa_offset RED_ZONE
    pushfq
    .cfi_adjust_cfa_offset 8
    push %rcx
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rip, 0
    .irp register, r11, r9, r8, r10, rdx, rsi, rdi, rax, rbx, rbp, r12, r13, r14, r15
    SAVE \register
    .endr
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    and $-16, %rsp
    cld
    testl $ALIGNMENT_CHECK, FRAME_FLAGS(%rbp)
    jz 9f
    call cpu_suspend_checks
9:
.endm

.macro LEAVE_FRAME
    mov %rbp, %rsp
    .cfi_def_cfa_register %rsp
    .irp register, r15, r14, r13, r12, rbp, rbx, rax, rdi, rsi, rdx, r10, r8, r9, r11
    RESTORE \register
    .endr
    pop %rcx
    .cfi_adjust_cfa_offset -8
    .cfi_register %rip, %rcx
    popfq
    .cfi_adjust_cfa_offset -8
    lea RED_ZONE(%rsp), %rsp
    .cfi_adjust_cfa_offset -RED_ZONE
    jmp *%r11
.endm

#define HOLD_DEPTH 0
#define HOLD_KEPT 4

    .p2align 6
FUNCTION hook_entry
    BUILD_FRAME
    mov %rbp, %rdi
    mov thread_guests@gottpoff(%rip), %rax
    cmpq $0, %fs:(%rax)
    jne 2f
    mov host_signal_hold@gottpoff(%rip), %r12
    incl %fs:HOLD_DEPTH(%r12)
LABEL hook_entry_holding
    call dispatch
    decl %fs:HOLD_DEPTH(%r12)
    jnz 1f
    cmpl $0, %fs:HOLD_KEPT(%r12)
    je 1f
    xor %edi, %edi
    call host_release_signal
    jmp 1f
2:  call dispatch_with_guests
1:  LEAVE_FRAME
END hook_entry

FUNCTION hook_after_native
    BUILD_FRAME
    mov %rbp, %rdi
    call dispatch_after_native
    LEAVE_FRAME
END hook_after_native
