#include "tracer/loads/guards/side_effects.h"

#include "arch/syscall.h"
#include "tracer/loads/guards/mapped_files.h"

#include <fcntl.h>
#include <linux/futex.h>

static bool may_shorten_a_file(const struct program_call *call)
{
    switch (call->number) {
    case SYS_open:
        return call->arguments[1] & O_TRUNC;
    case SYS_openat:
        return call->arguments[2] & O_TRUNC;
    case SYS_creat:
    case SYS_openat2:
    case SYS_truncate:
    case SYS_wait4: /* the child may have */
    case SYS_waitid:
        return true;
    default:
        return false;
    }
}

long sizes_follow(const struct program_call *call, long result)
{
    if (result < 0 || !guards_in_use)
        return result;
    if (call->number == SYS_ftruncate || call->number == SYS_fallocate)
        mapped_files_doubt_sizes(call->arguments[0]);
    else if (may_shorten_a_file(call))
        mapped_files_doubt_sizes(-1);
    return result;
}

long futex_wake_earlier_waiters(const struct program_call *call, long result)
{
    const long *arguments = call->arguments;
    int operation = arguments[1], wanted = arguments[2];
    if (call->number != SYS_futex || result < 0 || result >= wanted ||
        (operation != FUTEX_WAKE_PRIVATE && operation != FUTEX_WAKE_BITSET_PRIVATE))
        return result;
    long more =
        raw_syscall(SYS_futex, arguments[0], operation, wanted - result, 0, 0, arguments[5]);
    return more > 0 ? result + more : result;
}
