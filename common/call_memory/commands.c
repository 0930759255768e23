/* Calls whose pointers depend on a command, or have a shape of their own. */
#include "arch/syscall.h"
#include "common/call_memory/shapes.h"
#include "common/raw_memory.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>

enum {
    BOTH = BUFFER_READ | BUFFER_WRITTEN,
    UNSIZED = BOTH | BUFFER_UNSIZED | BUFFER_IN_PLACE,
    FUTEX_WORD = BUFFER_READ | BUFFER_NO_LOAD | BUFFER_IN_PLACE,
    KERNEL_TERMIOS_SIZE = 36,
    TASK_NAME_SIZE = 16,
    MOST_FUTEXES = 128,
    MOST_SUBMISSIONS = 1 << 16,
};

void walk_unknown(const struct walker *walker)
{
    for (int argument = 0; argument < 6; argument++)
        walk_argument(walker, argument, 1, UNSIZED);
}

/* Requests that are older than the encoding of size and direction in their number. */
static const struct {
    uint16_t request;
    uint8_t size, use;
} OLD_IOCTLS[] = {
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
};

void walk_ioctl(const struct walker *walker)
{
    uint32_t request = walker->walk->arguments[1];
    for (size_t i = 0; i < sizeof OLD_IOCTLS / sizeof *OLD_IOCTLS; i++) {
        if (OLD_IOCTLS[i].request == request) {
            walk_argument(walker, 2, OLD_IOCTLS[i].size, OLD_IOCTLS[i].use);
            return;
        }
    }
    struct uffdio_range range;
    if (request == UFFDIO_REGISTER &&
        walk_fetch(walker, &range, walker->walk->arguments[2], sizeof range))
        walk_buffer(walker, (struct origin){1, 0}, range.start, range.len,
                    FUTEX_WORD | BUFFER_KEPT);
    /* The size is often only a header's, with an array after it, so a copy could fall short. */
    uint8_t use = (_IOC_DIR(request) & _IOC_WRITE ? BUFFER_READ : 0) |
                  (_IOC_DIR(request) & _IOC_READ ? BUFFER_WRITTEN : 0);
    if (use && _IOC_SIZE(request))
        walk_argument(walker, 2, _IOC_SIZE(request), use | BUFFER_IN_PLACE);
    else
        walk_argument(walker, 2, 1, UNSIZED);
}

void walk_fcntl(const struct walker *walker)
{
    switch ((int)walker->walk->arguments[1]) {
    case F_GETLK:
    case F_OFD_GETLK:
        walk_argument(walker, 2, sizeof(struct flock), BOTH);
        break;
    case F_SETLK:
    case F_SETLKW:
    case F_OFD_SETLK:
    case F_OFD_SETLKW:
        walk_argument(walker, 2, sizeof(struct flock), BUFFER_READ);
        break;
    case F_GETOWN_EX:
    case F_GET_RW_HINT:
        walk_argument(walker, 2, sizeof(uint64_t), BUFFER_WRITTEN);
        break;
    case F_SETOWN_EX:
    case F_SET_RW_HINT:
        walk_argument(walker, 2, sizeof(uint64_t), BUFFER_READ);
        break;
    default:
        break;
    }
}

static void walk_filter(const struct walker *walker, int argument)
{
    struct sock_fprog program;
    if (walk_argument(walker, argument, sizeof program, BUFFER_READ) &&
        walk_fetch(walker, &program, walker->walk->arguments[argument], sizeof program))
        walk_buffer(walker, (struct origin){1, offsetof(struct sock_fprog, filter)},
                    (uintptr_t)program.filter, program.len * sizeof *program.filter, BUFFER_READ);
}

