/* What the arguments of each system call point to. A call that is listed neither here nor in
 * commands.c has no pointers. */
#include "arch/syscall.h"
#include "common/call_memory/shapes.h"
#include "common/each.h"

#include <sys/epoll.h>

enum {
    IN = BUFFER_READ,
    OUT = BUFFER_WRITTEN,
    BOTH = IN | OUT,
    KEPT = IN | BUFFER_NO_LOAD | BUFFER_IN_PLACE | BUFFER_KEPT,
};

/* Sizes of the kernel's structures, some of which differ from libc's. */
enum {
    MASK = 8,
    EPOLL_EVENT = sizeof(struct epoll_event),
    TIME = 16,
    TWO_TIMES = 32,
    SIGACTION = 32,
    IO_EVENT = 32,
    SIGEVENT = 64,
    MQ_ATTR = 64,
    SYSINFO = 112,
    STATFS = 120,
    SIGINFO = 128,
    STAT = sizeof(struct stat),
    RUSAGE = 144,
    TIMEX = 208,
    STATX = 256,
    UTSNAME = 390,
};

/* clang-format off */
#define USES(...) {.shapes = {__VA_ARGS__}}
#define UNKNOWN {{{SHAPE_ANY, .use = BOTH | BUFFER_UNSIZED | BUFFER_IN_PLACE}}, .opaque = true}
#define FIXED(argument, size, use) {SHAPE_FIXED, argument, use, 0, size}
#define ARRAY(argument, count, size, use) {SHAPE_ARRAY, argument, use, count, size}
#define INT_ARRAY(argument, count, size, use) {SHAPE_INT_ARRAY, argument, use, count, size}
#define BITS(argument, count, use) {SHAPE_BITS, argument, use, count, sizeof(long)}
#define PATH(argument) {SHAPE_STRING, argument, IN, 0, 0}
#define STRINGS(argument) {SHAPE_STRINGS, argument, IN, 0, 0}
#define IOVECS(argument, count, use) {SHAPE_IOVECS, argument, use, count, 0}
#define MESSAGE(argument, use) {SHAPE_MESSAGE, argument, use, 0, 0}
#define MESSAGES(argument, count, use) {SHAPE_MESSAGES, argument, use, count, 0}
#define WITH_LENGTH(argument, length) {SHAPE_WITH_LENGTH, argument, OUT, length, 0}
/* clang-format on */
#define FILLS(argument, count, size) ARRAY(argument, count, size, OUT | BUFFER_COUNTED)
#define DRAINS(argument, count, size) ARRAY(argument, count, size, IN | BUFFER_COUNTED)
#define UNSIZED(argument) FIXED(argument, 1, BOTH | BUFFER_UNSIZED | BUFFER_IN_PLACE)
#define FUTEX_WORD(argument) FIXED(argument, 4, IN | BUFFER_NO_LOAD | BUFFER_IN_PLACE)
#define PAGE_OF(argument) FIXED(argument, 1, IN | BUFFER_NO_LOAD | BUFFER_IN_PLACE)
#define FD_SETS BITS(1, 0, BOTH), BITS(2, 0, BOTH), BITS(3, 0, BOTH)
#define EPOLL_EVENTS INT_ARRAY(1, 2, EPOLL_EVENT, OUT | BUFFER_COUNTED)

