/* The calls that start and end threads, processes and programs. */
#pragma once

#include "preload/shim.h"

/* clone.c: new threads and processes. The first returns the call's number, and the stub makes
 * the call itself before the second. */
long clone_before(struct call *call);
void clone_after(long result);

/* exec.c: carries the recording into the next program, or says why it cannot follow. */
long exec_call(struct call *call);

/* handover.c: true if a tracer will follow the thread into the program at its `path`. */
bool handover_ask(struct thread *thread);

/* exit.c: the end of a thread or of the process. */
long exit_call(struct call *call);
