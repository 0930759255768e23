/*
 * The ways between translated code, C and the program. Never run here: each thread copies this to
 * the start of its code, right after its `struct machine`. Nothing touches the program's stack.
 */
#include "arch/x86_64/translate/machine.h"
#include "native/assembly.inc"

EACH_MACHINE_PLACE(SET_PLACE)

#define AT(offset) (.Lstart - MACHINE_SIZE + (offset))(%rip)
#define REGISTER(number) AT(MACHINE_REGISTERS + 8 * (number))

.macro ROUTINE name
    LABEL \name
.L\name:
.endm

.macro SAVE_RAX_AND_FLAGS
    mov %rax, REGISTER(0)
    lahf
    seto %al
    mov %ax, AT(MACHINE_SAVED_FLAGS)
.endm

/* The addition overflows exactly when AL is 1. */
.macro RESTORE_RAX_AND_FLAGS
    movzwl AT(MACHINE_SAVED_FLAGS), %eax
    add $0x7f, %al
    sahf
    mov REGISTER(0), %rax
.endm

.macro EACH_BUT_RAX action
    .set number, 1
    .irp name, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    \action \name
    .set number, number + 1
    .endr
.endm

.macro SAVE name
    mov %\name, REGISTER(number)
.endm

.macro RESTORE name
    mov REGISTER(number), %\name
.endm

    .section .rodata
.Lstart:
ROUTINE runtime_start

/* Goes to the translation of the address in RCX, whose own value is saved. */
ROUTINE runtime_dispatch
    SAVE_RAX_AND_FLAGS
    incq AT(MACHINE_FRAME_CHANGES)
    decl AT(MACHINE_FUEL)
    jle 1f
    cmpb $0, AT(MACHINE_STALE)
    jne 1f
    imul $TARGET_FACTOR, %ecx, %eax
    shr $(32 - TARGET_BITS), %eax
    shl $4, %eax
    add AT(MACHINE_TARGETS), %rax
    cmp (%rax), %rcx
    jne 1f
    mov 8(%rax), %rax
    test %rax, %rax
    jz 1f
    mov %rax, AT(MACHINE_NEXT)
    mov REGISTER(1), %rcx
    RESTORE_RAX_AND_FLAGS
    jmp *AT(MACHINE_NEXT)
1:  mov %rcx, AT(MACHINE_INSTRUCTION_POINTER)
    mov REGISTER(1), %rcx
    movl $REQUEST_INDIRECT, AT(MACHINE_REQUEST)
    jmp .Lruntime_call_out_saved

/* Where the stepper's slot comes back to. */
ROUTINE runtime_after_copy
    movl $REQUEST_AFTER_COPY, AT(MACHINE_REQUEST)

/* Has C serve the request, and goes where it says with RAX and the flags still saved. */
ROUTINE runtime_call_out
    SAVE_RAX_AND_FLAGS
ROUTINE runtime_call_out_saved
    EACH_BUT_RAX SAVE
    mov AT(MACHINE_STACK), %rsp
    lea AT(0), %rdi
    call *AT(MACHINE_SERVE)
    mov %rax, AT(MACHINE_RESUME)
    EACH_BUT_RAX RESTORE
    jmp *AT(MACHINE_RESUME)

/* After a call-out: on to more translated code. */
ROUTINE runtime_go_on
    RESTORE_RAX_AND_FLAGS
    jmp *AT(MACHINE_NEXT)

/*
 * After a call-out: back to the program's own code. The machine holds its whole state, so a signal
 * handler can finish this from any point. A signal that has been waiting needs such a handler.
 * It must be the last routine.
 */
ROUTINE runtime_leave
    movb $0, AT(MACHINE_INSIDE)
    mov AT(MACHINE_KEPT), %rax
    cmpl $0, (%rax)
    jne 1f
    RESTORE_RAX_AND_FLAGS
    jmp *AT(MACHINE_INSTRUCTION_POINTER)
1:  int3
    ud2
ROUTINE runtime_end
