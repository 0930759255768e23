/*
 * Sanitizers and other preloaded libraries replace libc's functions for everyone. Called from the
 * shim, theirs would start them too early, or run inside a signal handler, so they are bypassed.
 */
#pragma once

void bindings_start(void);
