/* The runtime's ways into and out of translated code, and the system calls that it meets there. */
#include "arch/runtime.h"
#include "arch/shared/translate/processor.h"
#include "tracer/runtime/runtime.h"

#include <cpuid.h>

enum {
    RESUME_FLAG = 1 << 16, /* which a fault sets */
    HOW_MUCH_DEARER = 5,   /* a stop than a signal, as a power of two */
};

_Noreturn void runtime_resume(const greg_t *registers);

static void show_program(const struct machine *machine)
{
    struct runtime_exchange *exchange = runtime_self()->exchange;
    struct cpu_state state = machine->program;
    ucontext_t context;
    state.flags = flags_with_saved(exchange->registers[REG_EFL], machine->saved_flags);
    context_set(&context, &state);
    memcpy(exchange->registers, context.uc_mcontext.gregs, sizeof exchange->registers);
}

/* The translator wants to leave. False unless that is for a system call, which has been made. */
static bool make_call(struct machine *machine)
{
    struct cpu_state *program = &machine->program;
    uint64_t *r = program->registers;
    if (*machine->kept ||
        !runtime_code_is(program->instruction_pointer, CALL_INSTRUCTION, CALL_INSTRUCTION_SIZE))
        return false;
    const long arguments[6] = {r[GPR_RDI], r[GPR_RSI], r[GPR_RDX], r[10], r[8], r[9]};
    long number = r[GPR_RAX], result;
    if (runtime_read(number, arguments, cpu_frame(program), &result)) {
        machine->accessed = true;
    } else {
        show_program(machine);
        if (!runtime_other_call(number, arguments, &result))
            return false;
    }
    r[GPR_RAX] = result;
    r[GPR_RCX] = program->instruction_pointer += CALL_INSTRUCTION_SIZE;
    r[GPR_R11] =
        flags_with_saved(runtime_self()->exchange->registers[REG_EFL], machine->saved_flags);
    machine->fuel--;
    return true;
}

static const void *serve(struct machine *machine)
{
    for (const void *leave = cache_routine((struct translator *)machine, runtime_leave);;) {
        runtime_heed_news();
        const void *resume = serve_call_out(machine);
        runtime_heed_news(); /* that came while the translator was catching up with the last */
        if (resume != leave)
            return resume;
        if (!make_call(machine))
            break;
        machine->request = REQUEST_INDIRECT;
    }
    show_program(machine);
    runtime_depart(DEPARTS);
}

static void equip(struct runtime_thread *self, struct translator *translator)
{
    translator->machine.serve = serve;
    translator->machine.stack = runtime_stack_top(self); /* by which C finds its thread */
    translator->pace.dearness = HOW_MUCH_DEARER;
    /* As translator_invalidate does, but by single bytes, which no copy can tear. */
    _Static_assert((int)MOST_LOOP_SITES < RUNTIME_ALARMS, "the flag comes before them");
    struct runtime_alarm *alarm = self->exchange->alarms;
    *alarm++ = (struct runtime_alarm){(uintptr_t)&translator->machine.stale, true};
    FOR_EACH_IN(displacement, translator->tables->loops.running.displacements, MOST_LOOP_SITES)
        *alarm++ = (struct runtime_alarm){(uintptr_t)(displacement + 1) - 1, INT8_MIN & UINT8_MAX};
}

/* Any instruction will do, since the way in is that of an indirect branch to it. */
static void enter_anywhere(struct runtime_thread *self, ucontext_t *context)
{
    struct translator *translator = self->translator;
    translator->pace.fruitful = true; /* the tracer judges these stays */
    translator_prepare(translator, &self->exchange->hold);
    translator->machine.program.instruction_pointer = context_instruction(context);
    translator->machine.request = REQUEST_INDIRECT;
    context_resume_at(context, (uintptr_t)cache_routine(translator, runtime_call_out));
}

static bool has_xsave(void)
{
    unsigned eax, ebx, ecx = 0, edx;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx & bit_OSXSAVE;
}

/* Lays the vector registers out as in a signal's frame, where the stepper looks for them. */
static void save_vectors(uint8_t image[XSAVE_AREA_SIZE])
{
    const size_t legacy_size = sizeof(struct _libc_fpstate), header_size = 64;
    const struct _fpx_sw_bytes note = {.magic1 = FP_XSTATE_MAGIC1, .xstate_size = XSAVE_AREA_SIZE};
    memset(image + legacy_size, 0, header_size);
    vectors_save(image);
    memcpy(image + legacy_size - sizeof note, &note, sizeof note);
}

_Noreturn void runtime_enter(void *exchange)
{
    struct runtime_thread *self = runtime_self();
    self->exchange = exchange;
    if (!self->translator && !has_xsave())
        runtime_depart(DEPARTS_FOR_GOOD);
    _Alignas(64) uint8_t vectors[XSAVE_AREA_SIZE];
    save_vectors(vectors);
    ucontext_t context = {.uc_mcontext.fpregs = (void *)vectors};
    greg_t *registers = context.uc_mcontext.gregs;
    self->exchange->registers[REG_EFL] &= ~(uint64_t)RESUME_FLAG;
    memcpy(registers, self->exchange->registers, sizeof self->exchange->registers);

    if (!self->translator && runtime_create(&context))
        equip(self, self->translator);
    enum runtime_question outcome = self->translator ? runtime_begin(&context) : DEPARTS_FOR_GOOD;
    if (outcome == STAYS && self->exchange->purpose == COMES_AFTER_CALL)
        enter_anywhere(self, &context);
    vectors_restore(vectors);
    if (outcome == STAYS)
        runtime_resume(registers);
    memcpy(self->exchange->registers, registers, sizeof self->exchange->registers);
    runtime_depart(outcome);
}

void runtime_aim_words(uint64_t words[RESCUE_REGISTERS], uintptr_t stack_top, void *exchange)
{
    words[REG_RIP] = (uintptr_t)runtime_enter;
    words[REG_RSP] = stack_top - sizeof stack_top;
    words[REG_RDI] = (uintptr_t)exchange;
}
