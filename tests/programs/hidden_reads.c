/* Ways to move a file's bytes that cannot be counted, and look-alikes that move none. */
#include "tests/cases/any_ring.h"

#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

enum {
    CACHESTAT = 451,
    NO_SUCH_CALL = 900
};

/* Stands in for a newer kernel or another file system: the call returns 0. */
static void pretend_to_have(long number)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    MUST(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){4, steps}) == 0);
}

static void unknown_call(void)
{
    pretend_to_have(NO_SUCH_CALL);
    MUST(syscall(NO_SUCH_CALL) == 0);
}

static void cloned(void)
{
    pretend_to_have(SYS_ioctl);
    MUST(ioctl(1, FICLONE, open_data(O_RDONLY)) == 0);
}

static void harmless(void)
{
    uint64_t range[2] = {0}, counts[5];
    syscall(CACHESTAT, open_data(O_RDONLY), range, counts, 0);
    MUST(syscall(NO_SUCH_CALL) == -1 && errno == ENOSYS);
    MUST(ioctl(1, FICLONE, open_data(O_RDONLY)) == -1);
}

/* The ring opens the data file into the slot where another was. */
static void slot_used_again(void)
{
    struct any_ring ring = ring_with(0);
    ring_register_two(&ring, open(self_path, O_RDONLY), -1);
    MUST(ring_run_one(&ring, (struct io_uring_sqe){.opcode = IORING_OP_CLOSE, .file_index = 1}) ==
         0);
    MUST(ring_run_one(&ring, (struct io_uring_sqe){.opcode = IORING_OP_OPENAT,
                                                   .fd = AT_FDCWD,
                                                   .addr = (uintptr_t)data_path,
                                                   .file_index = PICK_A_SLOT}) == 0);
    MUST(ring_run_one(&ring, read_entry(0, IOSQE_FIXED_FILE, 0, 9)) == 9);
}

static void passed_by_a_child(void)
{
    struct any_ring to = ring_with(0);
    ring_register_two(&to, open(self_path, O_RDONLY), -1);
    pid_t child = fork();
    if (child == 0) {
        struct any_ring from = ring_with(0);
        ring_register_two(&from, open_data(O_RDONLY), -1);
        _exit(ring_pass(&from, to.fd, 0));
    }
    wait_for(child);
    MUST(ring_run_one(&to, read_entry(0, IOSQE_FIXED_FILE, 0, 9)) == 9);
}

CASES(CASE(unknown_call), CASE(cloned), CASE(harmless), CASE(slot_used_again),
      CASE(passed_by_a_child))
