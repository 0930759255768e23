/* System calls of 32-bit programs, and of `int 0x80`, in terms of their 64-bit counterparts. */
#pragma once

#include "tracer/ptrace/process/task.h"

/* The x86-64 number of the call that means the same to a tracer, or -1. */
long compat_meaning(unsigned long number);

void compat_decode(const struct user_regs_struct *registers, struct call *call);

/* The size of the offset that a 32-bit call of this number points at. */
size_t compat_offset_size(unsigned long number);
