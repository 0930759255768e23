/* The calls that create, move and remove mappings. Each returns what the program should see. */
#pragma once

#include "tracer/loads/guard_calls.h"

/* `file` is NULL for a mapping whose loads are not traced. */
long mappings_map(const long arguments[6], const struct guard_file *file);
long mappings_unmap(const long arguments[6]);
long mappings_remap(const long arguments[6]);
long mappings_set_break(const long arguments[6]);
long mappings_attach(const long arguments[6]);

/* mprotect, madvise and the other calls that act on each mapping in a range. */
long mappings_apply(struct program_call *call);

/* Nothing more is guarded from now on. */
extern bool guards_stopped;

/* A guard takes twice the mappings and address space, which the program may need itself. True if
 * that may be why a call failed for lack of memory, and the guards have been lifted. */
bool limits_make_room(void);

/* Locked. False, with every guard lifted, once the kernel's count of mappings is nearly used. */
bool limits_allow_guard(void);
