#pragma once

#include "signal_frame.h"

#define CALL_INSTRUCTION_WORD 0xd4000001       /* svc #0 */
#define BREAKPOINT_INSTRUCTION_WORD 0xd4200000 /* brk #0 */

_Static_assert(SIGNAL_FRAME_CONTEXT + offsetof(ucontext_t, uc_mcontext.regs) ==
                   SIGNAL_FRAME_REGISTERS,
               "libc and the kernel agree");

struct frame_state {
    uintptr_t address;
    uintptr_t stack_pointer;
    uintptr_t frame_pointer;
    uintptr_t link;
    bool lacks_stack_pointer;
};

static inline uintptr_t frame_take_link(struct frame_state *state)
{
    uintptr_t link = state->link;
    state->link = 0;
    return link;
}

/* xpaclri, which does nothing where pointers are not signed. */
static inline uintptr_t frame_plain_address(uintptr_t return_address)
{
    register uintptr_t x30 __asm__("x30") = return_address;
    __asm__("hint #7" : "+r"(x30));
    return x30;
}

/* The record of a frame lies below its variables, so it does not tell where the frame ends. */
static inline void frame_note_step(struct frame_state *state, bool was_guessed)
{
    state->link = 0;
    state->lacks_stack_pointer = was_guessed;
}

static inline bool frame_lacks_stack_pointer(const struct frame_state *state)
{
    return state->lacks_stack_pointer;
}

/* The kernel's way back from a handler has no unwind rules, but its frame is unmistakable. */
static inline bool frame_leave_signal(struct frame_state *state, bool is_certain,
                                      stack_reader *read_word, void *stack)
{
    const uintptr_t first_record = (uintptr_t)VECTOR_RECORD_SIZE << 32 | VECTOR_RECORD_MAGIC;
    uintptr_t frame = state->stack_pointer, record, linked, saved[4]; /* x29, x30, sp and pc */
    if (state->lacks_stack_pointer ||
        (!is_certain &&
         !(read_word(stack, frame + SIGNAL_FRAME_RECORDS, &record) && record == first_record)))
        return false;
    for (size_t i = 0; i < COUNT_OF(saved); i++)
        if (!read_word(stack, frame + SIGNAL_FRAME_REGISTERS + (29 + i) * sizeof *saved, &saved[i]))
            return false;
    if (!is_certain && !(read_word(stack, state->frame_pointer, &linked) && linked == saved[0]))
        return false;
    *state = (struct frame_state){saved[3], saved[2], saved[0], saved[1], false};
    return true;
}

static inline struct frame_state context_frame(const ucontext_t *context)
{
    const mcontext_t *saved = &context->uc_mcontext;
    return (struct frame_state){saved->pc, saved->sp, saved->regs[29], saved->regs[30], false};
}

static inline uintptr_t context_instruction(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

/* The kind of branch that led to the old instruction says nothing of the new one. */
static inline void context_resume_at(ucontext_t *context, uintptr_t instruction)
{
    const uint64_t branch_type = 3 << 10;
    context->uc_mcontext.pc = instruction;
    context->uc_mcontext.pstate &= ~branch_type;
}

static inline uintptr_t without_tag(uintptr_t address)
{
    return (intptr_t)(address << 8) >> 8;
}

/* For an instruction that uses memory: whether it writes there. */
bool instruction_writes_memory(uint32_t instruction);

/* One of the records that follow a signal's registers, or NULL. */
void *context_record(const ucontext_t *context, uint32_t magic);

int fault_access_of(const ucontext_t *context);

static inline int context_fault_access(const ucontext_t *context)
{
    return fault_access_of(context);
}

static inline uintptr_t context_breakpoint(const ucontext_t *context, const siginfo_t *info)
{
    bool is_breakpoint = info->si_signo == SIGTRAP && info->si_code == TRAP_BRKPT;
    return is_breakpoint ? context_instruction(context) : 0;
}
