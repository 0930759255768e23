/* The end of a thread or of the process. */
#pragma once

#include "preload/call.h"

long exit_call(struct call *call);
