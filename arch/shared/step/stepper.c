#include "arch/shared/step/stepper.h"

#include "common/raw_memory.h"
#include "tracer/loads/guards/guards.h"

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

static void follow(struct stepper *stepper, enum detour_status status, struct cpu_state *state)
{
    if (status == DETOUR_DONE) {
        finish(stepper);
        return;
    }
    stepper_fill_slot(stepper, state);
    stepper->running = true;
    state->instruction_pointer = (uintptr_t)stepper->slot;
}

void stepper_begin(struct stepper *stepper, const struct instruction *instruction,
                   struct cpu_state *state, const void *after_copy)
{
    stepper->guards_generation = __atomic_load_n(&guards_generation, __ATOMIC_ACQUIRE);
    stepper->after_copy = after_copy;
    stepper->detour.instruction = *instruction;
    stepper_complete_state(instruction, state);
    follow(stepper, detour_begin(&stepper->detour, state), state);
}

void stepper_continue(struct stepper *stepper, struct cpu_state *state)
{
    follow(stepper, detour_continue(&stepper->detour, state), state);
}

uint64_t stepper_abandon(struct stepper *stepper, struct cpu_state *state, uint64_t fault_address)
{
    uint64_t address = detour_abandon(&stepper->detour, state, fault_address);
    finish(stepper);
    return address;
}
