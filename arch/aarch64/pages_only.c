/* Loads are traced only by page on this processor, so nothing is ever stepped or translated. */
#include "arch/detour.h"
#include "arch/translator.h"

enum fault_cause remote_detour_look(struct remote_detour *remote, uintptr_t address)
{
    uint32_t instruction;
    const struct iovec here = {&instruction, sizeof instruction};
    const struct iovec there = {(void *)remote->registers.instruction, sizeof instruction};
    if (address == remote->registers.instruction)
        return FAULT_FETCH;
    if (process_vm_readv(remote->tid, &here, 1, &there, 1, 0) != sizeof instruction)
        return FAULT_UNKNOWN;
    return instruction_writes_memory(instruction) ? FAULT_STORE : FAULT_LOAD;
}

int remote_detour_run(UNUSED struct remote_detour *remote)
{
    return SIGSEGV;
}

struct stepper *stepper_create(UNUSED struct recorder *recorder)
{
    return NULL;
}

/* Without a stepper, none of the rest is called. */
#define NEVER_CALLED(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"
__asm__(".text\n" NEVER_CALLED(stepper_enter) NEVER_CALLED(stepper_is_running)
            NEVER_CALLED(stepper_signal) NEVER_CALLED(stepper_reset) NEVER_CALLED(translator_create)
                NEVER_CALLED(translator_destroy) NEVER_CALLED(translator_enter)
                    NEVER_CALLED(translator_is_inside) NEVER_CALLED(translator_finish_leaving)
                        NEVER_CALLED(translator_undo_fault) NEVER_CALLED(translator_has_left)
                            NEVER_CALLED(translator_invalidate) "udf #0");
