/* Loads from a mapped file: pairs, structures, atomics and exclusives. */
/* Build with: -march=armv8-a+lse -mno-outline-atomics */
#include "features.h"

enum {
    TURNS = 100,
};

static char *writable(void)
{
    return map_data(PROT_READ | PROT_WRITE, MAP_SHARED);
}

static void a_pair_is_one_load(void)
{
    uint64_t low, high;
    __asm__ volatile("ldp %w0, %w1, [%2, #4]\n ldp q0, q1, [%2, #-64]\n ldpsw %0, %1, [%2, #100]"
                     : "=&r"(low), "=&r"(high)
                     : "r"(map_data(PROT_READ, MAP_PRIVATE) + 1000)
                     : "v0", "v1", "memory");
    show(low ^ high);
    expect("load", 1004, 8);
    expect("load", 936, 32);
    expect("load", 1100, 8);
    expect_loads(3);
}

static void writeback_moves_the_programs_pointer(void)
{
    char *map = map_data(PROT_READ, MAP_PRIVATE), *at = map + 500;
    uint64_t value;
    __asm__ volatile("ldrb %w1, [%0, #-100]!\n ldrh %w1, [%0], #50\n ld1 {v0.8b}, [%0], %2\n"
                     "ld1 {v0.16b, v1.16b}, [%0], #32\n ldp x9, %1, [%0], #-16"
                     : "+r"(at), "=&r"(value)
                     : "r"(1000L)
                     : "x9", "v0", "v1", "memory");
    show(value);
    show(at - map);
    expect("load", 400, 2);
    expect("load", 450, 8);
    expect("load", 1450, 48);
    expect_loads(5);
}

static void neon_structures(void)
{
    char *at = map_data(PROT_READ, MAP_PRIVATE);
    uint64_t value;
    __asm__ volatile("ld4 {v0.4s-v3.4s}, [%0], %2\n ld3 {v0.h-v2.h}[2], [%0], %2\n"
                     "ld2r {v2.2d, v3.2d}, [%0], %2\n ld1 {v0.b}[1], [%0]\n"
                     "eor v0.16b, v0.16b, v3.16b\n fmov %1, d0"
                     : "+r"(at), "=&r"(value)
                     : "r"(100L)
                     : "v0", "v1", "v2", "v3", "memory");
    show(value);
    expect("load", 0, 64);
    expect("load", 100, 6);
    expect("load", 200, 16);
    expect("load", 300, 1);
    expect_loads(4);
}

