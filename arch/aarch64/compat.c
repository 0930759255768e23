/* System calls of 32-bit Arm programs, in terms of their 64-bit counterparts. */
#include "arch/stop.h"
#include "arch/syscall.h"

enum {
    ARM_PREAD = 180,
    ARM_SENDFILE = 187,
};

static const uint16_t MEANINGS[] = {
    [1] = SYS_exit,
    [2] = SYS_fork,
    [3] = SYS_read,
    [5] = SYS_open,
    [6] = SYS_close,
    [8] = SYS_creat,
    [11] = SYS_execve,
    [19] = SYS_lseek,
    [33] = SYS_access,
    [41] = SYS_dup,
    [54] = SYS_ioctl,
    [55] = SYS_fcntl,
    [63] = SYS_dup2,
    [106] = SYS_stat,
    [107] = SYS_lstat,
    [120] = SYS_clone,
    [140] = SYS_lseek,
    [141] = SYS_getdents,
    [145] = SYS_readv,
    [ARM_PREAD] = SYS_pread64,
    [ARM_SENDFILE] = SYS_sendfile,
    [190] = SYS_vfork,
    [192] = SYS_mmap,
    [195] = SYS_stat,
    [196] = SYS_lstat,
    [217] = SYS_getdents64,
    [221] = SYS_fcntl,
    [239] = SYS_sendfile,
    [246] = SYS_io_submit,
    [322] = SYS_openat,
    [327] = SYS_newfstatat,
    [334] = SYS_faccessat,
    [337] = SYS_unshare,
    [340] = SYS_splice,
    [358] = SYS_dup3,
    [361] = SYS_preadv,
    [387] = SYS_execveat,
    [391] = SYS_copy_file_range,
    [392] = SYS_preadv2,
    [397] = SYS_statx,
    [425] = SYS_io_uring_setup,
    [435] = SYS_clone3,
    [436] = SYS_close_range,
    [437] = SYS_openat2,
    [439] = SYS_faccessat2,
};

long compat_meaning(unsigned long number)
{
    return number < COUNT_OF(MEANINGS) && MEANINGS[number] ? MEANINGS[number] : -1;
}

void compat_get_arguments(const struct stop_registers *registers, long arguments[6])
{
    stop_get_arguments(registers, arguments);
    /* A 64-bit argument starts in an even register. */
    if (registers->call_number == ARM_PREAD)
        memmove(arguments + 3, arguments + 4, 2 * sizeof *arguments);
}

size_t compat_offset_size(unsigned long number)
{
    return number == ARM_SENDFILE ? sizeof(uint32_t) : sizeof(uint64_t);
}
