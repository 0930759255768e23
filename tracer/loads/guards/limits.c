/* Gives way to the program when guards bring it near the kernel's limits. */
#include "common/seccomp.h"
#include "tracer/loads/guards/engine.h"

enum {
    MANY_GUARDS = 1024,
    USUAL_MAPPING_LIMIT = 65530,
    MAPPINGS_LEFT_FREE = 2048,
    OWN_SHARE = 4 << 20, /* what the host may hold, or come to need */
    LARGEST_STACK = 64 << 20,
};

static uint64_t mapping_limit(void)
{
    static uint64_t limit;
    if (limit)
        return limit;
    char digits[24] = "";
    raw_read_file("/proc/sys/vm/max_map_count", digits, sizeof digits - 1);
    if (!text_parse_number(digits, &limit))
        limit = USUAL_MAPPING_LIMIT;
    return limit;
}

#define NEAR(limit)                                                                                \
    "the program came near " limit ", where a guarded mapping counts twice, so later loads are "   \
    "missing; raise the limit or use --loads page"

static uint64_t limit_of(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    raw_syscall(SYS_prlimit64, guard_host->thread()->tid, resource, 0, &limit);
    return limit.rlim_cur;
}

static bool is_limited(void)
{
    return guards->is_limited =
               limit_of(RLIMIT_AS) != RLIM_INFINITY || limit_of(RLIMIT_DATA) != RLIM_INFINITY;
}

bool limits_allow_guard(void)
{
    size_t count = guards->table.count;
    if (!guards_by_page && count >= MANY_GUARDS && 2 * count + MAPPINGS_LEFT_FREE > mapping_limit())
        guards_give_way(NEAR("vm.max_map_count"));
    if (!count)
        is_limited();
    return !guards->stopped;
}

static bool would_fit(size_t size, int protection)
{
    long trial =
        host_call(SYS_mmap, 0, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (!raw_failed(trial))
        host_call(SYS_munmap, trial, size);
    return !raw_failed(trial);
}

/* A stack grows without a call, and a limit that stops it kills the program. */
static bool has_headroom(void)
{
    uint64_t stack = limit_of(RLIMIT_STACK);
    return would_fit(OWN_SHARE + (stack < LARGEST_STACK ? stack : LARGEST_STACK), PROT_NONE);
}

void guards_admit_own_share(const long arguments[6])
{
    size_t size = arguments[1];
    if (is_limited() &&
        (size <= OWN_SHARE || would_fit(size - OWN_SHARE, arguments[2] & PROT_WRITE)))
        gap_say("the program was refused memory at a limit that the shim's own few MiB count "
                "against, and may have run differently; raise the limit or use --engine ptrace");
}

bool limits_follow(const struct program_call *call, long result)
{
    long number = call->number;
    bool sets_limit = number == SYS_setrlimit || number == SYS_prlimit64;
    bool grows = number == SYS_mmap || number == SYS_mremap || number == SYS_brk ||
                 number == SYS_shmat || number == SYS_io_setup || number == SYS_io_uring_setup;
    if (!(sets_limit || grows || number == SYS_mprotect || number == SYS_mlockall) ||
        !guards_in_use || guards_by_page)
        return false;
    bool refused = number == SYS_brk ? result < call->arguments[0] : result == -ENOMEM;
    if (number == SYS_mremap && !(call->arguments[3] & MREMAP_MAYMOVE))
        refused = false; /* as it is whenever something else is in the way */
    if (refused || sets_limit)
        is_limited();

    const char *why = NULL;
    size_t count = __atomic_load_n(&guards->table.count, __ATOMIC_RELAXED);
    if (refused && count >= MANY_GUARDS)
        why = NEAR("vm.max_map_count");
    else if (refused && count && number == SYS_mlockall)
        why = NEAR("its limit on locked memory");
    else if (guards->is_limited && (refused || (count && (grows || sets_limit) && !has_headroom())))
        why = NEAR("its address-space limit or that on data");
    if (why)
        guards_stop(guards->stopped ? guards->stop_reason : why);
    return why && refused;
}
