/* What each descriptor of this process is. One is looked at only when it is first used. */
#pragma once

#include "preload/thread.h"

enum {
    SEEK_ROWS = 2
};

/* An open file in the kernel's sense: what dup and fork share. Its memory is never unmapped. */
struct opening {
    uint32_t file;      /* the id of its note, or 0 until it is first read or mapped */
    bool is_runtime;    /* and not asked for */
    bool filled_buffer; /* which, as it is a runtime file, is not watched */
    bool never_private;
    uint64_t inode;
    uint32_t identity;    /* the same in each process that has it by fork */
    uint64_t born_in_era; /* see opening_is_private */

    /* Keeps this process's threads from moving the offset while one is finding it out. */
    struct lock offset_lock;
    struct {
        int64_t position;
        const struct thread *thread; /* NULL when the position is not known */
        uint64_t waits, seeks[SEEK_ROWS];
    } last_seen;
    bool contended; /* another process has been seen to move the offset during a read */
    bool sought;

    /* A private one's offset moves only by calls that are seen, so it is seldom asked for. */
    uint8_t confirmations;  /* of that, by the kernel */
    uint8_t reads_on_trust; /* before it is asked again */
    bool moves_unseen;

    uint32_t references;
    struct opening *next_free;
};

/* NULL for a descriptor whose reads are not recorded. `spare` serves one that the table cannot
 * hold. */
struct opening *descriptors_find(struct thread *thread, int fd, struct opening *spare);

/* The same, with its file noted in the trace. */
struct opening *descriptors_find_named(struct thread *thread, int fd, struct opening *spare);

/* The opening of a data file that has been named already, or NULL. */
struct opening *descriptors_known_data_file(int fd);

/* Names the files that are open, while /proc is still there to ask. */
void descriptors_name_all(struct thread *thread);

/* Whether `fd` still is this opening. */
bool descriptors_unchanged(const struct thread *thread, int fd, const struct opening *opening);

/* Whether no other process can have it: none was started or sent anything since it was opened. */
bool opening_is_private(const struct opening *opening);
void descriptors_may_be_shared(void);

/* Set once there is an io_uring, whose requests move offsets at any time. */
extern bool offsets_move_by_themselves;

/* With the offset's lock held: whether `last_seen` can be taken for it without asking. */
static inline bool opening_is_trusted(const struct opening *opening)
{
    return opening->reads_on_trust && opening->last_seen.thread && !offsets_move_by_themselves &&
           opening_is_private(opening);
}

void descriptors_opened(const struct thread *thread, int fd);
void descriptors_forget(const struct thread *thread, unsigned first, unsigned last);
void descriptors_duplicated(struct thread *thread, int from, int to);

/* Threads no longer all have the same descriptors, so one table cannot serve them. */
void descriptors_stop_caching(void);

void descriptors_before_fork(void);
void descriptors_after_fork(bool in_child);
