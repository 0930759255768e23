/*
 * A thread in the runtime uses a descriptor's position with no stop, so it cannot take turns. It is
 * lent the position instead, until another task wants that of the same open file.
 */
#include "tracer/ptrace/calls/calls.h"

struct lease {
    struct position_user user; /* holds a reference to its opening */
    bool is_recalled;
};

static GQueue leases = G_QUEUE_INIT;

/* True if it is over. Otherwise the thread is in that call, and will leave the runtime next. */
static bool recall(GList *link)
{
    struct lease *lease = link->data;
    lease->is_recalled = !stay_yields_position(lease->user.task, lease->user.fd);
    if (lease->is_recalled)
        return false;
    opening_release(lease->user.opening);
    g_free(lease);
    g_queue_delete_link(&leases, link);
    return true;
}

#define FOR_EACH_LEASE(link, lease)                                                                \
    for (GList * (link) = leases.head, *next; (link) && (next = (link)->next, true);               \
         (link) = next)                                                                            \
        for (struct lease * (lease) = (link)->data; lease; (lease) = NULL)

bool leases_recall(struct position_user wanter)
{
    bool are_over = true;
    FOR_EACH_LEASE(link, lease)
    if (lease->user.task != wanter.task && positions_may_share(lease->user, wanter))
        are_over &= recall(link);
    return are_over;
}

bool leases_grant(struct task *task, int fd, struct opening *opening)
{
    struct position_user user = {task, fd, opening};
    leases_end(task, fd, fd);
    if (positions_are_wanted(user) || !leases_recall(user))
        return false;
    positions_forget();
    user.opening = g_rc_box_acquire(opening);
    g_queue_push_tail(&leases, on_heap((struct lease){user, false}));
    return true;
}

static void end_some(struct task *task, unsigned first, unsigned last, bool only_recalled)
{
    bool was_awaited = false;
    FOR_EACH_LEASE(link, lease)
    {
        bool is_recalled = lease->is_recalled;
        if (lease->user.task == task && (unsigned)lease->user.fd - first <= last - first &&
            (is_recalled || !only_recalled))
            was_awaited |= recall(link) && is_recalled;
    }
    if (was_awaited)
        positions_wake();
}

void leases_end(struct task *task, unsigned first, unsigned last)
{
    end_some(task, first, last, false);
}

void leases_review(struct task *task)
{
    end_some(task, 0, UINT_MAX, true);
}