static void a_pair_across_the_edge(void)
{
    char *map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    uint64_t low, high;
    MUST(mmap(map, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
         map);
    __asm__ volatile("ldp %0, %1, [%2]\n stp %1, %0, [%2]"
                     : "=&r"(low), "=&r"(high)
                     : "r"(map + PAGE - 5)
                     : "memory");
    show(low + high + load8(map + PAGE - 8));
    expect("load", PAGE, 11);
    expect_loads(1);
}

static void a_tagged_pointer(void)
{
    const char *tagged = map_data(PROT_READ, MAP_PRIVATE) + (0x42UL << 56);
    uint64_t sum = 0;
    for (long i = 0; i < TURNS; i++)
        sum += load8(tagged + 8 * i);
    show(sum);
    expect("load", 0, 8 * TURNS);
    expect_loads(TURNS);
}

/* libc zeroes whole lines with dc zva. */
static void stores_and_cache_upkeep_are_no_loads(void)
{
    void *(*volatile fill)(void *, int, size_t) = memset;
    char *map = writable();
    fill(map + 7, 0, 5000);
    __builtin___clear_cache(map, map + 1000);
    __builtin_prefetch(map + 9000);
    show(load8(map) + load8(map + 5000));
    expect("load", 0, 8);
    expect("load", 5000, 8);
    expect_loads(2);
}

static void atomics(void)
{
    need(HWCAP_ATOMICS);
    char *map = writable();
    uint32_t expected = 0;
    show(__atomic_fetch_add((uint64_t *)(map + 8), 5, __ATOMIC_SEQ_CST));
    show(__atomic_exchange_n((uint16_t *)(map + 32), 5, __ATOMIC_ACQUIRE));
    show(__atomic_compare_exchange_n((uint32_t *)(map + 48), &expected, 1, 0, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST));
    __asm__ volatile("casp x2, x3, x4, x5, [%0]" : : "r"(map + 64) : "x2", "x3", "memory");
    show(__atomic_load_n((uint64_t *)(map + 8), __ATOMIC_ACQUIRE) + expected);
    expect("load", 8, 8);
    expect("load", 32, 2);
    expect("load", 48, 4);
    expect("load", 64, 16);
    expect_loads(5);
}

static void add_exclusively(uint64_t *word)
{
    __asm__ volatile("1: ldaxr x9, [%0]\n add x9, x9, #1\n stlxr w10, x9, [%0]\n"
                     "cbnz w10, 1b"
                     :
                     : "r"(word)
                     : "x9", "x10", "memory");
}

static void add_to_both(uint64_t *words)
{
    __asm__ volatile("b 1f\n 2: stxp w11, x9, x10, [%0]\n cbz w11, 3f\n"
                     "1: ldxp x9, x10, [%0]\n add x9, x9, #1\n adds x10, x10, #1\n"
                     "b.ne 2b\n clrex\n 3:"
                     :
                     : "r"(words)
                     : "x9", "x10", "x11", "cc", "memory");
}

static void exclusives(void)
{
    char *map = writable();
    uint64_t alone;
    add_exclusively((uint64_t *)(map + 8));
    add_to_both((uint64_t *)(map + 32));
    __asm__ volatile("ldxrh %w0, [%1]\n clrex" : "=r"(alone) : "r"(map + 100) : "memory");
    show(alone + load8(map + 8) + load8(map + 40));
    expect("load", 8, 8);
    expect("load", 32, 16);
    expect("load", 100, 2);
}

static void *add_many(void *map)
{
    for (long i = 0; i < TURNS; i++) {
        add_exclusively(map);
        add_to_both(map);
    }
    return NULL;
}

static void exclusives_lose_no_update(void)
{
    char *map = writable();
    uint64_t first = load8(map), second = load8(map + 8);
    pthread_t threads[2];
    pid_t child = fork();
    for (int i = 0; i < 2; i++)
        MUST(pthread_create(&threads[i], NULL, add_many, map) == 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    if (child == 0)
        _exit(0);
    wait_for(child);
    MUST(load8(map) - first == 8 * TURNS && load8(map + 8) - second == 4 * TURNS);
    expect("load", 0, 16);
}

static void leave_at_the_store(int number, siginfo_t *info, void *context)
{
    const mcontext_t *saved = &((ucontext_t *)context)->uc_mcontext;
    show(number + *(const uint32_t *)saved->pc + saved->regs[9]);
    show((uintptr_t)info->si_addr % PAGE);
    _exit(0);
}

static void an_exclusive_store_that_faults(void)
{
    struct sigaction action = {.sa_sigaction = leave_at_the_store, .sa_flags = SA_SIGINFO};
    MUST(sigaction(SIGSEGV, &action, NULL) == 0);
    expect("load", 24, 8);
    add_exclusively((uint64_t *)(map_data(PROT_READ, MAP_SHARED) + 24));
}

CASES(CASE(a_pair_is_one_load), CASE(writeback_moves_the_programs_pointer), CASE(neon_structures),
      CASE(a_pair_across_the_edge), CASE(a_tagged_pointer),
      CASE(stores_and_cache_upkeep_are_no_loads), CASE(atomics), CASE(exclusives),
      CASE(exclusives_lose_no_update), CASE(an_exclusive_store_that_faults))
