/* The shim's variables are kept out of the program's sight, and put back for each exec. */
#pragma once

#include "preload/thread.h"

/* Edits the environment in place. */
void environment_hide_shim(char **environment);

enum environment_outcome {
    ENVIRONMENT_READY,
    ENVIRONMENT_UNREADABLE,
    ENVIRONMENT_HAS_OWN_TRACE,
    ENVIRONMENT_NO_MEMORY,
};

/* Whether `given` has the loader list a program's libraries instead of running it, as ldd does. */
bool environment_only_lists_libraries(uintptr_t given);

/* Builds `given` plus the shim's variables in thread->exec_environment. */
enum environment_outcome environment_for_exec(struct thread *thread, uintptr_t given);
