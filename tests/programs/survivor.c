/*
 * Works on a mapping of FILE in the way that WORK names, and checks every result, until its input
 * ends. It checks that its signals look as it left them, unless NO_DISPATCH is set: without the
 * kernel's help they need only work. It prints its pid when it is ready.
 */
#include "tests/cases/case.h"

#include <linux/futex.h>
#include <setjmp.h>
#include <stdbool.h>
#include <sys/time.h>

enum {
    WORDS = DATA_SIZE / 8,
    THREADS = 2
};

static uint64_t expected[WORDS];
static char *map;
static volatile bool finished;
static volatile long ticks;
static int data;
static bool signals_may_look_odd;

static void on_tick(int signal)
{
    ticks += signal == SIGALRM && load8(map + 64) == expected[8] && getppid() > 0;
}

static void load(long turn, long thread)
{
    long word = 1024 + (turn * 977 + thread) % (WORDS - 2048);
    MUST(load8(map + 8 * word) == expected[word]);
}

/* An instruction that ran twice or not at all would show. */
static void add(long turn, long thread)
{
    MUST(__atomic_fetch_add((uint64_t *)map + thread, 1, __ATOMIC_SEQ_CST) ==
         expected[thread] + turn);
}

static void copy(long turn, long thread)
{
    char bytes[3000], *to = bytes, *from = map + PAGE + turn % 1000 + thread;
    size_t size = sizeof bytes;
#ifdef __aarch64__
    __asm__ volatile("1: ldr x9, [%1], #8\n str x9, [%0], #8\n subs %2, %2, #8\n b.ne 1b"
                     : "+r"(to), "+r"(from), "+r"(size)
                     :
                     : "x9", "cc", "memory");
#else
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
#endif
    MUST(!size && to == bytes + sizeof bytes);
    MUST(memcmp(bytes, (char *)expected + (from - map) - sizeof bytes, sizeof bytes) == 0);
}

static void send(long turn, long thread)
{
    static __thread int ends[2];
    uint64_t words[3];
    struct iovec parts[] = {{&thread, 8}, {map + PAGE, 8}};
    MUST(turn || pipe(ends) == 0);
    MUST(write(ends[1], map + 2 * PAGE, 8) == 8 && writev(ends[1], parts, 2) == 16);
    MUST(read(ends[0], words, sizeof words) == sizeof words);
    MUST(words[0] == expected[2 * PAGE / 8] && words[2] == expected[PAGE / 8]);
}

static void read_words(long turn, long thread)
{
    static __thread int own;
    uint64_t words[2];
    long word = (turn * 977 + thread) % (WORDS - 1);
    own = own ?: open_data(O_RDONLY);
    MUST(pread(data, words, 8, 8 * word) == 8 && words[0] == expected[word]);
    MUST(lseek(own, 8 * word, SEEK_SET) == 8 * word && read(own, words, 16) == 16);
    MUST(words[1] == expected[word + 1]);
    load(turn, thread);
}

static void remap(long turn, long thread)
{
    uint64_t *own = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, data, 0);
    MUST(own != MAP_FAILED && mprotect(own, PAGE, PROT_READ | PROT_WRITE) == 0);
    own[0] = turn + thread;
    MUST((own = mremap(own, PAGE, 64 * PAGE, MREMAP_MAYMOVE)) != MAP_FAILED);
    MUST(load8((char *)own) == (uint64_t)(turn + thread) && own[5000] == expected[5000]);
    MUST(munmap(own, 64 * PAGE) == 0);
}

static void blocked(long turn, long thread)
{
    sigset_t mask;
    sigfillset(&mask);
    pthread_sigmask(SIG_BLOCK, turn ? NULL : &mask, &mask);
    MUST(!turn || signals_may_look_odd ||
         (sigismember(&mask, SIGSEGV) && sigismember(&mask, SIGSYS)));
    load(turn, thread);
}

static void spawn(long turn, long thread)
{
    pid_t child = fork();
    if (child == 0) {
        load(turn, thread);
        _exit(0);
    }
    wait_for(child);
}

static __thread sigjmp_buf after_fault;

static void on_fault(int signal, siginfo_t *info, void *context)
{
    MUST(signal == SIGSEGV && info->si_addr == (void *)8 && context);
    siglongjmp(after_fault, 1);
}

/* As Java does for a null pointer. */
static void fault(long turn, long thread)
{
    char *volatile nowhere = (char *)8;
    if (thread)
        load(turn, thread);
    if ((!thread || turn % 4 == 0) && !sigsetjmp(after_fault, true))
        load8(nowhere);
}

static void *load_once(void *turn)
{
    load((long)turn, 0);
    return turn;
}

/* A new thread returns from clone by way of its parent, which may be in its next call by then. */
static void start_threads(long turn, long thread)
{
    pthread_t started[4];
    for (int i = 0; i < 4; i++)
        MUST(pthread_create(&started[i], NULL, load_once, (void *)(turn + thread)) == 0);
    for (int i = 0; i < 4; i++) {
        void *result;
        MUST(pthread_join(started[i], &result) == 0 && (long)result == turn + thread);
    }
}

static void wait_on_word(long turn, long thread)
{
    if (!turn && thread)
        while (!finished)
            syscall(SYS_futex, map + 512, FUTEX_WAIT_PRIVATE, (uint32_t)expected[64], NULL);
    else
        usleep(1000);
}

static const struct work {
    const char *name;
    void (*take_turn)(long turn, long thread);
} WORKS[] = {{"load", load},         {"add", add},
             {"copy", copy},         {"send", send},
             {"remap", remap},       {"ticks", load},
             {"blocked", blocked},   {"spawn", spawn},
             {"wait", wait_on_word}, {"threads", start_threads},
             {"faults", fault},      {"read", read_words}},
  *work = WORKS;

static void *keep_working(void *thread)
{
    for (long turn = 0; !finished; turn++)
        work->take_turn(turn, (long)thread);
    return NULL;
}

static void check_actions(void)
{
    struct sigaction action;
    MUST(sigaction(SIGSEGV, NULL, &action) == 0 && action.sa_sigaction == on_fault);
    MUST(sigaction(SIGSYS, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    MUST(sigaction(SIGALRM, NULL, &action) == 0 && sigismember(&action.sa_mask, SIGSEGV));
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    struct sigaction action = {.sa_handler = on_tick, .sa_flags = SA_RESTART};
    MUST(argc == 3);
    signals_may_look_odd = getenv("NO_DISPATCH");
    self_path = argv[0];
    data_path = argv[2];
    while (strcmp(work->name, argv[1]) != 0)
        work++;
    data = open_data(O_RDONLY);
    MUST(read(data, expected, sizeof expected) == sizeof expected);
    sigfillset(&action.sa_mask);
    MUST(sigaction(SIGALRM, &action, NULL) == 0);
    action = (struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    MUST(sigaction(SIGSEGV, &action, NULL) == 0);
    map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    if (strcmp(work->name, "ticks") == 0)
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    for (long i = 0; i < THREADS; i++)
        MUST(pthread_create(&threads[i], NULL, keep_working, (void *)i) == 0);

    dprintf(1, "%d\n", getpid());
    MUST(getchar() == EOF);
    finished = true;
    *(volatile uint32_t *)(map + 512) += 1;
    syscall(SYS_futex, map + 512, FUTEX_WAKE_PRIVATE, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    MUST(memcmp(map + PAGE, (char *)expected + PAGE, 64) == 0);
    fault(0, 0);
    if (!signals_may_look_odd)
        check_actions();
    dprintf(1, "sound\n");
    return 0;
}
