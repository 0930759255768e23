/* Runs a sequence from known registers, and notes what they come to hold. */
#define GENERAL rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
#define LOW_VECTORS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define HIGH_VECTORS 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
#define MASKS 0, 1, 2, 3, 4, 5, 6, 7

    .intel_syntax noprefix
    .text
    .globl run_sequence, note_registers

/* Changes neither registers nor flags. */
note_registers:
    mov [borrowed], rax
    mov rax, [notes_end]
    .irp name, GENERAL
    mov [rax], \name
    lea rax, [rax + 8]
    .endr
    push [borrowed]
    pop [rax - 120]
    pushfq
    pop [rax]
    lea rax, [rax + 8]
    mov [notes_end], rax
    mov rax, [borrowed]
    ret

/* With `vectors` as the other operand of each move. */
.macro MOVE_VECTORS move
    cmp dword ptr [vector_size], 32
    jb 2f
    je 1f
    .irp n, LOW_VECTORS, HIGH_VECTORS
    \move vmovups, zmm\n, 64*\n
    .endr
    .irp n, MASKS
    \move kmovq, k\n, 2048+8*\n
    .endr
    jmp 3f
1:  .irp n, LOW_VECTORS
    \move vmovups, ymm\n, 64*\n
    .endr
    jmp 3f
2:  .irp n, LOW_VECTORS
    \move movups, xmm\n, 64*\n
    .endr
3:
.endm

.macro LOAD how, name, place
    \how \name, [vectors + \place]
.endm

.macro STORE how, name, place
    \how [vectors + \place], \name
.endm

run_sequence:
    .irp name, rbx, rbp, r12, r13, r14, r15, rdi
    push \name
    .endr
    MOVE_VECTORS LOAD
    fninit
    .irp place, 0, 4, 8, 12
    fild dword ptr [vectors + \place]
    .endr
    .set place, 0
    .irp name, GENERAL
    mov \name, [vectors + 64 * place]
    .set place, place + 1
    .endr
    cmp rax, rbx
    call [rsp]

    MOVE_VECTORS STORE
    .irp place, 0, 16, 32, 48
    fstp tbyte ptr [vectors + 2112 + \place]
    .endr
    fninit
    .irp name, rdi, r15, r14, r13, r12, rbp, rbx
    pop \name
    .endr
    ret

    .lcomm borrowed, 8
    .section .note.GNU-stack, "", @progbits
