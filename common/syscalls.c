#include "common/syscalls.h"

#include "arch/syscall.h"
#include "common/each.h"

#define READS(trace_call, where) .role = SYSCALL_READ, .call = (trace_call), .offset = (where)
#define COPIES(trace_call) READS(trace_call, OFFSET_POINTER_OR_CURRENT), .copies = true
#define OPENS(path, flags)                                                                         \
    .role = SYSCALL_OPEN, .act = TRACE_ACT_OPEN, .path_arg = (path), .flags_arg = (flags)
#define STATS(path, flags)                                                                         \
    .role = SYSCALL_MARKER, .act = TRACE_ACT_STAT, .path_arg = (path), .flags_arg = (flags)

const struct syscall_info syscall_table[SYSCALL_LIMIT] = {
    [SYS_read] = {READS(TRACE_CALL_READ, OFFSET_CURRENT), .size_arg = 2},
    [SYS_readv] = {READS(TRACE_CALL_READV, OFFSET_CURRENT)},
    [SYS_pread64] = {READS(TRACE_CALL_PREAD, OFFSET_VALUE), .offset_arg = 3, .size_arg = 2},
    [SYS_preadv] = {READS(TRACE_CALL_PREADV, OFFSET_VALUE), .offset_arg = 3},
    [SYS_preadv2] = {READS(TRACE_CALL_PREADV, OFFSET_VALUE_OR_CURRENT), .offset_arg = 3},
    [SYS_sendfile] = {COPIES(TRACE_CALL_SENDFILE), .fd_arg = 1, .offset_arg = 2, .size_arg = 3},
    [SYS_splice] = {COPIES(TRACE_CALL_SPLICE), .offset_arg = 1, .output_arg = 2, .size_arg = 4},
    [SYS_copy_file_range] = {COPIES(TRACE_CALL_COPY_FILE_RANGE), .offset_arg = 1, .output_arg = 2,
                             .size_arg = 4},

    [SYS_open] = {OPENS(0, 1)},
    [SYS_creat] = {OPENS(0, 0)},
    FOR_CALLS(({OPENS(1, 2)}), SYS_openat, SYS_openat2),
    FOR_CALLS(({.role = SYSCALL_OPEN}), SYS_open_by_handle_at, SYS_memfd_create, SYS_pidfd_getfd,
              SYS_socket, SYS_accept, SYS_accept4, SYS_eventfd, SYS_eventfd2, SYS_timerfd_create,
              SYS_signalfd, SYS_signalfd4, SYS_inotify_init, SYS_inotify_init1),
    FOR_CALLS(({.role = SYSCALL_OPEN_PAIR, .path_arg = 0}), SYS_pipe, SYS_pipe2),
    [SYS_socketpair] = {.role = SYSCALL_OPEN_PAIR, .path_arg = 3},
    [SYS_recvmsg] = {.role = SYSCALL_RECEIVE},
    FOR_CALLS(({.role = SYSCALL_SEND}), SYS_sendmsg, SYS_sendmmsg),
    [SYS_close] = {.role = SYSCALL_CLOSE},
    [SYS_close_range] = {.role = SYSCALL_CLOSE_RANGE},
    FOR_CALLS(({.role = SYSCALL_DUPLICATE}), SYS_dup, SYS_dup2, SYS_dup3),
    [SYS_fcntl] = {.role = SYSCALL_FCNTL},

    FOR_CALLS(({.role = SYSCALL_MOVE}), SYS_lseek, SYS_write, SYS_writev, SYS_pwritev2),

    FOR_CALLS(({STATS(0, 0)}), SYS_access, SYS_stat, SYS_lstat),
    FOR_CALLS(({STATS(1, 3)}), SYS_faccessat2, SYS_newfstatat),
    [SYS_faccessat] = {STATS(1, 0)},
    [SYS_statx] = {STATS(1, 2)},
    FOR_CALLS(({.role = SYSCALL_LIST, .act = TRACE_ACT_LIST}), SYS_getdents, SYS_getdents64),
    FOR_CALLS(({.role = SYSCALL_PREFETCH}), SYS_readahead, SYS_fadvise64),

    FOR_CALLS(({.role = SYSCALL_MEMORY}), SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect,
              SYS_pkey_mprotect, SYS_madvise, SYS_msync, SYS_mincore, SYS_mlock, SYS_mlock2,
              SYS_munlock, SYS_mbind, SYS_remap_file_pages, SYS_mlockall, SYS_mseal,
              SYS_process_madvise, SYS_set_mempolicy_home_node, SYS_shmat, SYS_brk),

    FOR_CALLS(({.role = SYSCALL_SIGNAL}), SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigpending,
              SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_ppoll, SYS_pselect6,
              SYS_epoll_pwait, SYS_epoll_pwait2),

    FOR_CALLS(({.role = SYSCALL_CLONE}), SYS_clone, SYS_clone3, SYS_fork, SYS_vfork),
    [SYS_unshare] = {.role = SYSCALL_UNSHARE},
    FOR_CALLS(({.role = SYSCALL_EXEC}), SYS_execve, SYS_execveat),
    FOR_CALLS(({.role = SYSCALL_EXIT}), SYS_exit, SYS_exit_group),

    FOR_CALLS(({.role = SYSCALL_QUEUE}), SYS_io_submit, SYS_io_destroy, SYS_io_getevents,
              SYS_io_pgetevents, SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register),

    FOR_CALLS(({.role = SYSCALL_CONFINE}), SYS_setuid, SYS_setreuid, SYS_setresuid, SYS_setfsuid,
              SYS_chroot, CALL_FCHROOT, SYS_pivot_root, SYS_prctl, SYS_seccomp),
};

const uint32_t moving_ioctls[] = {
    0x40049409, /* FICLONE */
    0x4020940d, /* FICLONERANGE */
    0xc0189436, /* FIDEDUPERANGE */
    0x40489426, /* BTRFS_IOC_SEND */
    0x80809440, /* BTRFS_IOC_ENCODED_READ */
    0x4c00,     /* LOOP_SET_FD */
    0x4c0a,     /* LOOP_CONFIGURE */
    0x2285,     /* SG_IO */
    0x40304e42, /* NVME_IOCTL_SUBMIT_IO */
    0xc0484e43, /* NVME_IOCTL_IO_CMD */
    0xc0504e48, /* NVME_IOCTL_IO64_CMD */
    0,
};

static bool is_unknown(long number)
{
    return number > LAST_KNOWN_CALL || (number > LAST_NATIVE_CALL && number < FIRST_COMMON_CALL);
}

bool syscall_hides_reads(long number, const long arguments[6])
{
    for (const uint32_t *command = moving_ioctls; number == SYS_ioctl && *command; command++)
        if (*command == (uint32_t)arguments[1])
            return true;
    return is_unknown(number) || number == SYS_finit_module || number == SYS_kexec_file_load;
}

const char *syscall_explain_hidden_reads(long number, const long arguments[6],
                                         char buffer[HIDDEN_READS_SENTENCE_SIZE])
{
    text_format(buffer, HIDDEN_READS_SENTENCE_SIZE, "%s %lu %s",
                number == SYS_ioctl ? "ioctl" : "system call",
                number == SYS_ioctl ? (uint32_t)arguments[1] : number,
                is_unknown(number)
                    ? "is newer than this readscope, and may have read a file; update readscope"
                    : "had the kernel clone, compare or read a file, and those bytes are not "
                      "counted; have the program read them itself, as cp --reflink=never does");
    return buffer;
}
