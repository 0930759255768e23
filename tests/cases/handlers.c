/* The program's handlers, masks and alternate stacks behave as they do untraced. */
#include "reading.h"
#include <poll.h>
#include <setjmp.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>

static char *map;
static volatile sig_atomic_t calls;
static sigjmp_buf recovery;

static void load_first_word(void)
{
    if (!map)
        map = map_data(PROT_READ, MAP_PRIVATE);
    show(load8(map));
    expect("load", 0, 8);
}

static void show_mask(void)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    show(*(uint64_t *)&mask);
}

static void change_mask(int how, int number)
{
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, number);
    MUST(sigprocmask(how, &mask, NULL) == 0);
}

static void describe(int number, siginfo_t *info, void *context)
{
    calls++;
    show(number);
    show(info->si_code);
    show(*(uint64_t *)&((ucontext_t *)context)->uc_sigmask);
    show_mask();
    load_first_word();
}

static void install(int number, void (*handler)(int, siginfo_t *, void *), int flags,
                    bool block_all)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = flags | SA_SIGINFO};
    if (block_all)
        sigfillset(&action.sa_mask);
    MUST(sigaction(number, &action, NULL) == 0);
}

static void show_action(int number)
{
    struct sigaction action;
    MUST(sigaction(number, NULL, &action) == 0);
    show(action.sa_sigaction == describe);
    show(action.sa_handler == SIG_DFL);
    show(action.sa_flags);
    show(*(uint64_t *)&action.sa_mask);
}

static void actions_read_back_as_set(void)
{
    load_first_word();
    show_action(SIGSEGV);
    show_action(SIGBUS);
    install(SIGUSR1, describe, SA_RESTART | SA_NODEFER, true);
    show_action(SIGUSR1);
    show(sigaction(SIGKILL, &(struct sigaction){.sa_sigaction = describe}, NULL) == -1 &&
         errno == EINVAL);
    show_action(SIGKILL);
    show(syscall(SYS_rt_sigaction, SIGUSR1, 8L, NULL, 8) == -1 && errno == EFAULT);
    show(syscall(SYS_rt_sigprocmask, SIG_BLOCK, 8L, NULL, 8) == -1 && errno == EFAULT);
}

static void handler_masks(void)
{
    install(SIGUSR1, describe, 0, true);
    install(SIGUSR2, describe, SA_NODEFER, false);
    change_mask(SIG_BLOCK, SIGTRAP);
    raise(SIGUSR1);
    raise(SIGUSR2);
    show_mask();
}

static void handler_resets_itself(void)
{
    install(SIGUSR1, describe, SA_RESETHAND, false);
    raise(SIGUSR1);
    show_action(SIGUSR1);
    raise(SIGUSR1);
}

static void sent_fault_signal_waits_while_blocked(void)
{
    sigset_t pending;
    install(SIGSEGV, describe, 0, false);
    change_mask(SIG_BLOCK, SIGSEGV);
    raise(SIGSEGV);
    sigpending(&pending);
    show(sigismember(&pending, SIGSEGV) + 2 * calls);
    change_mask(SIG_UNBLOCK, SIGSEGV);
    show(calls);
}

static void sent_fault_signal_kills(void)
{
    load_first_word();
    kill(getpid(), SIGBUS);
    pause();
}

static void fault_while_blocked_kills(void)
{
    install(SIGSEGV, describe, 0, false);
    change_mask(SIG_BLOCK, SIGSEGV);
    char *volatile nowhere = NULL;
    load8(nowhere);
}

#ifdef __aarch64__
#define BREAKPOINT "brk #0"
static void after_breakpoint(int number, siginfo_t *info, void *context)
{
    describe(number, info, context);
    ((ucontext_t *)context)->uc_mcontext.pc += 4;
}
#else
#define BREAKPOINT "int3"
#define after_breakpoint describe
#endif

static void own_breakpoint_handler(void)
{
    install(SIGTRAP, after_breakpoint, 0, false);
    load_first_word();
    __asm__ volatile(BREAKPOINT);
    show(calls);
}

