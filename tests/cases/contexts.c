/* Reads and loads amid timers, nested handlers and switched contexts. */
/* Run with: fast step */
#include "reading.h"

#include <sys/time.h>
#include <ucontext.h>

enum {
    ROUNDS = 3000,
/* SIGSTKSZ, as it was while it was a constant */
#ifdef __aarch64__
    USUAL_ALTERNATE_SIZE = 16 << 10,
#else
    USUAL_ALTERNATE_SIZE = 8 << 10,
#endif
    STACK_SIZE = 64 << 10
};

static const char *map;
static int data;
static ucontext_t contexts[2];
static volatile int running, finished;

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    MUST(sigaction(number, &action, NULL) == 0);
}

static void tick_every(long microseconds)
{
    const struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    MUST(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

static void work(long start)
{
    char byte;
    for (long i = 0; i < ROUNDS; i++) {
        load8(map + start + 8 * i);
        MUST(i % 10 || pread(data, &byte, 1, start + i) == 1);
    }
}

static void expect_work(long start)
{
    expect("load", start, 8L * ROUNDS);
    for (long i = 0; i < ROUNDS; i += 10)
        expect("read", start + i, 1);
}

static void switch_over(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    running = !running;
    swapcontext(&contexts[!running], &contexts[running]);
}

static void second_task(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    work(100000);
    finished = 1;
    for (;;)
        pause();
}

static void prepare(ucontext_t *context, void (*task)(void), void *stack)
{
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    context->uc_link = &contexts[0];
    makecontext(context, task, 0);
}

static void preempted_by_a_timer(void)
{
    map = map_data(PROT_READ, MAP_PRIVATE);
    data = open_data(O_RDONLY);
    prepare(&contexts[1], second_task, malloc(STACK_SIZE));
    sigaddset(&contexts[1].uc_sigmask, SIGALRM); /* until the switch to it is over */
    handle(SIGALRM, switch_over, SA_RESTART);
    tick_every(300);
    work(0);
    while (!finished)
        pause();
    tick_every(0);
    expect_work(0);
    expect_work(100000);
    expect_loads(2L * ROUNDS);
}

static void load_and_return(void)
{
    show(load8(map + 16));
}

static void leave_the_alternate_stack(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    show(load8(map));
    swapcontext(&contexts[0], &contexts[1]);
    show(load8(map + 8));
}

static void an_alternate_stack_that_disarms(void)
{
    const stack_t stack = {malloc(STACK_SIZE), (int)(1U << 31), STACK_SIZE}; /* SS_AUTODISARM */
    MUST(sigaltstack(&stack, NULL) == 0);
    map = map_data(PROT_READ, MAP_PRIVATE);
    prepare(&contexts[1], load_and_return, malloc(STACK_SIZE));
    handle(SIGUSR1, leave_the_alternate_stack, SA_ONSTACK);
    raise(SIGUSR1);
    show(load8(map + 24));
    expect("load", 0, 32);
    expect_loads(4);
}

static void load_in_handler(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    show(load8(map + 8L * number));
    expect("load", 8L * number, 8);
}

/* It must hold a second signal frame, for the load. */
static void a_load_on_an_alternate_stack_of_the_usual_size(void)
{
    char *memory = mmap(NULL, PAGE + USUAL_ALTERNATE_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const stack_t stack = {memory + PAGE, 0, USUAL_ALTERNATE_SIZE};
    MUST(mprotect(memory, PAGE, PROT_NONE) == 0 && sigaltstack(&stack, NULL) == 0);
    map = map_data(PROT_READ, MAP_PRIVATE);
    handle(SIGUSR1, load_in_handler, SA_ONSTACK);
    raise(SIGUSR1);
}

static volatile int received, out_of_order;

static void count_in_order(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    out_of_order += info->si_value.sival_int != received++;
}

static void *send_in_order(void *target)
{
    for (int i = 0; i < ROUNDS; i++) {
        while (pthread_sigqueue(*(pthread_t *)target, SIGRTMIN, (union sigval){i}) != 0)
            sched_yield();
        if (i % 10 == 0)
            usleep(50);
    }
    return NULL;
}

static void signals_queued_for_a_thread_keep_their_order(void)
{
    pthread_t self = pthread_self(), sender;
    int fd = open_data(O_RDONLY);
    handle(SIGRTMIN, count_in_order, 0);
    MUST(pthread_create(&sender, NULL, send_in_order, &self) == 0);
    while (received < ROUNDS)
        lseek(fd, 0, SEEK_SET);
    pthread_join(sender, NULL);
    show(out_of_order);
}

CASES(CASE(preempted_by_a_timer), CASE(an_alternate_stack_that_disarms),
      CASE(a_load_on_an_alternate_stack_of_the_usual_size),
      CASE(signals_queued_for_a_thread_keep_their_order))