void walk_prctl(const struct walker *walker)
{
    const long *arguments = walker->walk->arguments;
    switch ((int)arguments[0]) {
    case PR_SET_NAME:
        walk_shape(walker, (struct shape){.kind = SHAPE_STRING, .argument = 1});
        break;
    case PR_GET_NAME:
        walk_argument(walker, 1, TASK_NAME_SIZE, BUFFER_WRITTEN);
        break;
    case PR_GET_PDEATHSIG:
    case PR_GET_CHILD_SUBREAPER:
    case PR_GET_TSC:
        walk_argument(walker, 1, sizeof(int), BUFFER_WRITTEN);
        break;
    case PR_GET_TID_ADDRESS:
        walk_argument(walker, 1, sizeof(void *), BUFFER_WRITTEN);
        break;
    case PR_SET_SECCOMP:
        if (arguments[1] == SECCOMP_MODE_FILTER)
            walk_filter(walker, 2);
        break;
    default:
        break;
    }
}

void walk_seccomp(const struct walker *walker)
{
    if ((int)walker->walk->arguments[0] == SECCOMP_SET_MODE_FILTER)
        walk_filter(walker, 2);
    else
        walk_argument(walker, 2, 1, UNSIZED);
}

void walk_setsockopt(const struct walker *walker)
{
    int level = walker->walk->arguments[1], option = walker->walk->arguments[2];
    if (level == SOL_SOCKET && (option == SO_ATTACH_FILTER || option == SO_ATTACH_REUSEPORT_CBPF))
        walk_filter(walker, 3);
    else
        walk_shape(walker, (struct shape){SHAPE_INT_ARRAY, 3, BUFFER_READ, 4, 1});
}

void walk_futex(const struct walker *walker)
{
    enum {
        LOCK_PI_WITH_CLOCK = 13
    };
    int command = walker->walk->arguments[1] & FUTEX_CMD_MASK;
    walk_argument(walker, 0, sizeof(int), FUTEX_WORD);
    if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
        command == LOCK_PI_WITH_CLOCK || command == FUTEX_WAIT_REQUEUE_PI)
        walk_argument(walker, 3, sizeof(struct timespec), BUFFER_READ);
    if (command == FUTEX_REQUEUE || command == FUTEX_CMP_REQUEUE || command == FUTEX_WAKE_OP ||
        command == FUTEX_WAIT_REQUEUE_PI || command == FUTEX_CMP_REQUEUE_PI)
        walk_argument(walker, 4, sizeof(int), FUTEX_WORD);
}

void walk_futex_waitv(const struct walker *walker)
{
    struct waiter {
        uint64_t value, address, flags;
    } waiter;
    uintptr_t waiters = walker->walk->arguments[0];
    size_t count =
        walker->walk->number == CALL_FUTEX_WAITV ? (uint32_t)walker->walk->arguments[1] : 2;
    if (count > MOST_FUTEXES || !walk_argument(walker, 0, count * sizeof waiter, BUFFER_READ))
        return;
    for (size_t at = 0; at < count * sizeof waiter; at += sizeof waiter)
        if (walk_fetch(walker, &waiter, waiters + at, sizeof waiter))
            walk_buffer(walker, (struct origin){1, at + offsetof(struct waiter, address)},
                        waiter.address, sizeof(int), FUTEX_WORD);
}

/* With no seventh argument to spare, the sixth points to a signal mask's address and size. */
void walk_mask_pack(const struct walker *walker)
{
    uintptr_t pack[2];
    if (walk_argument(walker, 5, sizeof pack, BUFFER_READ) &&
        walk_fetch(walker, pack, walker->walk->arguments[5], sizeof pack))
        walk_buffer(walker, (struct origin){1, 0}, pack[0], sizeof(uint64_t), BUFFER_READ);
}

void walk_move_pages(const struct walker *walker)
{
    const struct call_walk *walk = walker->walk;
    uintptr_t page, pages = walk->arguments[2];
    size_t size = (uint32_t)walk->arguments[1] * sizeof page;
    if (!walk_argument(walker, 2, size, BUFFER_READ) ||
        ((int)walk->arguments[0] && walk->is_own_process &&
         !walk->is_own_process(walk->arguments[0])))
        return;
    for (size_t at = 0; at < size && walk_fetch(walker, &page, pages + at, sizeof page);
         at += sizeof page)
        walk_buffer(walker, (struct origin){1, at}, page, 1, FUTEX_WORD);
}

