/* The calls that change mappings. */
#pragma once

#include "preload/call.h"

long memory_call(struct call *call);
