/* Calls whose pointers depend on a command, or have a shape of their own. */
#include "common/call_memory/shapes.h"
#include "common/raw_memory.h"

#include <linux/aio_abi.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <net/if.h>
#include <sys/ioctl.h>

enum {
    BOTH = BUFFER_READ | BUFFER_WRITTEN,
    UNSIZED = BOTH | BUFFER_UNSIZED | BUFFER_IN_PLACE,
    FUTEX_WORD = BUFFER_READ | BUFFER_NO_LOAD | BUFFER_IN_PLACE,
    KERNEL_TERMIOS_SIZE = 36,
    TASK_NAME_SIZE = 16,
    MOST_FUTEXES = 128,
    MOST_SUBMISSIONS = 1 << 16,
};

/* What the argument after a command points to. Each list ends with a command of 0. */
struct command {
    uint16_t command;
    uint8_t size, use;
};

static bool walk_command(const struct call_walk *walk, int argument, const struct command *list)
{
    while (list->command && list->command != (uint32_t)walk->arguments[argument])
        list++;
    walk_argument(walk, argument + 1, list->size, list->use);
    return list->command;
}

/* Requests that are older than the encoding of size and direction in their number. */
static const struct command OLD_IOCTLS[] = {
    {TCGETS, KERNEL_TERMIOS_SIZE, BUFFER_WRITTEN},
    {TCSETS, KERNEL_TERMIOS_SIZE, BUFFER_READ},
    {TCSETSW, KERNEL_TERMIOS_SIZE, BUFFER_READ},
    {TCSETSF, KERNEL_TERMIOS_SIZE, BUFFER_READ},
    {TIOCGWINSZ, sizeof(struct winsize), BUFFER_WRITTEN},
    {TIOCSWINSZ, sizeof(struct winsize), BUFFER_READ},
    {TIOCGPGRP, sizeof(int), BUFFER_WRITTEN},
    {TIOCSPGRP, sizeof(int), BUFFER_READ},
    {TIOCGSID, sizeof(int), BUFFER_WRITTEN},
    {TIOCOUTQ, sizeof(int), BUFFER_WRITTEN},
    {FIONREAD, sizeof(int), BUFFER_WRITTEN},
    {FIONBIO, sizeof(int), BUFFER_READ},
    {FIOASYNC, sizeof(int), BUFFER_READ},
    {FIOQSIZE, sizeof(int64_t), BUFFER_WRITTEN},
    {FIOCLEX, 0, 0},
    {FIONCLEX, 0, 0},
    {SIOCGIFNAME, sizeof(struct ifreq), BOTH},
    {SIOCGIFFLAGS, sizeof(struct ifreq), BOTH},
    {SIOCGIFADDR, sizeof(struct ifreq), BOTH},
    {SIOCGIFMTU, sizeof(struct ifreq), BOTH},
    {SIOCGIFHWADDR, sizeof(struct ifreq), BOTH},
    {SIOCGIFINDEX, sizeof(struct ifreq), BOTH},
    {0},
};

static void walk_ioctl(const struct call_walk *walk)
{
    uint32_t request = walk->arguments[1];
    if (walk_command(walk, 1, OLD_IOCTLS))
        return;
    struct uffdio_range range;
    if (request == UFFDIO_REGISTER && walk->copy_in(&range, walk->arguments[2], sizeof range))
        walk_buffer(walk, (struct origin){1, 0}, range.start, range.len, FUTEX_WORD | BUFFER_KEPT);
    /* The size is often only a header's, with an array after it, so a copy could fall short. */
    uint8_t use = (_IOC_DIR(request) & _IOC_WRITE ? BUFFER_READ : 0) |
                  (_IOC_DIR(request) & _IOC_READ ? BUFFER_WRITTEN : 0);
    if (use && _IOC_SIZE(request))
        walk_argument(walk, 2, _IOC_SIZE(request), use | BUFFER_IN_PLACE);
    else
        walk_argument(walk, 2, 1, UNSIZED);
}

static void walk_fcntl(const struct call_walk *walk)
{
    static const struct command COMMANDS[] = {{F_GETLK, sizeof(struct flock), BOTH},
                                              {F_OFD_GETLK, sizeof(struct flock), BOTH},
                                              {F_SETLK, sizeof(struct flock), BUFFER_READ},
                                              {F_OFD_SETLK, sizeof(struct flock), BUFFER_READ},
                                              {F_SETLKW, sizeof(struct flock), BUFFER_READ},
                                              {F_OFD_SETLKW, sizeof(struct flock), BUFFER_READ},
                                              {F_GETOWN_EX, sizeof(uint64_t), BUFFER_WRITTEN},
                                              {F_GET_RW_HINT, sizeof(uint64_t), BUFFER_WRITTEN},
                                              {F_SETOWN_EX, sizeof(uint64_t), BUFFER_READ},
                                              {F_SET_RW_HINT, sizeof(uint64_t), BUFFER_READ},
                                              {0}};
    walk_command(walk, 1, COMMANDS);
}

