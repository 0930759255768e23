#include "common/call_memory.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

static struct call_buffer seen[8];
static size_t seen_count;

static bool copy_in(void *to, uintptr_t from, size_t size)
{
    return from >= 1 << 20 && memcpy(to, (const void *)from, size);
}

static void visit(const struct call_walk *walk, const struct call_buffer *buffer)
{
    (void)walk;
    cr_assert_lt(seen_count, sizeof seen / sizeof *seen);
    seen[seen_count++] = *buffer;
}

static struct call_walk walk_of(long number, const long arguments[6])
{
    seen_count = 0;
    return (struct call_walk){number, arguments, .copy_in = copy_in, .visit = visit};
}

Test(call_memory, a_message_is_walked_from_the_outside_in)
{
    char bytes[30];
    struct iovec parts[] = {{bytes, 10}, {bytes + 10, 20}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    long arguments[6] = {3, (long)&message};
    struct call_walk walk = walk_of(SYS_sendmsg, arguments);
    call_memory_before(&walk);
    cr_assert_eq(seen_count, 4);
    cr_assert(seen[0].depth == 0 && seen[0].pointer == 1 && seen[0].size == sizeof message);
    cr_assert(seen[1].depth == 1 && seen[1].pointer == offsetof(struct msghdr, msg_iov));
    cr_assert(seen[3].depth == 2 && seen[3].pointer == sizeof *parts && seen[3].size == 20);

    walk = walk_of(SYS_sendmsg, arguments);
    call_memory_after(&walk, 15);
    cr_assert(seen_count == 4 && seen[3].size == 5);

    walk = walk_of(SYS_sendmsg, arguments);
    call_memory_after(&walk, -EBADF);
    cr_assert_eq(seen_count, 0);
}

Test(call_memory, a_failed_call_reads_its_path_and_writes_nothing)
{
    static const char PATH[256] __attribute__((aligned(256))) = "absent";
    char status[144];
    long arguments[6] = {AT_FDCWD, (long)PATH, (long)status};
    struct call_walk walk = walk_of(SYS_newfstatat, arguments);
    call_memory_after(&walk, -ENOENT);
    cr_assert(seen_count == 1 && seen[0].size == sizeof "absent" && seen[0].use == BUFFER_READ);
}

Test(call_memory, a_futex_count_is_no_timeout)
{
    int word;
    long arguments[6] = {(long)&word, FUTEX_WAKE_PRIVATE, 1, (long)&word};
    struct call_walk walk = walk_of(SYS_futex, arguments);
    call_memory_before(&walk);
    cr_assert(seen_count == 1 && (seen[0].use & BUFFER_NO_LOAD));
}

Test(call_memory, bad_pointers_and_counts_are_left_to_the_kernel)
{
    for (long number = 0; number < 600; number++) {
        long arguments[6] = {2000, 8, 2000, 8, 2000, 8};
        struct call_walk walk = walk_of(number, arguments);
        call_memory_before(&walk);
        cr_assert(call_uses_memory(number) || !seen_count);
    }
}
