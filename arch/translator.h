/* `--loads fast`: the ways into and out of translated code. docs/translator.md tells the whole. */
#pragma once

#include "arch/step.h"

struct signal_hold;
struct translator;

/* NULL when there is no memory for one, or the processor lacks what translated code needs. */
struct translator *translator_create(struct stepper *stepper, const ucontext_t *context);

/* Its thread must have left translated code altogether. */
void translator_destroy(struct translator *translator);

/* The instruction at the context has met a guard. False if it has to be stepped. */
bool translator_enter(struct translator *translator, struct signal_hold *hold, ucontext_t *context);

/* Whether the thread is between translator_enter and the program's own code. */
bool translator_is_inside(const struct translator *translator);

/* If the context is on its way out of translated code, takes it the rest of the way. */
bool translator_finish_leaving(struct translator *translator, ucontext_t *context);

/*
 * If the context has faulted in translated code, puts it back at the original instruction, which
 * has not run. An instruction that has met a guard there for the first time will be checked.
 */
bool translator_undo_fault(struct translator *translator, ucontext_t *context, bool met_guard);

/* The thread has come back to the program's own code by way of the stepper, or has
 * been replaced. */
void translator_has_left(struct translator *translator);

/* From any thread: the guards or the phase have changed, or code that may have been translated. */
void translator_invalidate(struct translator *translator, bool code_changed);
