/* Starts the watching of buffers: for --buffers, and for readscope_watch. */
#pragma once

#include "preload/shim.h"

/* This read, which is large enough, has filled the program's memory from descriptor `fd`. */
void watching_after_read(const struct call *call, int fd, const struct trace_read *read);

/* `request` is what follows TRACE_WATCH_MARKER in a path: ADDRESS/LENGTH/OFFSET/PATH. */
void watching_requested(struct thread *thread, uintptr_t request);

/* Around a call that fills [start, end) from one place in a file, partly by copying: what the
 * thread's reads filled meanwhile is widened to all of it. */
void watching_forget_fills(void);
void watching_widen_fills(uintptr_t start, uintptr_t end);

/* Points every loaded library's imports at the functions of stand_ins.h. */

/* In the loader's order. `at_start` is for the program and the libraries that came with it. */
void imports_module_loaded(const struct elf_image *image, bool at_start);

/* The loader is about to unmap this range. */
void imports_module_unloading(uintptr_t start, size_t size);

/* Hooks what is not hooked yet. */
void imports_hook(void);

void imports_after_fork_in_child(void);
