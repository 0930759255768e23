/*
 * What each descriptor of a task holds. An entry is made on first use and dropped when the
 * descriptor is closed, so it does not matter how the descriptor came, and opening needs no stop.
 */
#pragma once

#include "tracer/ptrace/process/task.h"

/* One opening of a file, shared by duplicates. A GRcBox. */
struct opening {
    struct stat status;
    char *path; /* NULL unless its reads are recorded */
    bool is_runtime;
    uint32_t id;
    uint64_t id_space; /* the serial of the space whose trace file defines `id` */
};

GHashTable *open_files_new(void);

/* NULL unless the descriptor holds a file whose reads are recorded. Not a new reference. */
struct opening *open_files_find(struct task *task, int fd);

void open_files_forget(GHashTable *files, unsigned first, unsigned last);
void open_files_duplicate(struct task *task, int from, int to);

/* Drops the entry if the descriptor no longer holds that file. */
void open_files_check(struct task *task, int fd);

bool descriptor_status(pid_t tid, int fd, struct stat *status);

/* Its position, and O_RDONLY, O_WRONLY or O_RDWR. Either pointer may be NULL. */
bool descriptor_state(pid_t tid, int fd, uint64_t *position, int *access_mode);

struct opening *opening_new(const struct stat *status, const char *path);
void opening_release(struct opening *opening);

/* Its id in the task's trace file, which must be open. */
uint32_t opening_id(struct opening *opening, struct task *task);
