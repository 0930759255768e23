/* Runs a command for which each call, flag and request that came after Linux 4.18 fails. */
#include "arch/syscall.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define FAIL(error) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* `call` fails if that argument is from `first` to `last`. */
#define REFUSE(call, argument, first, last, error)                                                 \
    LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 4), LOAD(args[argument]),                       \
        BPF_JUMP(BPF_JMP | BPF_JGE, first, 0, 2), BPF_JUMP(BPF_JMP | BPF_JGT, last, 1, 0),         \
        FAIL(error)

int main(int count, char **arguments)
{
    struct sock_filter rules[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ, NATIVE_AUDIT_ARCH, 1, 0),
        ALLOW,
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JGT, 334, 0, 1), /* rseq on x86-64; all later ones start at 424 */
        FAIL(ENOSYS),
        REFUSE(SYS_mremap, 3, MREMAP_DONTUNMAP, ~0U, EINVAL),
        REFUSE(SYS_madvise, 2, 20, 99, EINVAL),        /* from MADV_COLD */
        REFUSE(SYS_prctl, 0, 54, 999, EINVAL),         /* from PR_PAC_RESET_KEYS */
        REFUSE(SYS_ptrace, 0, 0x420e, 0x42ff, EIO),    /* from PTRACE_GET_SYSCALL_INFO */
        REFUSE(SYS_seccomp, 1, 8, ~0U, EINVAL),        /* from SECCOMP_FILTER_FLAG_NEW_LISTENER */
        REFUSE(SYS_preadv2, 5, 0x20, ~0U, EOPNOTSUPP), /* from RWF_NOAPPEND */
        REFUSE(SYS_name_to_handle_at, 4, 0x200, 0x3ff, EINVAL), /* AT_HANDLE_FID, alone */
        REFUSE(SYS_name_to_handle_at, 4, 0x600, 0x7ff, EINVAL), /* and with either old flag */
        REFUSE(SYS_name_to_handle_at, 4, 0x1200, 0x13ff, EINVAL),
        ALLOW};
    struct sock_fprog filter = {COUNT_OF(rules), rules};
    if (geteuid() != 0)
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (count > 1 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
        execvp(arguments[1], arguments + 1);
    perror("linux_4_18");
    return 127;
}
