/* Loads from a mapped file in code that it writes, and rewrites. Usage: generated_loads WAY FILE */
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    DISPLACEMENT = 5, /* in SUM */
    ALL_RIGHTS = PROT_READ | PROT_WRITE | PROT_EXEC,
};

typedef uint64_t kernel(const uint8_t *data, long count, uint8_t *code);

// clang-format off
static const uint8_t SUM[] = {
    0x31, 0xc0,             /* xor eax, eax */
    0x48, 0x03, 0x47, 0x00, /* add rax, [rdi + 0] */
    0x48, 0x83, 0xc7, 0x10, /* add rdi, 16 */
    0x48, 0xff, 0xce,       /* dec rsi */
    0x75, 0xf3, 0xc3};      /* jnz; ret */

/* Each round changes the load that comes straight after. */
static const uint8_t SELF_WRITING[] = {
    0x31, 0xc0,             /* xor eax, eax */
    0x48, 0x03, 0x07,       /* add rax, [rdi] */
    0x80, 0x42, 0x0c, 0x03, /* add byte [rdx + 12], 3 */
    0x48, 0x03, 0x47, 0x00, /* add rax, [rdi + 0] */
    0x48, 0xff, 0xce,       /* dec rsi */
    0x75, 0xf0, 0xc3};      /* jnz; ret */
// clang-format on

static const uint8_t *data;
static sigjmp_buf recovery;

static uint8_t *map_code(int rights, int flags, int fd)
{
    return mmap(NULL, PAGE, rights, flags, fd, 0);
}

/* The loads before the call keep the thread in translated code as it gets there. */
static void call(uint8_t *code, long count)
{
    uint64_t sum = 0;
    for (int i = 0; i < 100; i++)
        sum += ((volatile const uint8_t *)data)[i];
    printf("%lx\n", sum + ((kernel *)code)(data + 1000, count, code));
}

/* Changes the loop's displacement, and in turn its width, through `writable`. */
static void rewrite_between_calls(uint8_t *code, uint8_t *writable, int resting_rights)
{
    for (int round = 0; round < 40; round++) {
        if (resting_rights)
            mprotect(code, PAGE, PROT_READ | PROT_WRITE);
        memcpy(writable, SUM, sizeof SUM);
        writable[DISPLACEMENT] = round % 5;
        writable[2] = round % 2 ? 0x40 : 0x48;
        if (resting_rights)
            mprotect(code, PAGE, resting_rights);
        call(code, 50);
    }
}

static void recover(int number)
{
    siglongjmp(recovery, number);
}

static void lose_rights(uint8_t *code)
{
    signal(SIGSEGV, recover);
    memcpy(code, SUM, sizeof SUM);
    for (volatile int round = 0; round < 3; round++) {
        if (sigsetjmp(recovery, 1))
            puts("faulted");
        else
            call(code, 50);
        if (round)
            munmap(code, PAGE);
        else
            mprotect(code, PAGE, PROT_READ);
    }
}

static void *stop_the_loop(void *code)
{
    usleep(20000);
    __atomic_store_n((uint8_t *)code + 1, 0, __ATOMIC_SEQ_CST);
    return NULL;
}

/* A jump to itself, until another thread makes it one to the next instruction. */
static void spin_until_patched(uint8_t *code)
{
    pthread_t thread;
    memcpy(code, (uint8_t[]){0xeb, 0xfe}, 2);
    memcpy(code + 2, SUM, sizeof SUM);
    pthread_create(&thread, NULL, stop_the_loop, code);
    call(code, 50);
    pthread_join(thread, NULL);
}

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    const char *way = words[1];
    data = mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE, open(words[2], O_RDONLY), 0);
    uint8_t *code = map_code(ALL_RIGHTS, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (strcmp(way, "writable") == 0) {
        rewrite_between_calls(code, code, 0);
    } else if (strcmp(way, "reprotected") == 0) {
        rewrite_between_calls(code, code, PROT_READ | PROT_EXEC);
    } else if (strcmp(way, "two-views") == 0) {
        int fd = memfd_create("code", 0);
        if (ftruncate(fd, PAGE) != 0)
            return 1;
        rewrite_between_calls(map_code(PROT_READ | PROT_EXEC, MAP_SHARED, fd),
                              map_code(PROT_READ | PROT_WRITE, MAP_SHARED, fd), 0);
    } else if (strcmp(way, "own-loop") == 0) {
        call(memcpy(code, SELF_WRITING, sizeof SELF_WRITING), 2000);
    } else if (strcmp(way, "revoked") == 0) {
        lose_rights(code);
    } else {
        spin_until_patched(code);
    }
    return 0;
}