const struct call_shapes call_shapes[FIRST_UNKNOWN_CALL] = {
    /* Data */
    FOR_CALLS((USES(FILLS(1, 2, 1))), SYS_read, SYS_pread64),
    FOR_CALLS((USES(DRAINS(1, 2, 1))), SYS_write, SYS_pwrite64),
    FOR_CALLS((USES(IOVECS(1, 2, OUT))), SYS_readv, SYS_preadv, SYS_preadv2),
    FOR_CALLS((USES(IOVECS(1, 2, IN))), SYS_writev, SYS_pwritev, SYS_pwritev2),
    [SYS_sendfile] = USES(FIXED(2, 8, BOTH)),
    FOR_CALLS((USES(FIXED(1, 8, BOTH), FIXED(3, 8, BOTH))), SYS_splice, SYS_copy_file_range),
    FOR_CALLS((USES(INT_ARRAY(1, 2, 1, OUT | BUFFER_COUNTED))), SYS_getdents, SYS_getdents64),
    FOR_CALLS((USES(FILLS(0, 1, 1))), SYS_getrandom, SYS_getcwd),
    [SYS_process_madvise] = USES(ARRAY(1, 2, 16, IN)),
    FOR_CALLS((USES(FIXED(0, 8, OUT))), SYS_pipe, SYS_pipe2),

    /* Paths */
    FOR_CALLS((USES(PATH(0))), SYS_open, SYS_creat, SYS_access, SYS_truncate, SYS_chdir, SYS_chroot,
              SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_chmod, SYS_chown, SYS_lchown, SYS_mknod,
              SYS_acct, SYS_umount2, SYS_swapon, SYS_swapoff, SYS_memfd_create, SYS_mq_unlink,
              SYS_delete_module, SYS_fsopen),
    FOR_CALLS((USES(PATH(1))), SYS_openat, SYS_mkdirat, SYS_mknodat, SYS_fchownat, SYS_unlinkat,
              SYS_fchmodat, SYS_faccessat, SYS_faccessat2, SYS_inotify_add_watch, SYS_open_tree,
              SYS_fspick, CALL_FCHMODAT2, SYS_fremovexattr),
    FOR_CALLS((USES(PATH(0), PATH(1))), SYS_rename, SYS_link, SYS_symlink, SYS_pivot_root,
              SYS_removexattr, SYS_lremovexattr),
    FOR_CALLS((USES(PATH(1), PATH(3))), SYS_renameat, SYS_renameat2, SYS_linkat, SYS_move_mount),
    [SYS_symlinkat] = USES(PATH(0), PATH(2)),
    FOR_CALLS((USES(PATH(1), ARRAY(2, 3, 1, IN))), SYS_openat2, SYS_fsetxattr),
    [SYS_readlink] = USES(PATH(0), INT_ARRAY(1, 2, 1, OUT | BUFFER_COUNTED)),
    [SYS_readlinkat] = USES(PATH(1), INT_ARRAY(2, 3, 1, OUT | BUFFER_COUNTED)),
    FOR_CALLS((USES(PATH(0), FIXED(1, STAT, OUT))), SYS_stat, SYS_lstat),
    [SYS_fstat] = USES(FIXED(1, STAT, OUT)),
    [SYS_newfstatat] = USES(PATH(1), FIXED(2, STAT, OUT)),
    [SYS_statx] = USES(PATH(1), FIXED(4, STATX, OUT)),
    [SYS_statfs] = USES(PATH(0), FIXED(1, STATFS, OUT)),
    [SYS_fstatfs] = USES(FIXED(1, STATFS, OUT)),
    [SYS_utime] = USES(PATH(0), FIXED(1, 16, IN)),
    [SYS_utimes] = USES(PATH(0), FIXED(1, TWO_TIMES, IN)),
    FOR_CALLS((USES(PATH(1), FIXED(2, TWO_TIMES, IN))), SYS_futimesat, SYS_utimensat),
    [SYS_mount] = USES(PATH(0), PATH(1), PATH(2), PATH(4)),
    [SYS_mount_setattr] = USES(PATH(1), ARRAY(3, 4, 1, IN)),
    [SYS_fanotify_mark] = USES(PATH(4)),
    [SYS_name_to_handle_at] = USES(PATH(1), UNSIZED(2), FIXED(3, 4, OUT)),
    [SYS_open_by_handle_at] = USES(UNSIZED(1)),
    FOR_CALLS((USES(PATH(0), PATH(1), ARRAY(2, 3, 1, IN))), SYS_setxattr, SYS_lsetxattr),
    FOR_CALLS((USES(PATH(0), PATH(1), FILLS(2, 3, 1))), SYS_getxattr, SYS_lgetxattr),
    [SYS_fgetxattr] = USES(PATH(1), FILLS(2, 3, 1)),
    FOR_CALLS((USES(PATH(0), FILLS(1, 2, 1))), SYS_listxattr, SYS_llistxattr),
    [SYS_flistxattr] = USES(FILLS(1, 2, 1)),

    /* Sockets */
    FOR_CALLS((USES(INT_ARRAY(1, 2, 1, IN))), SYS_connect, SYS_bind),
    FOR_CALLS((USES(WITH_LENGTH(1, 2))), SYS_accept, SYS_accept4, SYS_getsockname, SYS_getpeername),
    [SYS_sendto] = USES(DRAINS(1, 2, 1), INT_ARRAY(4, 5, 1, IN)),
    [SYS_recvfrom] = USES(FILLS(1, 2, 1), WITH_LENGTH(4, 5)),
    [SYS_sendmsg] = USES(MESSAGE(1, IN)),
    [SYS_recvmsg] = USES(MESSAGE(1, OUT)),
    [SYS_sendmmsg] = USES(MESSAGES(1, 2, IN)),
    [SYS_recvmmsg] = USES(MESSAGES(1, 2, OUT), FIXED(4, TIME, BOTH)),
    [SYS_socketpair] = USES(FIXED(3, 8, OUT)),
    [SYS_getsockopt] = USES(WITH_LENGTH(3, 4)),

    /* Waiting */
    [SYS_poll] = USES(INT_ARRAY(0, 1, 8, BOTH)),
    [SYS_ppoll] = USES(INT_ARRAY(0, 1, 8, BOTH), FIXED(2, TIME, BOTH), FIXED(3, MASK, IN)),
    FOR_CALLS((USES(FD_SETS, FIXED(4, TIME, BOTH))), SYS_select, SYS_pselect6),
    [SYS_epoll_ctl] = USES(FIXED(3, EPOLL_EVENT, IN)),
    [SYS_epoll_wait] = USES(EPOLL_EVENTS),
    [SYS_epoll_pwait] = USES(EPOLL_EVENTS, FIXED(4, MASK, IN)),
    [SYS_epoll_pwait2] = USES(EPOLL_EVENTS, FIXED(3, TIME, IN), FIXED(4, MASK, IN)),
    [CALL_FUTEX_WAITV] = USES(FIXED(3, TIME, IN)),
    [CALL_FUTEX_WAKE] = USES(FUTEX_WORD(0)),
    [CALL_FUTEX_WAIT] = USES(FUTEX_WORD(0), FIXED(4, TIME, IN)),
    [SYS_wait4] = USES(FIXED(1, 4, OUT), FIXED(3, RUSAGE, OUT)),
    [SYS_waitid] = USES(FIXED(2, SIGINFO, OUT), FIXED(4, RUSAGE, OUT)),

    /* Time */
    [SYS_nanosleep] = USES(FIXED(0, TIME, IN), FIXED(1, TIME, OUT)),
    [SYS_clock_nanosleep] = USES(FIXED(2, TIME, IN), FIXED(3, TIME, OUT)),
    FOR_CALLS((USES(FIXED(1, TIME, OUT))), SYS_clock_gettime, SYS_clock_getres,
              SYS_sched_rr_get_interval),
    [SYS_clock_settime] = USES(FIXED(1, TIME, IN)),
    [SYS_gettimeofday] = USES(FIXED(0, TIME, OUT), FIXED(1, 8, OUT)),
    [SYS_settimeofday] = USES(FIXED(0, TIME, IN), FIXED(1, 8, IN)),
    [SYS_time] = USES(FIXED(0, 8, OUT)),
    [SYS_times] = USES(FIXED(0, 32, OUT)),
    [SYS_adjtimex] = USES(FIXED(0, TIMEX, BOTH)),
    [SYS_clock_adjtime] = USES(FIXED(1, TIMEX, BOTH)),
    FOR_CALLS((USES(FIXED(1, TWO_TIMES, OUT))), SYS_getitimer, SYS_timer_gettime,
              SYS_timerfd_gettime),
    [SYS_setitimer] = USES(FIXED(1, TWO_TIMES, IN), FIXED(2, TWO_TIMES, OUT)),
    FOR_CALLS((USES(FIXED(2, TWO_TIMES, IN), FIXED(3, TWO_TIMES, OUT))), SYS_timer_settime,
              SYS_timerfd_settime),
    [SYS_timer_create] = USES(FIXED(1, SIGEVENT, IN), FIXED(2, 4, OUT)),

    /* Signals */
    [SYS_rt_sigaction] = USES(FIXED(1, SIGACTION, IN), FIXED(2, SIGACTION, OUT)),
    [SYS_rt_sigprocmask] = USES(FIXED(1, MASK, IN), FIXED(2, MASK, OUT)),
    [SYS_rt_sigpending] = USES(FIXED(0, MASK, OUT)),
    [SYS_rt_sigsuspend] = USES(FIXED(0, MASK, IN)),
    [SYS_rt_sigtimedwait] = USES(FIXED(0, MASK, IN), FIXED(1, SIGINFO, OUT), FIXED(2, TIME, IN)),
    FOR_CALLS((USES(FIXED(2, SIGINFO, IN))), SYS_rt_sigqueueinfo, SYS_pidfd_send_signal),
    [SYS_rt_tgsigqueueinfo] = USES(FIXED(3, SIGINFO, IN)),
    [SYS_sigaltstack] = USES(FIXED(0, 24, IN), FIXED(1, 24, OUT)),
    FOR_CALLS((USES(FIXED(1, MASK, IN))), SYS_signalfd, SYS_signalfd4),

    /* Processes */
    [SYS_execve] = USES(PATH(0), STRINGS(1), STRINGS(2)),
    [SYS_execveat] = USES(PATH(1), STRINGS(2), STRINGS(3)),
    [SYS_set_tid_address] = USES(FIXED(0, 4, KEPT)),
    [SYS_set_robust_list] = USES(ARRAY(0, 1, 1, KEPT)),
    [SYS_rseq] = USES(INT_ARRAY(0, 1, 1, KEPT)),
    [SYS_get_robust_list] = USES(FIXED(1, 8, OUT), FIXED(2, 8, OUT)),
    [SYS_uname] = USES(FIXED(0, UTSNAME, OUT)),
    [SYS_sysinfo] = USES(FIXED(0, SYSINFO, OUT)),
    FOR_CALLS((USES(INT_ARRAY(0, 1, 1, IN))), SYS_sethostname, SYS_setdomainname),
    [SYS_getrlimit] = USES(FIXED(1, 16, OUT)),
    [SYS_setrlimit] = USES(FIXED(1, 16, IN)),
    [SYS_prlimit64] = USES(FIXED(2, 16, IN), FIXED(3, 16, OUT)),
    [SYS_getrusage] = USES(FIXED(1, RUSAGE, OUT)),
    [SYS_getgroups] = USES(INT_ARRAY(1, 0, 4, OUT | BUFFER_COUNTED)),
    [SYS_setgroups] = USES(INT_ARRAY(1, 0, 4, IN)),
    FOR_CALLS((USES(FIXED(0, 4, OUT), FIXED(1, 4, OUT), FIXED(2, 4, OUT))), SYS_getresuid,
              SYS_getresgid),
    [SYS_getcpu] = USES(FIXED(0, 4, OUT), FIXED(1, 4, OUT)),
    [SYS_capget] = USES(FIXED(0, 8, BOTH), FIXED(1, 24, OUT)),
    [SYS_capset] = USES(FIXED(0, 8, BOTH), FIXED(1, 24, IN)),
    [SYS_sched_setparam] = USES(FIXED(1, 4, IN)),
    [SYS_sched_getparam] = USES(FIXED(1, 4, OUT)),
    [SYS_sched_setscheduler] = USES(FIXED(2, 4, IN)),
    [SYS_sched_setaffinity] = USES(INT_ARRAY(2, 1, 1, IN)),
    [SYS_sched_getaffinity] = USES(INT_ARRAY(2, 1, 1, OUT | BUFFER_COUNTED)),
    [SYS_sched_setattr] = USES(UNSIZED(1)),
    [SYS_sched_getattr] = USES(INT_ARRAY(1, 2, 1, OUT)),
    [SYS_syslog] = USES(INT_ARRAY(1, 2, 1, OUT | BUFFER_COUNTED)),

    /* Memory */
    [SYS_get_mempolicy] = USES(FIXED(0, 4, OUT), BITS(1, 2, OUT), PAGE_OF(3)),
    [SYS_set_mempolicy] = USES(BITS(1, 2, IN)),
    [SYS_mbind] = USES(BITS(3, 4, IN)),
    [SYS_migrate_pages] = USES(BITS(2, 1, IN), BITS(3, 1, IN)),
    [SYS_move_pages] = USES(ARRAY(3, 1, 4, IN), ARRAY(4, 1, 4, OUT)),
    [CALL_CACHESTAT] = USES(FIXED(1, 16, IN), FIXED(2, 40, OUT)),

    /* Queues and semaphores */
    [SYS_semop] = USES(INT_ARRAY(1, 2, 6, IN)),
    [SYS_semtimedop] = USES(INT_ARRAY(1, 2, 6, IN), FIXED(3, TIME, IN)),
    FOR_CALLS((USES(UNSIZED(2))), SYS_msgctl, SYS_shmctl),
    [SYS_semctl] = USES(UNSIZED(3)),
    [SYS_mq_open] = USES(PATH(0), FIXED(3, MQ_ATTR, IN)),
    [SYS_mq_timedsend] = USES(ARRAY(1, 2, 1, IN), FIXED(4, TIME, IN)),
    [SYS_mq_timedreceive] = USES(FILLS(1, 2, 1), FIXED(3, 4, OUT), FIXED(4, TIME, IN)),
    [SYS_mq_notify] = USES(FIXED(1, SIGEVENT, IN)),
    [SYS_mq_getsetattr] = USES(FIXED(1, MQ_ATTR, IN), FIXED(2, MQ_ATTR, OUT)),
    [SYS_io_setup] = USES(FIXED(1, 8, BOTH)),
    [SYS_io_cancel] = USES(FIXED(1, 64, KEPT), FIXED(2, IO_EVENT, OUT)),
    FOR_CALLS((USES(FILLS(3, 2, IO_EVENT), FIXED(4, TIME, IN))), SYS_io_getevents,
              SYS_io_pgetevents),
    [SYS_io_uring_setup] = USES(FIXED(1, 120, BOTH)),

    /* Calls that may follow pointers of which nothing is known here */
    [SYS_io_uring_enter] = {.shapes = {ARRAY(4, 5, 1, IN)}, .opaque = true},
    FOR_CALLS(({.opaque = true}), SYS_io_uring_register, SYS_ioctl, SYS_prctl),
    FOR_CALLS((UNKNOWN), SYS_arch_prctl, SYS_modify_ldt, SYS_landlock_add_rule, SYS_bpf, SYS_ptrace,
              SYS_keyctl, SYS_add_key, SYS_request_key, SYS_perf_event_open, SYS_quotactl,
              SYS_quotactl_fd, SYS_fsconfig, SYS_init_module, SYS_finit_module, SYS_kexec_load,
              SYS_kexec_file_load, SYS_landlock_create_ruleset, SYS_kcmp, SYS_reboot, SYS_sysfs,
              SYS_ustat),
    [CALL_STATMOUNT... CALL_LSM_LIST_MODULES] = UNKNOWN,
    [CALL_SETXATTRAT... CALL_FILE_GETATTR] = UNKNOWN,
};
