/* makecontext takes any number of arguments, so its stand-in leaves them in place and jumps on. */
    .text
    .globl on_make_context
    .hidden on_make_context
    .type on_make_context, @function
on_make_context:
    .cfi_startproc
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
    .cfi_endproc
    .size on_make_context, . - on_make_context

    .section .note.GNU-stack, "", @progbits
