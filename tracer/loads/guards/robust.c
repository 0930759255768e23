/*
 * When a thread dies, the kernel follows its list of robust mutexes at the program's addresses, and
 * nothing of ours runs first. So a page that holds one cannot stay closed, or its waiters would
 * hang.
 */
#include "tracer/loads/guards/engine.h"

enum {
    MOST_HELD = 64,
    PRIORITY_INHERITING = 1, /* the low bit of an entry's address */
};

static uintptr_t entry_address(const struct robust_list *entry)
{
    return (uintptr_t)entry & ~(uintptr_t)PRIORITY_INHERITING;
}

static bool lift_page(uintptr_t address)
{
    struct guard guard;
    if (!guards_piece(address, address + 1, &guard))
        return false;
    if (!guard.displacement)
        pages_touch(address, PROT_READ, NULL);
    else
        guards_lift_range(address, 1);
    return true;
}

static bool lift_entry(const struct robust_list_head *head, uintptr_t entry)
{
    bool lifted = lift_page(entry);
    return lift_page(entry + head->futex_offset) || lifted;
}

bool robust_lift_pending(void)
{
    struct robust_list_head head;
    return guard_host->robust_list(&head) && head.list_op_pending &&
           lift_entry(&head, entry_address(head.list_op_pending));
}

/* Translated code locks without a fault, and so does a thread before it is attached to. */
void guards_check_mutexes(void)
{
    struct robust_list_head head;
    uintptr_t end = guard_host->robust_list(&head);
    if (!end)
        return;
    struct robust_list node = head.list;
    for (int i = 0; i < MOST_HELD && node.next && (uintptr_t)node.next != end; i++) {
        uintptr_t entry = entry_address(node.next);
        lift_entry(&head, entry);
        if (!host_copy_in(&node, entry, sizeof node))
            return;
    }
}
