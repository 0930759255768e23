/* The part of each processor's load_state.c that is the same. */
#pragma once

#include "case.h"
#include <execinfo.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <ucontext.h>

enum {
    TURNS = 500,
};

static char *map;
static uint64_t digest;

static void mix(uint64_t value)
{
    digest = digest * 1000003 + value;
}

static void start(void)
{
    map = map_data(PROT_READ, MAP_PRIVATE);
}

static void finish(long words)
{
    show(digest);
    expect("load", 0, 8 * words);
    expect_loads(words);
}

static void catch_signal(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    MUST(sigaction(number, &action, NULL) == 0);
}

static void use_alternate_stack(void)
{
    static char stack[1 << 16];
    MUST(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
}

__attribute__((noinline)) static void note_callers(long i)
{
    void *frames[16];
    mix(load8(map + 8 * i));
    mix((char *)__builtin_return_address(0) - (char *)note_callers);
    mix(backtrace(frames, 16));
    mix((char *)frames[1] - (char *)note_callers);
}

static void return_addresses(void)
{
    start();
    for (long i = 0; i < TURNS; i++)
        note_callers(i);
    finish(TURNS);
}

static jmp_buf way_back;

__attribute__((noinline)) static void descend(long i, int depth)
{
    if (depth < 0)
        return;
    if (depth == 0) {
        mix(load8(map + 8 * i));
        longjmp(way_back, 1);
    }
    descend(i, depth - 1);
    mix(depth);
}

static void long_jumps(void)
{
    start();
    for (volatile long i = 0; i < TURNS; i++)
        if (!setjmp(way_back))
            descend(i, i % 5);
    finish(TURNS);
}

static void sum_turns(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    for (long i = 0; i < TURNS; i++)
        mix(load8(map + 8 * i));
}

static void on_an_alternate_stack(void)
{
    start();
    use_alternate_stack();
    catch_signal(SIGUSR1, sum_turns, SA_ONSTACK);
    raise(SIGUSR1);
    finish(TURNS);
}

/* As some containers do. The tracer would use them for what it works out in C. */
static void refuse_copies_by_the_kernel(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        _exit(EXIT_SKIP);
}