static void walk_filter(const struct call_walk *walk, int argument)
{
    struct sock_fprog program;
    if (walk_argument(walk, argument, sizeof program, BUFFER_READ) &&
        walk->copy_in(&program, walk->arguments[argument], sizeof program))
        walk_buffer(walk, (struct origin){1, offsetof(struct sock_fprog, filter)},
                    (uintptr_t)program.filter, program.len * sizeof *program.filter, BUFFER_READ);
}

static void walk_prctl(const struct call_walk *walk)
{
    static const struct command COMMANDS[] = {{PR_GET_NAME, TASK_NAME_SIZE, BUFFER_WRITTEN},
                                              {PR_GET_PDEATHSIG, sizeof(int), BUFFER_WRITTEN},
                                              {PR_GET_CHILD_SUBREAPER, sizeof(int), BUFFER_WRITTEN},
                                              {PR_GET_TSC, sizeof(int), BUFFER_WRITTEN},
                                              {PR_GET_TID_ADDRESS, sizeof(void *), BUFFER_WRITTEN},
                                              {0}};
    walk_command(walk, 0, COMMANDS);
    if ((int)walk->arguments[0] == PR_SET_NAME)
        walk_shape(walk, (struct shape){.kind = SHAPE_STRING, .argument = 1});
    if ((int)walk->arguments[0] == PR_SET_SECCOMP && walk->arguments[1] == SECCOMP_MODE_FILTER)
        walk_filter(walk, 2);
}

static void walk_seccomp(const struct call_walk *walk)
{
    if ((int)walk->arguments[0] == SECCOMP_SET_MODE_FILTER)
        walk_filter(walk, 2);
    else
        walk_argument(walk, 2, 1, UNSIZED);
}

static void walk_setsockopt(const struct call_walk *walk)
{
    int level = walk->arguments[1], option = walk->arguments[2];
    if (level == SOL_SOCKET && (option == SO_ATTACH_FILTER || option == SO_ATTACH_REUSEPORT_CBPF))
        walk_filter(walk, 3);
    else
        walk_shape(walk, (struct shape){SHAPE_INT_ARRAY, 3, BUFFER_READ, 4, 1});
}

static void walk_futex(const struct call_walk *walk)
{
    const int LOCK_PI_WITH_CLOCK = 13;
    int command = walk->arguments[1] & FUTEX_CMD_MASK;
    walk_argument(walk, 0, sizeof(int), FUTEX_WORD);
    if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
        command == LOCK_PI_WITH_CLOCK || command == FUTEX_WAIT_REQUEUE_PI)
        walk_argument(walk, 3, sizeof(struct timespec), BUFFER_READ);
    if (command == FUTEX_REQUEUE || command == FUTEX_CMP_REQUEUE || command == FUTEX_WAKE_OP ||
        command == FUTEX_WAIT_REQUEUE_PI || command == FUTEX_CMP_REQUEUE_PI)
        walk_argument(walk, 4, sizeof(int), FUTEX_WORD);
}

static void walk_futex_waitv(const struct call_walk *walk)
{
    struct waiter {
        uint64_t value, address, flags;
    } waiter;
    uintptr_t waiters = walk->arguments[0];
    size_t count = walk->number == CALL_FUTEX_WAITV ? (uint32_t)walk->arguments[1] : 2;
    if (count > MOST_FUTEXES || !walk_argument(walk, 0, count * sizeof waiter, BUFFER_READ))
        return;
    for (size_t at = 0; at < count * sizeof waiter; at += sizeof waiter)
        if (walk->copy_in(&waiter, waiters + at, sizeof waiter))
            walk_buffer(walk, (struct origin){1, at + offsetof(struct waiter, address)},
                        waiter.address, sizeof(int), FUTEX_WORD);
}

/* With no seventh argument to spare, the sixth points to a signal mask's address and size. */
static void walk_mask_pack(const struct call_walk *walk)
{
    uintptr_t pack[2];
    if (walk_argument(walk, 5, sizeof pack, BUFFER_READ) &&
        walk->copy_in(pack, walk->arguments[5], sizeof pack))
        walk_buffer(walk, (struct origin){1, 0}, pack[0], sizeof(uint64_t), BUFFER_READ);
}

static void walk_move_pages(const struct call_walk *walk)
{
    uintptr_t page, pages = walk->arguments[2];
    size_t size = (uint32_t)walk->arguments[1] * sizeof page;
    if (!walk_argument(walk, 2, size, BUFFER_READ) ||
        ((int)walk->arguments[0] && walk->is_own_process &&
         !walk->is_own_process(walk->arguments[0])))
        return;
    for (size_t at = 0; at < size && walk->copy_in(&page, pages + at, sizeof page);
         at += sizeof page)
        walk_buffer(walk, (struct origin){1, at}, page, 1, FUTEX_WORD);
}

static void walk_mincore(const struct call_walk *walk)
{
    walk_argument(walk, 2, page_up(walk->arguments[1]) / page_size(), BUFFER_WRITTEN);
}

