/* New threads and processes. The stub makes these calls itself, between the two functions. */
#pragma once

#include "preload/call.h"

/* Returns the call's number, for the stub to use. */
long clone_before(struct call *call);
void clone_after(long result);
