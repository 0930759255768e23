/* What a program could look at to tell that its loads are stepped or translated. */
/* Run with: fast step */
#include "load_state.h"
#include <immintrin.h>

enum {
    ARITHMETIC_FLAGS = 0x8d5,
    TRAP_FLAG = 0x100,
};

static void flags_cross_loads_calls_and_loops(void)
{
    start();
    for (uint64_t i = 0, flags; i < TURNS; i++) {
        __asm__ volatile("lea -128(%%rsp), %%rsp\n add %1, %0\n mov (%2), %%rcx\n"
                         "mov $40, %%ecx\n 1: call 2f\n loop 1b\n jmp 3f\n 2: ret\n"
                         "3: pushf\n pop %0\n lea 128(%%rsp), %%rsp"
                         : "=&r"(flags)
                         : "r"(i << 58 | i), "r"(map + 8 * i), "0"(i * 0x9e3779b97f4a7c15)
                         : "rcx", "cc");
        mix(flags & ARITHMETIC_FLAGS);
    }
    finish(TURNS);
}

/* New code is translated, and new records are begun, while the sums are in vector registers. */
__attribute__((target("avx2"))) static void vector_state(void)
{
    if (!__builtin_cpu_supports("avx2"))
        _exit(EXIT_SKIP);
    start();
    _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
    __m256d sums[4] = {{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 1, 2, 3}, {4, 5, 6, 7}};
    long double wide = 1;
    for (long i = 0; i < TURNS; i++) {
        double value = (uint16_t)load8(map + 8 * (i * 7 % TURNS));
        for (int k = 0; k < 4; k++)
            sums[k] = sums[k] / 3 + sums[(k + 1) % 4] / 7 + value;
        wide = wide / 3 + value;
    }
    dprintf(1, "sums %a %a %a %a %La %x\n", sums[0][3], sums[1][2], sums[2][1], sums[3][0], wide,
            _mm_getcsr());
    finish(TURNS);
}

static void red_zone(void)
{
    start();
    __asm__ volatile("lea -256(%%rsp), %%rsp\n"
                     "mov $-16, %%rcx\n 1: mov %%rcx, (%%rsp,%%rcx,8)\n inc %%rcx\n jnz 1b\n"
                     "2: add (%1,%%rcx,8), %0\n lea 3f(%%rip), %%rax\n jmp *%%rax\n"
                     "3: inc %%rcx\n cmp %2, %%rcx\n jb 2b\n"
                     "mov $-16, %%rcx\n 4: rol %0\n add (%%rsp,%%rcx,8), %0\n inc %%rcx\n jnz 4b\n"
                     "lea 256(%%rsp), %%rsp"
                     : "+r"(digest)
                     : "r"(map), "i"(TURNS)
                     : "rax", "rcx", "cc", "memory");
    finish(TURNS);
}

extern const char risky_load[], after_risky_load[];

static void skip_risky_load(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    MUST(registers[REG_RIP] == (greg_t)risky_load);
    MUST(number == SIGFPE ? info->si_addr == risky_load
                          : info->si_addr == (void *)registers[REG_RSI]);
    mix(number + 100 * info->si_code);
    registers[REG_RIP] = (greg_t)after_risky_load;
}

/* Every fifth turn faults in one of three ways, at an instruction that has often loaded. */
__attribute__((noinline)) static void faults_amid_loads(void)
{
    char *longer = mmap(NULL, 2 * DATA_SIZE, PROT_READ, MAP_PRIVATE, open_data(O_RDONLY), 0);
    catch_signal(SIGSEGV, skip_risky_load, 0);
    catch_signal(SIGBUS, skip_risky_load, 0);
    catch_signal(SIGFPE, skip_risky_load, 0);
    const char *bad[] = {NULL, longer + DATA_SIZE + 2 * PAGE, longer + 50000};
#pragma GCC unroll 1
    for (long i = 0, words = 0; words < TURNS; i++) {
        uint64_t quotient = i, high = i % 15 == 14 ? UINT64_MAX : 0;
        const char *divisor = i % 5 == 4 ? bad[i / 5 % 3] : longer + 8 * words++;
        __asm__ volatile("risky_load: divq (%2)\n after_risky_load:"
                         : "+a"(quotient), "+d"(high)
                         : "S"(divisor)
                         : "cc", "memory");
        mix(quotient + high);
    }
    finish(TURNS);
}

static void count_trap(int number, siginfo_t *info, void *context)
{
    MUST(info->si_addr == (void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]);
    mix(number + info->si_code + ((char *)info->si_addr - (char *)count_trap));
}

static void a_program_that_steps_itself(void)
{
    start();
    catch_signal(SIGTRAP, count_trap, 0);
    __asm__ volatile("lea -128(%%rsp), %%rsp\n pushf\n orq %1, (%%rsp)\n popf\n"
                     "mov (%0), %%rax\n mov 8(%0), %%rax\n"
                     "pushf\n xorq %1, (%%rsp)\n popf\n lea 128(%%rsp), %%rsp"
                     :
                     : "r"(map), "i"(TRAP_FLAG)
                     : "rax", "memory");
    finish(2);
}

/* Each turn reads back a return address and two saved registers. */
static void a_stack_in_the_mapping(void)
{
    use_alternate_stack();
    map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    __asm__ volatile(
        "mov %%rsp, %%rbx\n mov %1, %%rsp\n mov %2, %%ecx\n"
        "1: call 2f\n loop 1b\n jmp 3f\n"
        "2: push %%rbp\n mov %%rsp, %%rbp\n push %%rsp\n pop %%rax\n sub %%rsp, %%rax\n"
        "lea 1(%0,%%rax), %0\n leave\n ret\n"
        "3: mov %%rbx, %%rsp"
        : "+S"(digest)
        : "D"(map + 24), "i"(TURNS)
        : "rax", "rbx", "rcx", "cc", "memory");
    show(digest);
    expect("load", 0, 24);
    expect_loads(3 * TURNS);
}

static void a_call_through_the_mapping_in_a_sandbox(void)
{
    refuse_copies_by_the_kernel();
    map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    __asm__ volatile("lea -128(%%rsp), %%rsp\n lea 1f(%%rip), %%rax\n mov %%rax, (%0)\n"
                     "call *(%0)\n 1: lea 136(%%rsp), %%rsp"
                     :
                     : "r"(map)
                     : "rax", "memory");
    finish(1);
}

static void a_repeat_runs_off_the_end(void)
{
    static char copy[4 * PAGE];
    long last_page = DATA_SIZE / PAGE * PAGE;
    char *from = mmap(NULL, 3 * PAGE, PROT_READ, MAP_PRIVATE, open_data(O_RDONLY), last_page);
    char *to = copy;
    size_t count = 2 * PAGE;
    expect("load", last_page, DATA_SIZE - last_page);
    expect_loads(1);
    __asm__ volatile("rep movsb" : "+S"(from), "+D"(to), "+c"(count) : : "memory");
}

CASES(CASE(flags_cross_loads_calls_and_loops), CASE(vector_state), CASE(red_zone),
      CASE(return_addresses), CASE(long_jumps), CASE(faults_amid_loads),
      CASE(a_program_that_steps_itself), CASE(on_an_alternate_stack), CASE(a_stack_in_the_mapping),
      CASE(a_call_through_the_mapping_in_a_sandbox), CASE(a_repeat_runs_off_the_end))
