/*
 * The guarded mappings of one address space. The program keeps its mapping, with no access; the
 * bytes are in a second one, to which the tracer points each instruction and system call.
 */
#pragma once

#include "tracer/loads/guards/table.h"
#include "tracer/ptrace/loads/mapped_file.h"

struct guarded {
    struct guard_table table;
    GHashTable *files; /* the set of struct mapped_file that guards may still point at */
    uint64_t lifts;    /* how often the real bytes have moved */
    struct scratch *scratch;
    struct pages *pages;
};

#define FOR_EACH_GUARD(piece, task, from, to)                                                      \
    for (struct guard piece = {.end = (from)};                                                     \
         guard_table_piece(&(task)->space->guarded->table, (piece).end, to, &(piece));)

/* Prepares the task's space for its first guard. False if the process has no room. */
bool guarded_start(struct task *task);
struct guarded *guarded_copy(const struct guarded *parent);
void guarded_free(struct guarded *guarded);

/* Takes over the reference to a file, whose guard is about to be put in the table. */
void guarded_add_file(struct guarded *guarded, struct mapped_file *file);

bool guarded_overlaps(const struct task *task, uintptr_t start, size_t size);

/* The program has unmapped or replaced this range. */
void guarded_discard(struct task *task, uintptr_t start, uintptr_t end);

/* Puts the bytes back where the program expects them. With `admit`, the trace tells of the loss. */
void guarded_lift(struct task *task, uintptr_t start, uintptr_t end, bool admit);

/* Lifts every guard, for good. */
void guarded_give_way(struct task *task);

/* Leaves nothing of the tracer's in the process. No task of it may be in a system call. */
void guarded_dismantle(struct task *task);

/* Memory as the program sees it, guarded or not. guarded_read returns how much it could read. */
size_t guarded_read(const struct task *task, void *to, uintptr_t from, size_t size);
bool guarded_copy_in(const struct task *task, void *to, uintptr_t from, size_t size);
bool guarded_copy_out(const struct task *task, uintptr_t to, const void *from, size_t size);
