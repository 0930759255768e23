#include "common/syscalls.h"

#include "arch/syscall.h"

#define READS(trace_call, where) .role = SYSCALL_READ, .call = (trace_call), .offset = (where)
#define COPIES(trace_call) READS(trace_call, OFFSET_POINTER_OR_CURRENT), .copies = true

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

    [SYS_open] = {.role = SYSCALL_OPEN},
    [SYS_openat] = {.role = SYSCALL_OPEN},
    [SYS_openat2] = {.role = SYSCALL_OPEN},
    [SYS_creat] = {.role = SYSCALL_OPEN},
    [SYS_open_by_handle_at] = {.role = SYSCALL_OPEN},
    [SYS_memfd_create] = {.role = SYSCALL_OPEN},
    [SYS_pidfd_getfd] = {.role = SYSCALL_OPEN},
    [SYS_socket] = {.role = SYSCALL_OPEN},
    [SYS_accept] = {.role = SYSCALL_OPEN},
    [SYS_accept4] = {.role = SYSCALL_OPEN},
    [SYS_eventfd] = {.role = SYSCALL_OPEN},
    [SYS_eventfd2] = {.role = SYSCALL_OPEN},
    [SYS_timerfd_create] = {.role = SYSCALL_OPEN},
    [SYS_signalfd] = {.role = SYSCALL_OPEN},
    [SYS_signalfd4] = {.role = SYSCALL_OPEN},
    [SYS_inotify_init] = {.role = SYSCALL_OPEN},
    [SYS_inotify_init1] = {.role = SYSCALL_OPEN},
    [SYS_pipe] = {.role = SYSCALL_OPEN_PAIR, .path_arg = 0},
    [SYS_pipe2] = {.role = SYSCALL_OPEN_PAIR, .path_arg = 0},
    [SYS_socketpair] = {.role = SYSCALL_OPEN_PAIR, .path_arg = 3},
    [SYS_recvmsg] = {.role = SYSCALL_RECEIVE},
    [SYS_sendmsg] = {.role = SYSCALL_SEND},
    [SYS_sendmmsg] = {.role = SYSCALL_SEND},
    [SYS_close] = {.role = SYSCALL_CLOSE},
    [SYS_close_range] = {.role = SYSCALL_CLOSE_RANGE},
    [SYS_dup] = {.role = SYSCALL_DUPLICATE},
    [SYS_dup2] = {.role = SYSCALL_DUPLICATE},
    [SYS_dup3] = {.role = SYSCALL_DUPLICATE},
    [SYS_fcntl] = {.role = SYSCALL_FCNTL},

    [SYS_lseek] = {.role = SYSCALL_MOVE},
    [SYS_write] = {.role = SYSCALL_MOVE},
    [SYS_writev] = {.role = SYSCALL_MOVE},
    [SYS_pwritev2] = {.role = SYSCALL_MOVE},

    [SYS_access] = {.role = SYSCALL_MARKER, .path_arg = 0},
    [SYS_stat] = {.role = SYSCALL_MARKER, .path_arg = 0},
    [SYS_lstat] = {.role = SYSCALL_MARKER, .path_arg = 0},
    [SYS_faccessat] = {.role = SYSCALL_MARKER, .path_arg = 1},
    [SYS_faccessat2] = {.role = SYSCALL_MARKER, .path_arg = 1},
    [SYS_newfstatat] = {.role = SYSCALL_MARKER, .path_arg = 1},
    [SYS_statx] = {.role = SYSCALL_MARKER, .path_arg = 1},

    [SYS_mmap] = {.role = SYSCALL_MEMORY},
    [SYS_munmap] = {.role = SYSCALL_MEMORY},
    [SYS_mremap] = {.role = SYSCALL_MEMORY},
    [SYS_mprotect] = {.role = SYSCALL_MEMORY},
    [SYS_pkey_mprotect] = {.role = SYSCALL_MEMORY},
    [SYS_madvise] = {.role = SYSCALL_MEMORY},
    [SYS_msync] = {.role = SYSCALL_MEMORY},
    [SYS_mincore] = {.role = SYSCALL_MEMORY},
    [SYS_mlock] = {.role = SYSCALL_MEMORY},
    [SYS_mlock2] = {.role = SYSCALL_MEMORY},
    [SYS_munlock] = {.role = SYSCALL_MEMORY},
    [SYS_mbind] = {.role = SYSCALL_MEMORY},
    [SYS_remap_file_pages] = {.role = SYSCALL_MEMORY},
    [SYS_mlockall] = {.role = SYSCALL_MEMORY},
    [SYS_mseal] = {.role = SYSCALL_MEMORY},
    [SYS_process_madvise] = {.role = SYSCALL_MEMORY},
    [SYS_set_mempolicy_home_node] = {.role = SYSCALL_MEMORY},
    [SYS_shmat] = {.role = SYSCALL_MEMORY},
    [SYS_brk] = {.role = SYSCALL_MEMORY},

    [SYS_rt_sigaction] = {.role = SYSCALL_SIGNAL},
    [SYS_rt_sigprocmask] = {.role = SYSCALL_SIGNAL},
    [SYS_rt_sigpending] = {.role = SYSCALL_SIGNAL},
    [SYS_rt_sigsuspend] = {.role = SYSCALL_SIGNAL},
    [SYS_rt_sigtimedwait] = {.role = SYSCALL_SIGNAL},
    [SYS_sigaltstack] = {.role = SYSCALL_SIGNAL},
    [SYS_ppoll] = {.role = SYSCALL_SIGNAL},
    [SYS_pselect6] = {.role = SYSCALL_SIGNAL},
    [SYS_epoll_pwait] = {.role = SYSCALL_SIGNAL},
    [SYS_epoll_pwait2] = {.role = SYSCALL_SIGNAL},

    [SYS_clone] = {.role = SYSCALL_CLONE},
    [SYS_clone3] = {.role = SYSCALL_CLONE},
    [SYS_fork] = {.role = SYSCALL_CLONE},
    [SYS_vfork] = {.role = SYSCALL_CLONE},
    [SYS_unshare] = {.role = SYSCALL_UNSHARE},
    [SYS_execve] = {.role = SYSCALL_EXEC},
    [SYS_execveat] = {.role = SYSCALL_EXEC},
    [SYS_exit] = {.role = SYSCALL_EXIT},
    [SYS_exit_group] = {.role = SYSCALL_EXIT},

    [SYS_io_submit] = {.role = SYSCALL_QUEUE},
    [SYS_io_destroy] = {.role = SYSCALL_QUEUE},
    [SYS_io_getevents] = {.role = SYSCALL_QUEUE},
    [SYS_io_pgetevents] = {.role = SYSCALL_QUEUE},
    [SYS_io_uring_setup] = {.role = SYSCALL_QUEUE},
    [SYS_io_uring_enter] = {.role = SYSCALL_QUEUE},
    [SYS_io_uring_register] = {.role = SYSCALL_QUEUE},

    [SYS_setuid] = {.role = SYSCALL_CONFINE},
    [SYS_setreuid] = {.role = SYSCALL_CONFINE},
    [SYS_setresuid] = {.role = SYSCALL_CONFINE},
    [SYS_setfsuid] = {.role = SYSCALL_CONFINE},
    [SYS_chroot] = {.role = SYSCALL_CONFINE},
    [CALL_FCHROOT] = {.role = SYSCALL_CONFINE},
    [SYS_pivot_root] = {.role = SYSCALL_CONFINE},
    [SYS_prctl] = {.role = SYSCALL_CONFINE},
    [SYS_seccomp] = {.role = SYSCALL_CONFINE},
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
