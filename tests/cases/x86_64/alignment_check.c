/* With the alignment-check flag set, any unaligned access is fatal, the tracer's included. */
/* Run with: fast step ptrace buffers */
/* Build with: -fno-tree-vectorize -mno-red-zone -Wl,-z,now */
#include "case.h"
#include <sys/time.h>
#include <ucontext.h>

enum {
    ALIGNMENT_CHECK = 0x40000,
    TURNS = 300,
};

static uint64_t checking(void)
{
    return __builtin_ia32_readeflags_u64() & ALIGNMENT_CHECK;
}

static void check(int on)
{
    uint64_t others = __builtin_ia32_readeflags_u64() & ~(uint64_t)ALIGNMENT_CHECK;
    __builtin_ia32_writeeflags_u64(others | (on ? ALIGNMENT_CHECK : 0));
    __asm__ volatile("" : : : "memory");
}

static void stop_checking(void)
{
    uint64_t was = checking();
    check(0);
    MUST(was);
}

static void system_calls(void)
{
    char bytes[16];
    check(1);
    int fd = open(data_path, O_RDONLY);
    for (long i = 0; i < TURNS; i++)
        MUST(pread(fd, bytes, 7, i * i) == 7);
    MUST(read(fd, bytes, 5) == 5 && close(fd) == 0);
    stop_checking();
    for (long i = 0; i < TURNS; i++)
        expect("read", i * i, 7);
    expect("read", 0, 5);
}

static void children(void)
{
    char bytes[16];
    int fd = open_data(O_RDONLY);
    check(1);
    pid_t child = syscall(SYS_fork);
    if (!child)
        _exit(pread(fd, bytes, 3, 11) != 3 || !checking());
    wait_for(child);
    stop_checking();
    expect("read", 11, 3);
}

static void child_reads(void)
{
    char bytes[16];
    MUST(pread(open_data(O_RDONLY), bytes, 9, 21) == 9);
    expect("read", 21, 9);
}

/* The stub makes a vfork itself, and so comes back to the shim by another way. */
static void vfork_and_exec(void)
{
    check(1);
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (!child) {
        execl(self_path, self_path, "child_reads", data_path, NULL);
        _exit(EXIT_BROKEN);
    }
    wait_for(child);
    stop_checking();
}

/* The flag comes and goes while the loop is in translated code. */
static void loads(void)
{
    const char *map = map_data(PROT_READ, MAP_PRIVATE);
    uint64_t sum = 0;
    for (long i = 0; i < TURNS; i++) {
        if (i % 50 == 0)
            check(i % 100);
        sum += load8(map + 8 * (i * 7 % TURNS));
    }
    stop_checking();
    show(sum);
    expect("load", 0, 8L * TURNS);
    expect_loads(TURNS);
}

static volatile uint64_t seen_flag, seen_code, seen_address, signal_count;

static void note_signal(int number, siginfo_t *info, void *context)
{
    seen_flag = checking();
    seen_code = info->si_code;
    signal_count++;
    if (number == SIGBUS) {
        seen_address = (uintptr_t)info->si_addr;
        ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~ALIGNMENT_CHECK;
    }
}

static void catch_signal(int number)
{
    struct sigaction action = {.sa_sigaction = note_signal, .sa_flags = SA_SIGINFO};
    MUST(sigaction(number, &action, NULL) == 0);
}

static void an_unaligned_load_of_its_own(void)
{
    const char *map = map_data(PROT_READ, MAP_PRIVATE);
    catch_signal(SIGBUS);
    check(1);
    uint64_t value = load8(map + 3);
    check(0);
    MUST(signal_count == 1 && seen_code == BUS_ADRALN);
    show(value);
    show(seen_flag);
    show(seen_address);
    expect("load", 3, 8);
    expect_loads(1);
}

static void signals_among_reads(void)
{
    char bytes[16];
    int fd = open("/dev/zero", O_RDONLY);
    catch_signal(SIGALRM);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
    check(1);
    while (signal_count < 50)
        MUST(read(fd, bytes, 3) == 3);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    stop_checking();
}

static void freeing_a_buffer(void)
{
    char *buffer = malloc(16L * PAGE);
    int fd = open_data(O_RDONLY);
    check(1);
    MUST(read(fd, buffer, 16L * PAGE) == 16L * PAGE);
    free(buffer);
    stop_checking();
    expect("read", 0, 16L * PAGE);
}

CASES(CASE(system_calls), CASE(children), CASE(child_reads), CASE(vfork_and_exec), CASE(loads),
      CASE(an_unaligned_load_of_its_own), CASE(signals_among_reads), CASE(freeing_a_buffer))
