/* What C does when translated code calls out. It runs on the translator's own stack. */
#pragma once

#include "arch/x86_64/translate/cache.h"

/* Returns where the thread goes on. */
const void *serve_call_out(struct machine *machine);

/* Acts on what other threads, or this one while it ran the program's own code, have changed. */
void catch_up(struct translator *translator);
