/* The program's signal handlers. */
#pragma once

#include "preload/call.h"

void actions_start(struct thread *thread);

long actions_change(const struct call *call);

struct kernel_action actions_get(const struct signal_actions *actions, int number);

/* Carries out SA_RESETHAND, from a handler. */
void actions_reset(struct signal_actions *actions, int number);

/* In a child whose handlers the kernel has dropped, the shim's among them. */
void actions_follow_clearing(struct signal_actions *actions);

/* Has the kernel call the program's handlers itself. SIGTRAP stays, as some hooks need it. */
void actions_hand_back(const struct signal_actions *actions);

/* Hands the kernel the default action, for a signal that is about to end the process. */
void actions_stop_catching(int number);

/* An ignored signal stays ignored across exec, but only if the kernel knows. */
void actions_reveal_ignored(const struct signal_actions *actions, bool reveal);
