/* The program's signal handlers. */
#pragma once

#include "preload/call.h"

void actions_start(struct thread *thread);

long actions_change(const struct call *call);

struct kernel_action actions_get(const struct signal_actions *actions, int number);

/* Carries out SA_RESETHAND, from a handler. */
void actions_reset(struct signal_actions *actions, int number);

/* Hands the kernel the default action, for a signal that is about to end the process. */
void actions_stop_catching(int number);

/* An ignored signal stays ignored across exec, but only if the kernel knows. */
void actions_reveal_ignored(const struct signal_actions *actions, bool reveal);
