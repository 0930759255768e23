#include "arch/x86_64/step/stepper.h"

#include "arch/x86_64/decode/emit.h"
#include "common/raw_memory.h"
#include "tracer/loads/guards/guards.h"

#include <asm/prctl.h>

/* The first page is the slot. */
struct stepper *stepper_create(struct recorder *recorder)
{
    size_t size = page_size() + sizeof(struct stepper);
    uint8_t *slot = raw_allocate(size);
    if (!slot)
        return NULL;
    if (raw_syscall(SYS_mprotect, slot, page_size(), PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        raw_free(slot, size);
        return NULL;
    }
    struct stepper *stepper = (struct stepper *)(slot + page_size());
    stepper->recorder = recorder;
    stepper->slot = slot;
    stepper->detour.memory = steps_memory((uintptr_t)stepper->bounce);
    return stepper;
}

bool stepper_is_running(const struct stepper *stepper)
{
    return stepper->running;
}

void stepper_reset(struct stepper *stepper)
{
    stepper->running = false;
}

static void finish(struct stepper *stepper)
{
    const struct detour *detour = &stepper->detour;
    stepper->running = false;
    if (detour->met_guard)
        steps_record(&stepper->log, stepper->recorder, cpu_frame(&detour->start), &detour->done,
                     unknown_load_of(&detour->instruction));
}

/* A store to code is slow, and a loop brings the same copy again and again. */
static void fill_slot(struct stepper *stepper)
{
    static const uint8_t jump_to_next_word[] = {0xff, 0x25, 0, 0, 0, 0};
    uint8_t code[STEPPER_SLOT_SIZE] = {0}, *end = code + stepper->detour.copy_length;
    memcpy(code, stepper->detour.copy, stepper->detour.copy_length);
    *end = BREAKPOINT;
    if (stepper->after_copy) {
        memcpy(end, jump_to_next_word, sizeof jump_to_next_word);
        memcpy(end + sizeof jump_to_next_word, &stepper->after_copy, sizeof stepper->after_copy);
    }
    if (memcmp(stepper->slot, code, sizeof code) != 0)
        memcpy(stepper->slot, code, sizeof code);
}

static void follow(struct stepper *stepper, enum detour_status status, struct cpu_state *state)
{
    if (status == DETOUR_DONE) {
        finish(stepper);
        return;
    }
    fill_slot(stepper);
    stepper->running = true;
    state->instruction_pointer = (uintptr_t)stepper->slot;
}

static void read_segment_bases(const struct instruction *instruction, struct cpu_state *state)
{
    for (size_t i = 0; i < instruction->operand_count; i++) {
        if (instruction->operands[i].segment == SEGMENT_FS)
            raw_syscall(SYS_arch_prctl, ARCH_GET_FS, &state->fs_base);
        if (instruction->operands[i].segment == SEGMENT_GS)
            raw_syscall(SYS_arch_prctl, ARCH_GET_GS, &state->gs_base);
    }
}

void stepper_begin(struct stepper *stepper, const struct instruction *instruction,
                   struct cpu_state *state, const void *after_copy)
{
    stepper->guards_generation = __atomic_load_n(&guards_generation, __ATOMIC_ACQUIRE);
    stepper->after_copy = after_copy;
    stepper->detour.instruction = *instruction;
    read_segment_bases(instruction, state);
    follow(stepper, detour_begin(&stepper->detour, state), state);
}

void stepper_continue(struct stepper *stepper, struct cpu_state *state)
{
    state->fs_base = stepper->detour.start.fs_base;
    state->gs_base = stepper->detour.start.gs_base;
    follow(stepper, detour_continue(&stepper->detour, state), state);
}

uint64_t stepper_abandon(struct stepper *stepper, struct cpu_state *state, uint64_t fault_address)
{
    uint64_t address = detour_abandon(&stepper->detour, state, fault_address);
    finish(stepper);
    return address;
}
