/* Signals, threads, processes and changing code around a loop of loads. */
/* Run with: fast step */
#include "case.h"
#include <dlfcn.h>
#include <sys/time.h>

#ifdef __aarch64__
#include "aarch64/surroundings.h"
#else
#include "x86_64/surroundings.h"
#endif

enum {
    WORDS = 1000
};

typedef uint64_t loader(const char *address);

static char *map;
static volatile long handled, looping;

static uint64_t sum_words(loader *load, long first)
{
    uint64_t sum = 0;
    for (long i = first; i < first + WORDS; i++)
        sum = sum * 31 + load(map + 8 * i);
    return sum;
}

__attribute__((noinline)) static uint64_t plain(const char *address)
{
    return load8(address);
}

static void check_context_and_load(int number, siginfo_t *info, void *context)
{
    Dl_info module;
    void *interrupted = interrupted_at(context);
    (void)number, (void)info;
    MUST(!looping || (dladdr(interrupted, &module) && strstr(module.dli_fname, "surroundings")));
    plain(map + 8 * WORDS);
    if (++handled < 200)
        ualarm(20 + handled, 0);
}

/* The loop makes no system call, so only a signal that reaches it can end it. */
static void signals_find_the_programs_own_state(void)
{
    struct sigaction action = {.sa_sigaction = check_context_and_load, .sa_flags = SA_SIGINFO};
    map = map_data(PROT_READ, MAP_PRIVATE);
    uint64_t sum = sum_words(plain, 0);
    sigaction(SIGALRM, &action, NULL);
    ualarm(1000, 0);
    looping = 1;
    while (handled < 200)
        MUST(sum_words(plain, 0) == sum);
    expect("load", 0, 8 * WORDS + 8);
}

static void *load_for_ever(void *started)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;) {
        sum_words(plain, 0);
        __atomic_store_n((int *)started, 1, __ATOMIC_RELEASE);
    }
    return NULL;
}

static pthread_t start_loading_thread(void)
{
    static int started;
    pthread_t thread;
    map = map_data(PROT_READ, MAP_PRIVATE);
    MUST(pthread_create(&thread, NULL, load_for_ever, &started) == 0);
    while (!__atomic_load_n(&started, __ATOMIC_ACQUIRE))
        usleep(1000);
    return thread;
}

