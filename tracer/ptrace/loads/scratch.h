/* Memory that the tracer maps into a process for its own use. A Go stack has no room to borrow. */
#pragma once

#include "arch/detour.h"
#include "tracer/ptrace/process/task.h"

struct scratch {
    uintptr_t code; /* a page to run copies of instructions in */
    uintptr_t data; /* a page for use while one task is being driven */
    GArray *blocks;
    uint64_t code_words[REMOTE_CODE_SIZE / sizeof(uint64_t)]; /* what the page of code holds */
};

/* NULL if the process has no room. */
struct scratch *scratch_new(struct task *task);
struct scratch *scratch_copy(const struct scratch *parent);
void scratch_free(struct scratch *scratch);
void scratch_unmap(struct task *task);

bool scratch_set_code(struct task *task, const uint8_t code[REMOTE_CODE_SIZE]);

/* Whole pages with an inaccessible one after them, for the task's current call; or 0. */
uintptr_t scratch_take(struct task *task, size_t size);
void scratch_give_back(struct task *task);
