#include "preload/entry/seccomp.h"

#include "tracer/loads/host.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>

static enum verdict verdict_of(uint32_t result)
{
    switch (result & SECCOMP_RET_ACTION_FULL) {
    case SECCOMP_RET_ALLOW:
    case SECCOMP_RET_LOG:
    case SECCOMP_RET_USER_NOTIF:
        return VERDICT_ALLOWED;
    case SECCOMP_RET_ERRNO:
    case SECCOMP_RET_TRACE:
        return VERDICT_FAILS;
    default:
        return VERDICT_FATAL;
    }
}

static uint32_t jump_distance(struct sock_filter step, uint32_t value)
{
    switch (BPF_OP(step.code)) {
    case BPF_JA:
        return step.k;
    case BPF_JEQ:
        return value == step.k ? step.jt : step.jf;
    case BPF_JGT:
        return value > step.k ? step.jt : step.jf;
    case BPF_JGE:
        return value >= step.k ? step.jt : step.jf;
    default:
        return value & step.k ? step.jt : step.jf;
    }
}

/* Knows the instructions that libseccomp writes, and fears the worst of any other. */
enum verdict seccomp_verdict(uintptr_t filter, int number, uint64_t third_argument)
{
    const struct seccomp_data call = {number, NATIVE_AUDIT_ARCH, 0, {[2] = third_argument}};
    struct sock_fprog program = {0};
    struct sock_filter step;
    uint32_t value = 0;
    host_copy_in(&program, filter, sizeof program);
    for (size_t at = 0;
         at < program.len && host_copy_in(&step, (uintptr_t)(program.filter + at), sizeof step);
         at++) {
        if (step.code == (BPF_LD | BPF_W | BPF_ABS) && step.k <= sizeof call - sizeof value)
            memcpy(&value, (const char *)&call + step.k, sizeof value);
        else if (step.code == (BPF_ALU | BPF_AND))
            value &= step.k;
        else if (BPF_CLASS(step.code) == BPF_JMP && BPF_SRC(step.code) == BPF_K)
            at += jump_distance(step, value);
        else
            return step.code == BPF_RET ? verdict_of(step.k) : VERDICT_FATAL;
    }
    return VERDICT_ALLOWED; /* the kernel will refuse this filter */
}