static void cancelled_amid_loads(void)
{
    void *result;
    pthread_t thread = start_loading_thread();
    MUST(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    show(result == PTHREAD_CANCELED);
    expect("load", 0, 8 * WORDS);
}

/* The loop is still running, with its record open, when the kill comes. */
static void *load_and_linger(void *count)
{
    for (long i = 0;; i++) {
        plain(i < WORDS ? map + 8 * (i * 389 % WORDS) : (char *)&handled);
        __atomic_store_n((long *)count, i, __ATOMIC_RELEASE);
    }
    return NULL;
}

static void killed_amid_loads(void)
{
    static long count;
    pthread_t thread;
    map = map_data(PROT_READ, MAP_PRIVATE);
    expect("load", 0, 8 * WORDS);
    expect_loads(WORDS);
    MUST(pthread_create(&thread, NULL, load_and_linger, &count) == 0);
    while (__atomic_load_n(&count, __ATOMIC_ACQUIRE) < WORDS)
        continue;
    raise(SIGKILL);
}

static void *sum_own_words(void *number)
{
    return (void *)sum_words(plain, WORDS * (long)number);
}

static void threads_one_after_another(void)
{
    map = map_data(PROT_READ, MAP_PRIVATE);
    for (long first = 0; first < 12; first += 3) {
        pthread_t threads[3];
        void *sum;
        for (long i = 0; i < 3; i++)
            MUST(pthread_create(&threads[i], NULL, sum_own_words, (void *)(first + i)) == 0);
        for (long i = 0; i < 3; i++) {
            pthread_join(threads[i], &sum);
            show((uint64_t)sum);
        }
    }
    expect("load", 0, 12 * 8 * WORDS);
    expect_loads(12 * WORDS);
}

/* Each child goes on exactly where its parent's run stands, and must not add to it. */
static void children_continue_the_loop(void)
{
    map = map_data(PROT_READ, MAP_PRIVATE);
    sum_words(plain, 0);
    pid_t child = fork();
    sum_words(plain, WORDS);
    if (child == 0)
        _exit(0);
    wait_for(child);
    if ((child = vfork()) == 0) // NOLINT(clang-analyzer-security.insecureAPI.vfork): under test
        _exit(sum_words(plain, 2 * WORDS) == 0); // NOLINT(clang-analyzer-unix.Vfork): likewise
    wait_for(child);
    show(sum_words(plain, 3 * WORDS));
    expect("load", 0, 4 * 8 * WORDS);
    expect_loads(5 * WORDS);
}

static void another_mapping_at_the_same_address(void)
{
    int fd = open_data(O_RDONLY);
    map = map_data(PROT_READ, MAP_PRIVATE);
    for (long page = 0; page < 40; page += 10) {
        MUST(mmap(map, 2 * PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, page * PAGE) == map);
        show(sum_words(plain, 0));
        expect("load", page * PAGE, 8 * WORDS);
    }
    expect_loads(4 * WORDS);
}

static void rewrite_between_loads(uint8_t *code)
{
    uint64_t sum = 0;
    for (long i = 0; i < WORDS; i++) {
        set_displacement(code, 8 * (i % 16));
        sum = sum * 31 + plain(map) + ((loader *)code)(map);
    }
    show(sum);
    expect("load", 0, 128);
}

static void generated_code(void)
{
    uint8_t *code =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    map = map_data(PROT_READ, MAP_PRIVATE);
    rewrite_between_loads(memcpy(code, LOADER_CODE, sizeof LOADER_CODE));
    expect_loads(2 * WORDS);
}

loader patchable __attribute__((visibility("hidden")));

static void patched_text(void)
{
    map = map_data(PROT_READ, MAP_PRIVATE);
    show(sum_words(patchable, 0));
    MUST(mprotect(patchable, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    rewrite_between_loads((uint8_t *)patchable);
    expect("load", 0, 8 * WORDS);
    expect_loads(3 * WORDS);
}

/* More blocks, and more instructions that load, than a thread keeps translations of. */
static void more_code_than_fits(void)
{
    uint64_t sum = 0;
    map = map_data(PROT_READ, MAP_PRIVATE);
    for (int pass = 0; pass < 2; pass++)
        sum = load_in_many_blocks(map, sum);
    show(sum);
    expect("load", 0, 16);
    expect_loads(2 * 3700);
}

static void *count_between_loads(void *counter)
{
    for (long i = 0; i < 5 * WORDS; i++) {
        plain(map);
        count_restartably(counter);
    }
    return NULL;
}

static void restartable_sequences(void)
{
    static long counter;
    pthread_t other;
    cpu_set_t one;
    if (!__rseq_size)
        _exit(EXIT_SKIP);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    MUST(sched_setaffinity(0, sizeof one, &one) == 0);
    map = map_data(PROT_READ, MAP_PRIVATE);
    MUST(pthread_create(&other, NULL, count_between_loads, &counter) == 0);
    count_between_loads(&counter);
    pthread_join(other, NULL);
    show(counter);
    expect("load", 0, 8);
    expect_loads(10 * WORDS);
}

CASES(CASE(signals_find_the_programs_own_state), CASE(cancelled_amid_loads),
      CASE(killed_amid_loads), CASE(threads_one_after_another), CASE(children_continue_the_loop),
      CASE(another_mapping_at_the_same_address), CASE(generated_code), CASE(patched_text),
      CASE(more_code_than_fits), CASE(restartable_sequences))
