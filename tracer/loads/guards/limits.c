/* Gives way to the program when guards bring it near the kernel's limits. */
#include "arch/syscall.h"
#include "common/text.h"
#include "tracer/loads/guards/gaps.h"
#include "tracer/loads/guards/mappings.h"
#include "tracer/loads/guards/placement.h"
#include "tracer/loads/guards/state.h"
#include "tracer/loads/host.h"

#include <fcntl.h>
#include <sys/resource.h>

enum {
    MANY_GUARDS = 1024,
    USUAL_MAPPING_LIMIT = 65530,
    MAPPINGS_LEFT_FREE = 2048,
};

static uint64_t mapping_limit(void)
{
    static uint64_t limit;
    if (limit)
        return limit;
    char digits[24] = "";
    long fd = raw_syscall(SYS_openat, AT_FDCWD, "/proc/sys/vm/max_map_count", O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        host_read(fd, digits, sizeof digits - 1);
        raw_syscall(SYS_close, fd);
    }
    if (!text_parse_number(digits, &limit))
        limit = USUAL_MAPPING_LIMIT;
    return limit;
}

static void give_way(const char *limit)
{
    gap_near_limit(limit);
    guards_stopped = true;
    guards_restore(0, UINTPTR_MAX, false);
}

bool limits_allow_guard(void)
{
    if (!guards_by_page && guards.count >= MANY_GUARDS &&
        2 * guards.count + MAPPINGS_LEFT_FREE > mapping_limit())
        give_way("vm.max_map_count");
    return !guards_stopped;
}

static bool is_limited(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    raw_syscall(SYS_prlimit64, 0, resource, 0, &limit);
    return limit.rlim_cur != RLIM_INFINITY;
}

bool limits_make_room(void)
{
    guards_lock();
    size_t count = guards_by_page ? 0 : guards.count;
    bool limited = count >= MANY_GUARDS || (count && is_limited(RLIMIT_AS));
    if (limited)
        give_way(count >= MANY_GUARDS ? "vm.max_map_count" : "its address-space limit");
    guards_unlock();
    return limited;
}
