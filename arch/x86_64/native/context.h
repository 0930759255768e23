#pragma once

struct frame_state {
    uintptr_t address;
    uintptr_t stack_pointer;
    uintptr_t frame_pointer;
};

static inline uintptr_t frame_take_link(UNUSED struct frame_state *state)
{
    return 0;
}

static inline uintptr_t frame_plain_address(uintptr_t return_address)
{
    return return_address;
}

static inline void frame_note_step(UNUSED struct frame_state *state, UNUSED bool was_guessed)
{
}

static inline bool frame_lacks_stack_pointer(UNUSED const struct frame_state *state)
{
    return false;
}

static inline bool frame_leave_signal(UNUSED struct frame_state *state, UNUSED bool is_certain,
                                      UNUSED stack_reader *read_word, UNUSED void *stack)
{
    return false;
}

static inline struct frame_state context_frame(const ucontext_t *context)
{
    const greg_t *saved = context->uc_mcontext.gregs;
    return (struct frame_state){saved[REG_RIP], saved[REG_RSP], saved[REG_RBP]};
}

static inline uintptr_t context_instruction(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RIP];
}

static inline void context_resume_at(ucontext_t *context, uintptr_t instruction)
{
    context->uc_mcontext.gregs[REG_RIP] = instruction;
}

static inline uintptr_t without_tag(uintptr_t address)
{
    return address;
}

static inline int context_fault_access(const ucontext_t *context)
{
    const greg_t was_write = 0x2, was_fetch = 0x10, cause = context->uc_mcontext.gregs[REG_ERR];
    return cause & was_fetch ? PROT_EXEC : cause & was_write ? PROT_WRITE : PROT_READ;
}

static inline uintptr_t context_breakpoint(const ucontext_t *context, const siginfo_t *info)
{
    bool is_breakpoint = info->si_signo == SIGTRAP && info->si_code == SI_KERNEL;
    return is_breakpoint ? context_instruction(context) - 1 : 0;
}
