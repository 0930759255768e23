/*
 * `--loads page`: a touched page of the program's own mapping is opened until the phase ends.
 * System calls always go to the second mapping, so closing a page never fails one.
 */
#pragma once

#include "tracer/loads/guards/table.h"
#include "tracer/ptrace/process/task.h"

struct pages *pages_new(void);
void pages_free(struct pages *pages);

/* Whether this is the first touch of the page in this phase. */
bool pages_touch(struct task *task, uintptr_t page);

/* False if the access must be stepped instead. */
bool pages_open(struct task *task, const struct guard *guard, uintptr_t address);

/* A store by the program or the kernel makes a private page differ from the file. */
void pages_note_store(struct task *task, uintptr_t start, uintptr_t end);

void pages_close(struct task *task, uintptr_t start, uintptr_t end);

/* The next touch of each page counts as its first. */
void pages_forget(struct task *task, uintptr_t start, uintptr_t end);