static void walk_msgsnd(const struct call_walk *walk)
{
    walk_argument(walk, 1, sizeof(long) + (uint32_t)walk->arguments[2], BUFFER_READ);
}

static void walk_msgrcv(const struct call_walk *walk)
{
    size_t text = walk->after ? walk_budget(walk) : (uint32_t)walk->arguments[2];
    walk_argument(walk, 1, sizeof(long) + text, BUFFER_WRITTEN);
}

static void walk_vmsplice(const struct call_walk *walk)
{
    bool from_pipe = walk->is_read_only && walk->is_read_only(walk->arguments[0]);
    walk_shape(walk,
               (struct shape){SHAPE_IOVECS, 1, from_pipe ? BUFFER_WRITTEN : BUFFER_READ, 2, 0});
}

static void walk_process_vm(const struct call_walk *walk)
{
    uint8_t local = walk->number == SYS_process_vm_readv ? BUFFER_WRITTEN : BUFFER_READ;
    walk_shape(walk, (struct shape){SHAPE_IOVECS, 1, local, 2, 0});
    if (walk->is_own_process && walk->is_own_process(walk->arguments[0]))
        walk_shape(walk, (struct shape){SHAPE_IOVECS, 3, BOTH ^ local, 4, 0});
    else
        walk_shape(walk, (struct shape){SHAPE_ARRAY, 3, BUFFER_READ, 4, sizeof(struct iovec)});
}

static void walk_io_uring_register(const struct call_walk *walk)
{
    enum {
        REGISTER_BUFFERS = 0,
        OPERATION_MASK = 0xffff
    };
    const long *arguments = walk->arguments;
    if ((arguments[1] & OPERATION_MASK) == REGISTER_BUFFERS)
        walk_iovecs(walk, (struct origin){0, 2}, arguments[2], (uint32_t)arguments[3],
                    BUFFER_READ | BUFFER_NO_LOAD | BUFFER_IN_PLACE | BUFFER_KEPT, SIZE_MAX);
    else
        walk_argument(walk, 2, 1, UNSIZED);
}

/* A request may finish long after the call, so all that it asks for counts as used. */
static void walk_request(const struct call_walk *walk, const struct iocb *request)
{
    struct origin origin = {2, offsetof(struct iocb, aio_buf)};
    int code = request->aio_lio_opcode;
    bool fills = code == IOCB_CMD_PREAD || code == IOCB_CMD_PREADV;
    uint8_t use = (fills ? BUFFER_WRITTEN : BUFFER_READ) | BUFFER_IN_PLACE;
    if (code == IOCB_CMD_PREAD || code == IOCB_CMD_PWRITE)
        walk_buffer(walk, origin, request->aio_buf, request->aio_nbytes, use);
    else if (code == IOCB_CMD_PREADV || code == IOCB_CMD_PWRITEV)
        walk_iovecs(walk, origin, request->aio_buf, request->aio_nbytes, use, SIZE_MAX);
}

static void walk_io_submit(const struct call_walk *walk)
{
    uintptr_t list = walk->arguments[2], address;
    size_t count = walk->after ? walk_budget(walk) : (size_t)walk->arguments[1];
    if (count > MOST_SUBMISSIONS || !walk_argument(walk, 2, count * sizeof address, BUFFER_READ))
        return;
    for (size_t at = 0; at < count * sizeof address; at += sizeof address) {
        struct iocb request;
        /* A completion names its request by address. */
        if (walk->copy_in(&address, list + at, sizeof address) &&
            walk_buffer(walk, (struct origin){1, at}, address, sizeof request,
                        BUFFER_READ | BUFFER_IN_PLACE | BUFFER_KEPT) &&
            walk->copy_in(&request, address, sizeof request))
            walk_request(walk, &request);
    }
}

void (*const call_walkers[FIRST_UNKNOWN_CALL])(const struct call_walk *) = {
    [SYS_vmsplice] = walk_vmsplice,
    [SYS_process_vm_readv] = walk_process_vm,
    [SYS_process_vm_writev] = walk_process_vm,
    [SYS_fcntl] = walk_fcntl,
    [SYS_setsockopt] = walk_setsockopt,
    [SYS_pselect6] = walk_mask_pack,
    [SYS_futex] = walk_futex,
    [CALL_FUTEX_WAITV] = walk_futex_waitv,
    [CALL_FUTEX_REQUEUE] = walk_futex_waitv,
    [SYS_seccomp] = walk_seccomp,
    [SYS_mincore] = walk_mincore,
    [SYS_move_pages] = walk_move_pages,
    [SYS_msgsnd] = walk_msgsnd,
    [SYS_msgrcv] = walk_msgrcv,
    [SYS_io_submit] = walk_io_submit,
    [SYS_io_pgetevents] = walk_mask_pack,
    [SYS_io_uring_register] = walk_io_uring_register,
    [SYS_ioctl] = walk_ioctl,
    [SYS_prctl] = walk_prctl,
};
