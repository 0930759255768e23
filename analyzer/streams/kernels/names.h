/* Kernel names, as profilers write them. */
#pragma once

#include "analyzer/streams/slice.h"

/* The name in "( kernel(add(float*, int)) function_address(0x20) ...)"; empty if there is none. */
struct slice kernel_name_in_arguments(struct slice arguments);

/* Without the mark of a kernel descriptor, which ROCm adds on the GPU's side only. */
struct slice kernel_name_trimmed(struct slice name);
