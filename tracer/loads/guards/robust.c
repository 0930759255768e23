#include "tracer/loads/guards/robust.h"

#include "common/raw_memory.h"
#include "tracer/loads/guards/placement.h"
#include "tracer/loads/guards/state.h"
#include "tracer/loads/host.h"

#include <linux/futex.h>

enum {
    MOST_HELD = 64,
    PRIORITY_INHERITING = 1, /* the low bit of an entry's address */
};

static const struct robust_list_head *own_list(void)
{
    static __thread const struct robust_list_head *head;
    size_t size;
    if (!head)
        raw_syscall(SYS_get_robust_list, 0, &head, &size);
    return head;
}

static uintptr_t entry_address(const struct robust_list *entry)
{
    return (uintptr_t)entry & ~(uintptr_t)PRIORITY_INHERITING;
}

static bool lift_page(uintptr_t address)
{
    struct guard piece;
    if (!guards_piece(address, address + 1, &piece))
        return false;
    guards_lock();
    guards_restore(page_down(address), page_down(address) + page_size(), true);
    guards_unlock();
    return true;
}

static bool lift_entry(const struct robust_list_head *head, uintptr_t entry)
{
    bool lifted = lift_page(entry);
    return lift_page(entry + head->futex_offset) || lifted;
}

bool robust_lift_pending(void)
{
    const struct robust_list_head *head = own_list();
    return head && head->list_op_pending && lift_entry(head, entry_address(head->list_op_pending));
}

void robust_lift_held(void)
{
    const struct robust_list_head *head = own_list();
    struct robust_list node = {head ? head->list.next : NULL};
    for (int i = 0; i < MOST_HELD && node.next && node.next != &head->list; i++) {
        uintptr_t entry = entry_address(node.next);
        lift_entry(head, entry);
        if (!host_copy_in(&node, entry, sizeof node))
            return;
    }
}
