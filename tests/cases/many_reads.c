/* Reads so often that the ptrace engine serves them from its runtime, with no stop. */
/* Build with: -static */
/* Run with: ptrace ptrace-duration */
#include "case.h"

#include <setjmp.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/time.h>

enum {
    WARMING = 150,
    ROUNDS = 600,
    SIZE = 16,
    WORKERS = 3,
};

/* Printed at the end, since printing is a system call too. Children share it. */
static struct log {
    int count;
    long reads[20000][2];
} * log_of_reads;

static int data;

static void note(long offset, long length)
{
    long *entry =
        log_of_reads->reads[__atomic_fetch_add(&log_of_reads->count, 1, __ATOMIC_RELAXED)];
    entry[0] = offset;
    entry[1] = length;
}

static uint64_t read_at(long offset)
{
    uint64_t word;
    MUST(pread(data, &word, sizeof word, offset) == sizeof word);
    note(offset, sizeof word);
    return word;
}

static void warm_up(void)
{
    log_of_reads =
        mmap(NULL, sizeof *log_of_reads, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    data = open_data(O_RDONLY);
    for (long i = 0; i < WARMING; i++)
        read_at(8 * i);
}

static int by_offset(const void *a, const void *b)
{
    return memcmp(a, b, 2 * sizeof(long));
}

static void tell(void)
{
    qsort(log_of_reads->reads, log_of_reads->count, sizeof *log_of_reads->reads, by_offset);
    for (int i = 0; i < log_of_reads->count; i++)
        printf("read %ld %ld\n", log_of_reads->reads[i][0], log_of_reads->reads[i][1]);
}

static void of_every_kind(void)
{
    char bytes[2 * SIZE];
    struct iovec parts[] = {{bytes, 3}, {bytes + SIZE, 4}};
    warm_up();
    for (long i = 0; i < ROUNDS; i++) {
        MUST(lseek(data, 100 * i, SEEK_SET) == 100 * i);
        note(100 * i, read(data, bytes, SIZE));
        note(100 * i + SIZE, readv(data, parts, 2));
        note(7 * i, preadv(data, parts, 2, 7 * i));
        note(DATA_SIZE - i % 20, pread(data, bytes, SIZE, DATA_SIZE - i % 20));
        MUST(lseek(data, 0, SEEK_CUR) == 100 * i + SIZE + 7);
        MUST(syscall(SYS_pread64, data, 8, SIZE, 0) == -1 && errno == EFAULT);
        MUST(pread(data, bytes, SIZE, -5) == -1 && errno == EINVAL);
        MUST(read(999, bytes, SIZE) == -1 && errno == EBADF);
    }
    tell();
}

static void from_a_descriptor_that_changes(void)
{
    int other = open(self_path, O_RDONLY), ends[2];
    char byte;
    MUST(pipe(ends) == 0);
    warm_up();
    for (long i = 0; i < 60; i++) {
        MUST(i % 2 ? dup2(other, data) == data : close(data) == 0 && dup(other) == data);
        MUST(pread(data, &byte, 1, 1) == 1 && byte == 'E');
        MUST(dup2(ends[0], data) == data && write(ends[1], "x", 1) == 1 &&
             read(data, &byte, 1) == 1);
        MUST(syscall(SYS_close_range, data, data, 0) == 0 || close(data) == 0);
        MUST(open_data(O_RDONLY) == data);
        for (long j = 0; j < 5; j++)
            note(j, read(data, &byte, 1));
    }
    tell();
}

static void between_writes_that_move_the_offset(void)
{
    char bytes[SIZE];
    warm_up();
    int fd = open_data(O_RDWR);
    for (long i = 0; i < ROUNDS; i++) {
        note(2L * SIZE * i, read(fd, bytes, SIZE));
        MUST(write(fd, bytes, SIZE) == SIZE);
    }
    tell();
}

static void *take_turns(void *unused)
{
    char bytes[SIZE];
    for (long i = 0; i < 2000; i++)
        MUST(read(data, bytes, SIZE) == SIZE);
    return unused;
}

static void note_all_turns(void)
{
    for (long i = 0; i < 2000L * WORKERS; i++)
        note(SIZE * i, SIZE);
    tell();
}

static void by_threads_that_share_an_offset(void)
{
    pthread_t threads[WORKERS];
    warm_up();
    for (int i = 0; i < WORKERS; i++)
        MUST(pthread_create(&threads[i], NULL, take_turns, NULL) == 0);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    note_all_turns();
}

static void by_processes_that_share_an_offset(void)
{
    pid_t children[WORKERS];
    warm_up();
    for (int i = 1; i < WORKERS; i++)
        if (!(children[i] = fork()))
            _exit(take_turns(NULL) != NULL);
    take_turns(NULL);
    for (int i = 1; i < WORKERS; i++)
        wait_for(children[i]);
    note_all_turns();
}

static volatile long signals;
static volatile pid_t sender;

static void count_signal(int signal, siginfo_t *info, void *context)
{
    signals += signal && context;
    sender = info->si_pid;
}

static void handle(int signal)
{
    const struct sigaction action = {.sa_sigaction = count_signal, .sa_flags = SA_SIGINFO};
    MUST(sigaction(signal, &action, NULL) == 0);
}

static void between_signals_that_must_come_at_once(void)
{
    int ends[2];
    handle(SIGUSR1);
    handle(SIGPIPE);
    MUST(pipe(ends) == 0 && close(ends[0]) == 0);
    warm_up();
    for (long i = 0; i < 100; i++) {
        read_at(i);
        MUST(kill(getpid(), SIGUSR1) == 0 && signals == 2 * i + 1);
        read_at(i);
        MUST(write(ends[1], "x", 1) == -1 && errno == EPIPE && signals == 2 * i + 2);
    }
    tell();
}

static void between_waits_that_a_timer_ends(void)
{
    int ends[2];
    char byte;
    handle(SIGALRM);
    MUST(pipe(ends) == 0);
    warm_up();
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    for (long i = 0; i < 50; i++) {
        read_at(i);
        long before = signals;
        MUST(read(ends[0], &byte, 1) == -1 && errno == EINTR && signals > before);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    tell();
}

static void while_another_process_sends_faults(void)
{
    int other = open(self_path, O_RDONLY);
    pid_t parent = getpid();
    handle(SIGSEGV);
    handle(SIGBUS);
    warm_up();
    for (long i = 0; i < 10; i++) {
        pid_t child = fork();
        if (!child)
            _exit(usleep(2000) || kill(parent, i % 2 ? SIGSEGV : SIGBUS));
        while (signals == i)
            MUST(pread(other, &(char){0}, 1, 0) == 1);
        MUST(sender == child && signals == i + 1);
        wait_for(child);
    }
    tell();
}

static sigjmp_buf after_fault;

static void on_fault(int signal, siginfo_t *info, void *context)
{
    MUST(signal == SIGSEGV && info->si_addr == (void *)8 && context);
    siglongjmp(after_fault, 1);
}

static void between_faults_and_with_signals_blocked(void)
{
    const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    char *volatile nowhere = (char *)8;
    sigset_t all, before, now;
    sigfillset(&all);
    MUST(sigaction(SIGSEGV, &action, NULL) == 0);
    warm_up();
    for (volatile long i = 0; i < 50; i++) {
        sigprocmask(SIG_BLOCK, &all, &before);
        read_at(i);
        read_at(i + 1);
        sigprocmask(SIG_SETMASK, &before, &now);
        MUST(sigismember(&now, SIGSEGV) && !sigismember(&before, SIGINT));
        if (!sigsetjmp(after_fault, true))
            MUST(!load8(nowhere + (read_at(i) + read_at(i)) * 0));
    }
    tell();
}

static void after_faults_are_ignored(void)
{
    warm_up();
    signal(SIGSEGV, SIG_IGN);
    for (long i = 0; i < WARMING; i++)
        read_at(i);
    MUST(signal(SIGSEGV, SIG_DFL) == SIG_IGN);
    tell();
}

static void *keep_reading_self(void *is_over)
{
    int other = open(self_path, O_RDONLY);
    while (!*(volatile bool *)is_over)
        MUST(pread(other, &(char){0}, 1, 0) == 1);
    return NULL;
}

static long pages_in_use(void)
{
    char text[32] = {0};
    MUST(read(open("/proc/self/statm", O_RDONLY), text, sizeof text - 1) > 0);
    return strtol(text, NULL, 10);
}

static void before_a_limit_on_memory(void)
{
    static bool is_over;
    const long room = 32 << 20, slack = 8 << 20;
    pthread_t other;
    long limit = pages_in_use() * getpagesize() + room + 2 * slack;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 20);
    MUST(pthread_create(&other, &small, keep_reading_self, &is_over) == 0);
    warm_up();
    usleep(10000);
    MUST(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
    for (long i = 0; i < WARMING; i++)
        read_at(i);
    MUST(mmap(NULL, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    is_over = true;
    pthread_join(other, NULL);
    tell();
}

static void while_job_control_stops_it(void)
{
    int status;
    warm_up();
    pid_t child = fork();
    if (!child)
        keep_reading_self(&(bool){false});
    for (int i = 0; i < 10; i++) {
        usleep(5000);
        MUST(kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child);
        MUST(WIFSTOPPED(status) && kill(child, SIGCONT) == 0);
    }
    MUST(kill(child, SIGTERM) == 0 && waitpid(child, &status, 0) == child && status == SIGTERM);
    tell();
}

static void into_a_mapping(void)
{
    char *map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    warm_up();
    for (long i = 0; i < 100; i++) {
        uint64_t word = read_at(50000 + i);
        struct iovec parts[] = {{&word, 0}, {map + 8 * i, 8}};
        note(50000 + i,
             i % 2 ? pread(data, map + 8 * i, 8, 50000 + i) : preadv(data, parts, 2, 50000 + i));
        MUST(load8(map + 8 * i) == word);
    }
    expect("load", 0, 800);
    expect_loads(100);
    tell();
}

static int returns_one(void)
{
    return 1;
}

static int returns_two(void)
{
    return 2;
}

static void between_calls_of_code_that_changes(void)
{
    int (*volatile const versions[])(void) = {returns_one, returns_two};
    char *page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    warm_up();
    for (long i = 0; i < 40; i++) {
        MUST(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
        memcpy(page, (const void *)versions[i % 2], 16);
        __builtin___clear_cache(page, page + 16);
        MUST(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
        read_at(i);
        read_at(i);
        MUST(((int (*)(void))page)() == i % 2 + 1);
    }
    tell();
}

CASES(CASE(of_every_kind), CASE(from_a_descriptor_that_changes),
      CASE(between_writes_that_move_the_offset), CASE(by_threads_that_share_an_offset),
      CASE(by_processes_that_share_an_offset), CASE(between_signals_that_must_come_at_once),
      CASE(between_waits_that_a_timer_ends), CASE(while_another_process_sends_faults),
      CASE(between_faults_and_with_signals_blocked), CASE(after_faults_are_ignored),
      CASE(before_a_limit_on_memory), CASE(while_job_control_stops_it), CASE(into_a_mapping),
      CASE(between_calls_of_code_that_changes))