void walk_mincore(const struct walker *walker)
{
    walk_argument(walker, 2, page_up(walker->walk->arguments[1]) / page_size(), BUFFER_WRITTEN);
}

void walk_msgsnd(const struct walker *walker)
{
    walk_argument(walker, 1, sizeof(long) + (uint32_t)walker->walk->arguments[2], BUFFER_READ);
}

void walk_msgrcv(const struct walker *walker)
{
    size_t text = walker->after ? walk_budget(walker) : (uint32_t)walker->walk->arguments[2];
    walk_argument(walker, 1, sizeof(long) + text, BUFFER_WRITTEN);
}

void walk_vmsplice(const struct walker *walker)
{
    const struct call_walk *walk = walker->walk;
    bool from_pipe = walk->is_read_only && walk->is_read_only(walk->arguments[0]);
    walk_shape(walker,
               (struct shape){SHAPE_IOVECS, 1, from_pipe ? BUFFER_WRITTEN : BUFFER_READ, 2, 0});
}

void walk_process_vm(const struct walker *walker)
{
    const struct call_walk *walk = walker->walk;
    uint8_t local = walk->number == SYS_process_vm_readv ? BUFFER_WRITTEN : BUFFER_READ;
    walk_shape(walker, (struct shape){SHAPE_IOVECS, 1, local, 2, 0});
    if (walk->is_own_process && walk->is_own_process(walk->arguments[0]))
        walk_shape(walker, (struct shape){SHAPE_IOVECS, 3, BOTH ^ local, 4, 0});
    else
        walk_shape(walker, (struct shape){SHAPE_ARRAY, 3, BUFFER_READ, 4, sizeof(struct iovec)});
}

void walk_io_uring_register(const struct walker *walker)
{
    enum {
        REGISTER_BUFFERS = 0,
        OPERATION_MASK = 0xffff
    };
    const long *arguments = walker->walk->arguments;
    if ((arguments[1] & OPERATION_MASK) == REGISTER_BUFFERS)
        walk_iovecs(walker, (struct origin){0, 2}, arguments[2], (uint32_t)arguments[3],
                    BUFFER_READ | BUFFER_NO_LOAD | BUFFER_IN_PLACE | BUFFER_KEPT, SIZE_MAX);
    else
        walk_argument(walker, 2, 1, UNSIZED);
}

/* A request may finish long after the call, so all that it asks for counts as used. */
static void walk_request(const struct walker *walker, const struct iocb *request)
{
    struct origin origin = {2, offsetof(struct iocb, aio_buf)};
    int code = request->aio_lio_opcode;
    bool fills = code == IOCB_CMD_PREAD || code == IOCB_CMD_PREADV;
    uint8_t use = (fills ? BUFFER_WRITTEN : BUFFER_READ) | BUFFER_IN_PLACE;
    if (code == IOCB_CMD_PREAD || code == IOCB_CMD_PWRITE)
        walk_buffer(walker, origin, request->aio_buf, request->aio_nbytes, use);
    else if (code == IOCB_CMD_PREADV || code == IOCB_CMD_PWRITEV)
        walk_iovecs(walker, origin, request->aio_buf, request->aio_nbytes, use, SIZE_MAX);
}

void walk_io_submit(const struct walker *walker)
{
    uintptr_t list = walker->walk->arguments[2], address;
    size_t count = walker->after ? walk_budget(walker) : (size_t)walker->walk->arguments[1];
    if (count > MOST_SUBMISSIONS || !walk_argument(walker, 2, count * sizeof address, BUFFER_READ))
        return;
    for (size_t at = 0; at < count * sizeof address; at += sizeof address) {
        struct iocb request;
        /* A completion names its request by address. */
        if (walk_fetch(walker, &address, list + at, sizeof address) &&
            walk_buffer(walker, (struct origin){1, at}, address, sizeof request,
                        BUFFER_READ | BUFFER_IN_PLACE | BUFFER_KEPT) &&
            walk_fetch(walker, &request, address, sizeof request))
            walk_request(walker, &request);
    }
}
