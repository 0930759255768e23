/*
 * Calls that use the position of one open file take turns, as the kernel would make them, so the
 * position that the tracer sees before a read is the one that the read uses.
 */
#include "tracer/ptrace/calls/calls.h"

#include <linux/kcmp.h>

enum {
    /* A process outside the tree that moves the position this soon is a concurrent reader. */
    FRESH_NS = 1000000
};

/* Where the latest read ended. In a loop of reads, this saves asking again before the next. */
static struct {
    pid_t tid; /* 0 when nothing is known */
    int fd;
    uint64_t position, time_ns;
} latest;

void positions_forget(void)
{
    latest.tid = 0;
}

static void positions_before(struct task *task)
{
    struct call *call = &task->call;
    int fd = call_descriptor(call);
    if (latest.tid == task->tid && latest.fd == fd && now_ns() - latest.time_ns < FRESH_NS)
        call->offset = latest.position;
    else if (!descriptor_state(task->tid, fd, &call->offset, NULL))
        call->contended = true;
    positions_forget();
}

/* Writes do not take turns, nor do processes outside the tree; either shows as a larger step. */
bool positions_after(struct task *task, uint64_t length)
{
    const struct call *call = &task->call;
    /* The kernel's own files move their positions as they please. */
    if (g_str_has_prefix(call->opening->path, "/proc/") ||
        g_str_has_prefix(call->opening->path, "/sys/"))
        return !call->contended;
    int fd = call_descriptor(call), access_mode;
    if (call->contended || !descriptor_state(task->tid, fd, &latest.position, &access_mode))
        return false;
    /* A write would move the position without a stop. */
    latest.tid = access_mode == O_RDONLY ? task->tid : 0;
    latest.fd = fd;
    latest.time_ns = now_ns();
    return latest.position == call->offset + length;
}

static GQueue running = G_QUEUE_INIT, waiting = G_QUEUE_INIT;

enum sharing {
    SHARES_NOT,
    SHARES_PERHAPS,
    SHARES_SURELY,
};

static struct position_user user_of(struct task *task)
{
    return (struct position_user){task, call_descriptor(&task->call), task->call.opening};
}

static enum sharing compare(struct position_user one, struct position_user other)
{
    const struct opening *a = one.opening, *b = other.opening;
    if (a == b)
        return SHARES_SURELY;
    if (a->status.st_ino != b->status.st_ino || a->status.st_dev != b->status.st_dev)
        return SHARES_NOT;
    long order = raw_syscall(SYS_kcmp, one.task->tid, other.task->tid, KCMP_FILE, one.fd, other.fd);
    return order == 0 ? SHARES_SURELY : order > 0 ? SHARES_NOT : SHARES_PERHAPS;
}

bool positions_may_share(struct position_user one, struct position_user other)
{
    return compare(one, other) != SHARES_NOT;
}

bool positions_are_wanted(struct position_user user)
{
    const GList *const lists[] = {running.head, waiting.head};
    FOR_EACH_IN(list, lists, COUNT_OF(lists))
        for (const GList *link = *list; link; link = link->next)
            if (positions_may_share(user, user_of(link->data)))
                return true;
    return false;
}

/* A copy to a pipe or socket may wait for the very task that would be waiting for it. */
static bool ends_by_itself(const struct task *task, enum sharing sharing)
{
    const struct call *call = &task->call;
    bool may_be_endless = sharing == SHARES_PERHAPS && call->opening->is_runtime;
    return !may_be_endless &&
           (!syscall_lookup(call->number)->copies || call->number == SYS_copy_file_range);
}

static bool take_turn(struct task *task)
{
    if (!leases_recall(user_of(task)))
        return false;
    for (GList *link = running.head; link; link = link->next) {
        enum sharing sharing = compare(user_of(task), user_of(link->data));
        if (sharing != SHARES_NOT && ends_by_itself(link->data, sharing))
            return false;
    }
    for (GList *link = running.head; link; link = link->next) {
        struct task *other = link->data;
        if (positions_may_share(user_of(task), user_of(other)))
            task->call.contended = other->call.contended = true;
    }
    g_queue_push_tail(&running, task);
    if (task->call.number == SYS_lseek)
        positions_forget();
    else
        positions_before(task);
    return true;
}

void positions_join(struct task *task)
{
    task->call.uses_position = task->in_call = true;
    task->waits_turn = !take_turn(task);
    if (task->waits_turn)
        g_queue_push_tail(&waiting, task);
}

void positions_leave(struct task *task)
{
    g_queue_remove(task->waits_turn ? &waiting : &running, task);
    task->call.uses_position = task->waits_turn = false;
    positions_wake();
}

void positions_wake(void)
{
    for (GList *link = waiting.head, *next; link; link = next) {
        struct task *waiter = link->data;
        next = link->next;
        if (take_turn(waiter)) {
            g_queue_delete_link(&waiting, link);
            waiter->waits_turn = false;
            waits_begin(waiter);
            resume(waiter, 0);
        }
    }
}
