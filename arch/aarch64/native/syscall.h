#pragma once

#define NATIVE_AUDIT_ARCH AUDIT_ARCH_AARCH64
#define COMPAT_AUDIT_ARCH AUDIT_ARCH_ARM
#define CLONE_TLS_ARGUMENT 3
#define MAP_LOW_ADDRESS 0

/* Calls that this processor never had. Its own end at 294, and the kernel will not fill the gap. */
#define SYS_access 295
#define SYS_arch_prctl 296
#define SYS_chmod 297
#define SYS_chown 298
#define SYS_creat 299
#define SYS_dup2 300
#define SYS_epoll_wait 301
#define SYS_eventfd 302
#define SYS_fork 303
#define SYS_futimesat 304
#define SYS_getdents 305
#define SYS_inotify_init 306
#define SYS_lchown 307
#define SYS_link 308
#define SYS_lstat 309
#define SYS_mkdir 310
#define SYS_mknod 311
#define SYS_modify_ldt 312
#define SYS_open 313
#define SYS_pipe 314
#define SYS_poll 315
#define SYS_readlink 316
#define SYS_rename 317
#define SYS_rmdir 318
#define SYS_select 319
#define SYS_signalfd 320
#define SYS_stat 321
#define SYS_symlink 322
#define SYS_sysfs 323
#define SYS_time 324
#define SYS_unlink 325
#define SYS_ustat 326
#define SYS_utime 327
#define SYS_utimes 328
#define SYS_vfork 329
#define LAST_NATIVE_CALL SYS_vfork

static inline long raw_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    register long x8 __asm__("x8") = number; /* a restarted call leaves another number there */
    __asm__ volatile("svc #0"
                     : "+r"(x0), "+r"(x8)
                     : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}
