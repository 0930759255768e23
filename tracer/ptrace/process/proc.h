/* What /proc says about another process. */
#pragma once

#include "common/arrays.h"
#include "common/files.h"

/* The whole of /proc/PID/NAME, with a zero byte after it; or NULL. `size` may be NULL. */
char *proc_read(pid_t pid, const char *name, gsize *size);

/* A number from /proc/PID/status, such as "PPid"; 0 if the process is gone. */
long proc_status_number(pid_t pid, const char *key);
uint64_t proc_status_mask(pid_t pid, const char *key);

/* The zero-ended strings of "cmdline" or "environ". */
char **proc_read_strings(pid_t pid, const char *name);

/* An array of struct kernel_mapping, in order of address. */
GArray *proc_read_mappings(pid_t pid);
