#include "common/syscalls.h"

#include <sys/syscall.h>

#ifdef __x86_64__

#define READS(fd, where, where_arg, trace_call)                                                    \
    {                                                                                              \
        .role = SYSCALL_READ, .fd_arg = (fd), .offset = (where), .offset_arg = (where_arg),        \
        .call = (trace_call)                                                                       \
    }

const struct syscall_info syscall_table[SYSCALL_LIMIT] = {
    [SYS_read] = READS(0, OFFSET_CURRENT, 0, TRACE_CALL_READ),
    [SYS_readv] = READS(0, OFFSET_CURRENT, 0, TRACE_CALL_READV),
    [SYS_pread64] = READS(0, OFFSET_VALUE, 3, TRACE_CALL_PREAD),
    [SYS_preadv] = READS(0, OFFSET_VALUE, 3, TRACE_CALL_PREADV),
    [SYS_preadv2] = READS(0, OFFSET_VALUE_OR_CURRENT, 3, TRACE_CALL_PREADV),
    [SYS_sendfile] = READS(1, OFFSET_POINTER_OR_CURRENT, 2, TRACE_CALL_SENDFILE),
    [SYS_splice] = READS(0, OFFSET_POINTER_OR_CURRENT, 1, TRACE_CALL_SPLICE),
    [SYS_copy_file_range] = READS(0, OFFSET_POINTER_OR_CURRENT, 1, TRACE_CALL_COPY_FILE_RANGE),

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
    [SYS_execve] = {.role = SYSCALL_EXEC},
    [SYS_execveat] = {.role = SYSCALL_EXEC},
    [SYS_exit] = {.role = SYSCALL_EXIT},
    [SYS_exit_group] = {.role = SYSCALL_EXIT},

    [SYS_io_submit] = {.role = SYSCALL_QUEUE},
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
    [SYS_pivot_root] = {.role = SYSCALL_CONFINE},
};

#endif
