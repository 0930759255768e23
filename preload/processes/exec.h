/* Carries the recording into the next program, or says why it cannot follow. */
#pragma once

#include "preload/call.h"

long exec_call(struct call *call);
