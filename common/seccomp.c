#include "common/seccomp.h"

#include "arch/syscall.h"

#include <linux/audit.h>
#include <linux/filter.h>

enum verdict {
    VERDICT_ALLOWED,
    VERDICT_FAILS,
    VERDICT_FATAL
};

struct seccomp_question {
    struct seccomp_data call; /* its instruction pointer is never known */
    unsigned known_arguments; /* a bit for each */
    bool (*copy_in)(void *to, uintptr_t from, size_t size);
};

static enum verdict verdict_of(uint32_t result)
{
    switch (result & SECCOMP_RET_ACTION_FULL) {
    case SECCOMP_RET_ALLOW:
    case SECCOMP_RET_LOG:
    case SECCOMP_RET_USER_NOTIF:
        return VERDICT_ALLOWED;
    case SECCOMP_RET_TRACE:
        return (result & SECCOMP_RET_DATA) == FILTER_MARK ? VERDICT_ALLOWED : VERDICT_FAILS;
    case SECCOMP_RET_ERRNO:
        return VERDICT_FAILS;
    default:
        return VERDICT_FATAL;
    }
}

static bool holds(struct sock_filter test, uint32_t value)
{
    switch (BPF_OP(test.code)) {
    case BPF_JEQ:
        return value == test.k;
    case BPF_JGT:
        return value > test.k;
    case BPF_JGE:
        return value >= test.k;
    default:
        return value & test.k;
    }
}

static bool load(const struct seccomp_question *question, uint32_t offset, uint32_t *value)
{
    size_t argument = (offset - offsetof(struct seccomp_data, args)) / sizeof(uint64_t);
    if (offset >= offsetof(struct seccomp_data, instruction_pointer) &&
        !(argument < 6 && question->known_arguments >> argument & 1))
        return false;
    memcpy(value, (const char *)&question->call + (offset & ~3U), sizeof *value);
    return true;
}

/* Runs to a result, or to a test of something unknown, whose two ways it marks in `starts`. */
static enum verdict run_from(size_t at, struct sock_fprog program,
                             const struct seccomp_question *question, uint64_t *starts)
{
    struct sock_filter step;
    uint32_t value = 0;
    for (bool known = false;
         at < program.len &&
         question->copy_in(&step, (uintptr_t)(program.filter + at), sizeof step);
         at++) {
        if (BPF_CLASS(step.code) == BPF_RET) {
            return step.code == BPF_RET ? verdict_of(step.k) : VERDICT_FATAL;
        } else if (step.code == (BPF_ALU | BPF_AND)) {
            value &= step.k;
        } else if (BPF_CLASS(step.code) != BPF_JMP) {
            known = step.code == (BPF_LD | BPF_W | BPF_ABS) && load(question, step.k, &value);
        } else if (BPF_OP(step.code) == BPF_JA) {
            at += step.k;
        } else if (known && BPF_SRC(step.code) == BPF_K) {
            at += holds(step, value) ? step.jt : step.jf;
        } else {
            const size_t ways[] = {at + 1 + step.jt, at + 1 + step.jf};
            for (size_t i = 0; i < 2; i++)
                if (ways[i] < program.len)
                    starts[ways[i] / 64] |= 1ULL << ways[i] % 64;
            break;
        }
    }
    return VERDICT_ALLOWED; /* one that runs off its end is refused by the kernel */
}

static enum verdict worst_verdict(uintptr_t filter, const struct seccomp_question *question)
{
    struct sock_fprog program;
    uint64_t starts[BPF_MAXINSNS / 64] = {1};
    enum verdict worst = VERDICT_ALLOWED;
    if (!question->copy_in(&program, filter, sizeof program) || program.len > BPF_MAXINSNS)
        return worst;
    for (size_t at = 0; at < program.len; at++) { /* jumps only go forward */
        enum verdict verdict =
            starts[at / 64] >> at % 64 & 1 ? run_from(at, program, question, starts) : worst;
        worst = MAX(verdict, worst);
    }
    return worst;
}

unsigned seccomp_bars(uintptr_t filter, bool (*copy_in)(void *to, uintptr_t from, size_t size),
                      const struct need *needs, size_t count)
{
    unsigned barred = 0;
    FOR_EACH_IN(need, needs, count) {
        struct seccomp_question question = {
            {.nr = need->number, .arch = NATIVE_AUDIT_ARCH}, need->known, copy_in};
        if (need->known)
            question.call.args[__builtin_ctz(need->known)] = need->value;
        if (worst_verdict(filter, &question) > (need->may_fail ? VERDICT_FAILS : VERDICT_ALLOWED))
            barred |= need->uses;
    }
    return barred;
}