static void waits_under_a_mask_of_their_own(void)
{
    sigset_t all, all_but_one;
    struct epoll_event event;
    sigfillset(&all);
    all_but_one = all;
    sigdelset(&all_but_one, SIGUSR1);
    sigdelset(&all_but_one, SIGHUP);
    install(SIGUSR1, describe, 0, false);
    sigprocmask(SIG_BLOCK, &all, NULL);
    raise(SIGUSR1);
    show(sigsuspend(&all_but_one));
    raise(SIGUSR1);
    show(ppoll(NULL, 0, NULL, &all_but_one));
    raise(SIGUSR1);
    show(pselect(0, NULL, NULL, NULL, NULL, &all_but_one));
    raise(SIGUSR1);
    show(epoll_pwait(epoll_create1(0), &event, 1, -1, &all_but_one));
    show_mask();
}

static int pipe_ends[2];

static void fill_pipe(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    MUST(write(pipe_ends[1], "x", 1) == 1);
}

static void blocked_calls_restart_or_fail(void)
{
    char byte;
    MUST(pipe(pipe_ends) == 0);
    install(SIGALRM, fill_pipe, SA_RESTART, false);
    ualarm(10000, 0);
    show(read(pipe_ends[0], &byte, 1));
    ualarm(10000, 10000);
    show(pause() == -1 && errno == EINTR);
    ualarm(0, 0);
}

static void jump_out(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    calls++;
    siglongjmp(recovery, 1);
}

static void handler_jumps_out_of_reads(void)
{
    char byte;
    int fd = open(self_path, O_RDONLY);
    install(SIGALRM, jump_out, 0, false);
    if (sigsetjmp(recovery, 1) == 0)
        ualarm(1000, 1000);
    while (calls < 100)
        MUST(lseek(fd, 0, SEEK_SET) == 0 && read(fd, &byte, 1) == 1);
    signal(SIGALRM, SIG_IGN);
    read_expecting(open_data(O_RDONLY), 0, 10);
}

static char alternate[64 << 10];

static void report_overflow(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    show((size_t)((char *)__builtin_frame_address(0) - alternate) < sizeof alternate);
    load_first_word();
    read_expecting(open_data(O_RDONLY), 0, 10);
    _exit(0);
}

static long recurse(long depth)
{
    volatile char room[PAGE];
    room[0] = 1;
    return depth < 0 ? 0 : recurse(depth + 1) + room[0];
}

static void stack_overflow_on_an_alternate_stack(void)
{
    MUST(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL) == 0);
    install(SIGSEGV, report_overflow, SA_ONSTACK, false);
    load_first_word();
    show(recurse(0));
}

static void alternate_stack_too_small_to_use(void)
{
    stack_t seen;
    if (sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = 2048}, NULL) != 0)
        _exit(EXIT_SKIP);
    install(SIGSEGV, describe, SA_ONSTACK, false);
    load_first_word();
    MUST(sigaltstack(NULL, &seen) == 0);
    show(seen.ss_sp == alternate && seen.ss_size == 2048);
}

static volatile int last_value, out_of_order;

static void check_order(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    out_of_order += info->si_value.sival_int != ++last_value;
}

static void queued_signals_all_arrive_in_order(void)
{
    enum {
        COUNT = 2000
    };
    char byte;
    int fd = open(self_path, O_RDONLY);
    install(SIGRTMIN, check_order, SA_RESTART, false);
    pid_t parent = getpid(), child = fork();
    for (int i = 1; child == 0 && i <= COUNT; i++)
        while (sigqueue(parent, SIGRTMIN, (union sigval){i}) != 0) {
        }
    if (child == 0)
        _exit(0);
    while (last_value < COUNT)
        MUST(pread(fd, &byte, 1, 0) == 1);
    wait_for(child);
    show(out_of_order);
}

CASES(CASE(actions_read_back_as_set), CASE(handler_masks), CASE(handler_resets_itself),
      CASE(sent_fault_signal_waits_while_blocked), CASE(sent_fault_signal_kills),
      CASE(fault_while_blocked_kills), CASE(own_breakpoint_handler),
      CASE(waits_under_a_mask_of_their_own), CASE(blocked_calls_restart_or_fail),
      CASE(handler_jumps_out_of_reads), CASE(stack_overflow_on_an_alternate_stack),
      CASE(alternate_stack_too_small_to_use), CASE(queued_signals_all_arrive_in_order))
