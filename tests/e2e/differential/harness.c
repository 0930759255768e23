/*
 * harness FILE plain|buffers|signals|writable: runs each generated sequence in a phase of its own,
 * and prints digests of the registers after each instruction, of every fault, and of memory.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __aarch64__
#include "aarch64.h"
#else
#include "x86_64.h"
#endif

#define PAGE getpagesize()
static char *const arena = (char *)0x10000000;

extern void (*const sequences[])(void);
extern const uint64_t turns;
extern char __executable_start[], etext[];
void run_sequence(void (*sequence)(void));

/* Shared with the assembly. */
uint64_t turn, vectors[VECTOR_WORDS], notes[1024], *notes_end;
uint32_t vector_size;

static uint64_t fault_digest, fault_count;

static uint64_t mix(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * 0x9e3779b97f4a7c15;
    return digest ^ digest >> 29;
}

static uint64_t mix_all(uint64_t digest, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        digest = mix(digest, words[i]);
    return digest;
}

static void skip_fault(int number, siginfo_t *info, void *context)
{
    uint64_t facts[40] = {number, info->si_code, (uintptr_t)info->si_addr};
    size_t count = 3 + skip_instruction(&((ucontext_t *)context)->uc_mcontext, facts + 3);
    fault_digest = mix_all(fault_digest, facts, count);
    fault_count++;
}

static void ignore(int number)
{
    (void)number;
}

static void place(int page, int pages, int protection, int fd, long offset)
{
    int flags = MAP_FIXED | MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0);
    if (mmap(arena + page * PAGE, pages * PAGE, protection, flags, fd, offset) == MAP_FAILED)
        err(1, "mmap");
}

/* arena.py knows this layout. The file ends within the twelfth page. */
static void lay_out(int fd, bool by_reading)
{
    const int writable = PROT_READ | PROT_WRITE;
    place(0, 10, writable, -1, 0);
    if (!by_reading) {
        place(1, 4, writable, fd, 8 * PAGE);
        place(5, 4, writable, fd, 0);
    } else if (pread(fd, arena + PAGE + 24, 4 * PAGE, 777) < 0 ||
               pread(fd, arena + 5 * PAGE + 100, 3 * PAGE, 50000) < 0) {
        err(1, "pread");
    }
    place(10, 3, PROT_READ, fd, (lseek(fd, 0, SEEK_END) / PAGE - 1) * PAGE);
    place(13, 1, PROT_NONE, -1, 0);
}

static uint64_t digest_memory(void)
{
    static uint64_t copy[10 * (64 << 10) / 8];
    int fd = memfd_create("arena", 0), size = 10 * PAGE;
    if (write(fd, arena, size) != size || pread(fd, copy, size, 0) < 0)
        err(1, "memfd");
    close(fd);
    return mix_all(0, copy, size / 8);
}

static void run(size_t number, int fd, bool by_reading)
{
    char marker[64];
    uint64_t general = 0, vector = 0;
    snprintf(marker, sizeof marker, "/dev/null/readscope/sequence_%zu", number);
    (void)!access(marker, F_OK);
    lay_out(fd, by_reading);
    for (size_t i = 0; i < VECTOR_WORDS; i++)
        vectors[i] = mix(number + 1, i * 977);
    fault_digest = fault_count = 0;
    for (turn = 0; turn < turns; turn++) {
        notes_end = notes;
        run_sequence(sequences[number]);
        general = mix_all(general, notes, notes_end - notes);
        vector = mix_all(vector, vectors, VECTOR_WORDS);
    }
    printf("sequence_%zu: general %lx, vector %lx, %lu faults %lx, memory %lx\n", number, general,
           vector, fault_count, fault_digest, digest_memory());
}

int main(int argc, char **argv)
{
    int fd = argc == 3 ? open(argv[1], O_RDONLY) : -1;
    if (fd < 0)
        errx(2, "usage: harness FILE plain|buffers|signals|writable");
    vector_size = set_up_processor(arena);

    struct sigaction action = {.sa_sigaction = skip_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGBUS, &action, NULL);
    sigaction(SIGFPE, &action, NULL);
    sigaction(SIGILL, &action, NULL);
    signal(SIGALRM, ignore);
    const struct timeval period = {.tv_usec = SIGNAL_PERIOD_US};
    if (strcmp(argv[2], "signals") == 0)
        setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
    if (strcmp(argv[2], "writable") == 0)
        mprotect(__executable_start, etext - __executable_start,
                 PROT_READ | PROT_WRITE | PROT_EXEC);
    for (size_t number = 0; sequences[number]; number++)
        run(number, fd, strcmp(argv[2], "buffers") == 0);
    return 0;
}
