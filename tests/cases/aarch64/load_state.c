/* What a program could look at to tell that its loads are stepped or translated. */
/* Run with: fast step */
/* Build with: -mbranch-protection=standard -lm */
#include "load_state.h"
#include "features.h"

#include <fenv.h>

static void flags_cross_loads_calls_and_loops(void)
{
    start();
    for (uint64_t i = 0, flags; i < TURNS; i++) {
        __asm__ volatile("adds %0, %0, %1\n ldr x9, [%2]\n mov x9, #40\n"
                         "1: bl 2f\n sub x9, x9, #1\n cbnz x9, 1b\n b 3f\n 2: ret\n 3: mrs %0, nzcv"
                         : "=&r"(flags)
                         : "r"(i << 58 | i), "r"(map + 8 * i), "0"(i * 0x9e3779b97f4a7c15)
                         : "x9", "x30", "cc");
        mix(flags);
    }
    finish(TURNS);
}

/* New code is translated, and new records are begun, while the sums are in vector registers. */
static void vector_state(void)
{
    typedef double pair __attribute__((vector_size(16)));
    pair sums[4] = {{1, 2}, {5, 6}, {9, 1}, {4, 5}};
    start();
    fesetround(FE_UPWARD);
    for (long i = 0; i < TURNS; i++) {
        double value = (uint16_t)load8(map + 8 * (i * 7 % TURNS));
        for (int k = 0; k < 4; k++)
            sums[k] = sums[k] / 3 + sums[(k + 1) % 4] / 7 + value;
    }
    dprintf(1, "sums %a %a %a %a %x %x\n", sums[0][1], sums[1][0], sums[2][1], sums[3][0],
            fegetround(), fetestexcept(FE_ALL_EXCEPT));
    finish(TURNS);
}

/* Translated code keeps x28 for itself, and borrows the lowest others. */
static void every_use_of_x28(void)
{
    start();
    __asm__ volatile("mov x28, %1\n mov x0, #0\n"
                     "1: ldr x1, [x28], #8\n mov x2, x28\n mov x28, #8\n ldr x3, [x2, x28]\n"
                     "ldr x28, [x2]\n madd %0, x3, x28, %0\n tbz x28, #3, 2f\n add %0, %0, x1\n"
                     "2: adr x28, 3f\n br x28\n 3: add x28, x2, #16\n add x0, x0, #3\n"
                     "cmp x0, %2\n b.lo 1b"
                     : "+r"(digest)
                     : "r"(map), "i"(3 * TURNS)
                     : "x0", "x1", "x2", "x3", "x28", "cc", "memory");
    finish(3 * TURNS);
}

/* Go keeps a frame's record there, and takes its signals on another stack. */
static void below_the_stack_pointer(void)
{
    start();
    use_alternate_stack();
    __asm__ volatile("stp %1, %1, [sp, #-16]\n mov x9, #0\n"
                     "1: ldr x10, [%1, x9, lsl #3]\n add %0, %0, x10\n bl 2f\n add x9, x9, #1\n"
                     "cmp x9, %2\n b.lo 1b\n b 3f\n 2: ret\n"
                     "3: ldp x9, x10, [sp, #-16]\n sub x9, x9, %1\n sub x10, x10, %1\n"
                     "add %0, %0, x9\n add %0, %0, x10"
                     : "+r"(digest)
                     : "r"(map), "i"(TURNS)
                     : "x9", "x10", "x30", "cc", "memory");
    finish(TURNS);
}

extern const char risky_load[] __attribute__((visibility("hidden")));

static void skip_risky_load(int number, siginfo_t *info, void *context)
{
    mcontext_t *saved = &((ucontext_t *)context)->uc_mcontext;
    MUST(saved->pc == (uintptr_t)risky_load);
    MUST(info->si_addr == (void *)saved->regs[9] && saved->fault_address == saved->regs[9]);
    mix(number + 100 * info->si_code);
    saved->pc += 4;
}

/* Every fifth turn faults in one of three ways, at an instruction that has often loaded. */
__attribute__((noinline)) static void faults_amid_loads(void)
{
    char *longer = mmap(NULL, 2 * DATA_SIZE, PROT_READ, MAP_PRIVATE, open_data(O_RDONLY), 0);
    catch_signal(SIGSEGV, skip_risky_load, 0);
    catch_signal(SIGBUS, skip_risky_load, 0);
    MUST(mprotect(longer + 10 * PAGE, PAGE, PROT_NONE) == 0);
    const char *bad[] = {NULL, longer + DATA_SIZE + 2 * PAGE, longer + 10 * PAGE};
#pragma GCC unroll 1
    for (long i = 0, words = 0; words < TURNS; i++) {
        const char *at = i % 5 == 4 ? bad[i / 5 % 3] : longer + 8 * words++;
        uint64_t value = i;
        __asm__ volatile(
            "mov x9, %1\n risky_load: ldr %0, [x9], #8\n sub x9, x9, %1\n add %0, %0, x9"
            : "+&r"(value)
            : "r"(at)
            : "x9", "memory");
        mix(value);
    }
    finish(TURNS);
}

static void pass_trap(int number, siginfo_t *info, void *context)
{
    mcontext_t *saved = &((ucontext_t *)context)->uc_mcontext;
    MUST(info->si_addr == (void *)saved->pc);
    mix(number + info->si_code + (saved->pc - (uintptr_t)pass_trap));
    saved->pc += 4;
}

static void traps_amid_loads(void)
{
    start();
    catch_signal(SIGTRAP, pass_trap, 0);
    catch_signal(SIGILL, pass_trap, 0);
    for (long i = 0; i < TURNS; i += 2) {
        mix(load8(map + 8 * i));
        __asm__ volatile("brk #0");
        mix(load8(map + 8 * i + 8));
        __asm__ volatile("mrs x9, sctlr_el1" : : : "x9");
    }
    finish(TURNS);
}

/* Each turn reads back a frame's record and a word. */
static void a_stack_in_the_mapping(void)
{
    use_alternate_stack();
    map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    __asm__ volatile("mov x9, sp\n mov sp, %1\n mov x10, %2\n"
                     "1: bl 2f\n subs x10, x10, #1\n b.ne 1b\n b 3f\n"
                     "2: stp x10, x30, [sp, #-16]!\n ldr x11, [sp, #16]\n ldp x12, x30, [sp], #16\n"
                     "madd %0, x11, x12, %0\n ret\n"
                     "3: mov sp, x9"
                     : "+r"(digest)
                     : "r"(map + 16), "i"(TURNS)
                     : "x9", "x10", "x11", "x12", "x30", "cc", "memory");
    show(digest);
    expect("load", 0, 24);
    expect_loads(2 * TURNS);
}

/* These would never end if translated code spoilt the reservation. */
static void exclusives_elsewhere_amid_loads(void)
{
    static uint64_t total;
    start();
    for (long i = 0; i < TURNS; i++)
        __asm__ volatile("1: ldxr x9, [%0]\n add x9, x9, %1\n stxr w10, x9, [%0]\n cbnz w10, 1b\n"
                         "2: ldxr x28, [%0]\n b 4f\n 3: stxr w10, x28, [%0]\n cbnz w10, 2b\n b 5f\n"
                         "4: ror x28, x28, #1\n b 3b\n 5:"
                         :
                         : "r"(&total), "r"(load8(map + 8 * i))
                         : "x9", "x10", "x28", "memory");
    mix(total);
    finish(TURNS);
}

static void a_literal_in_the_mapping(void)
{
    const uint32_t code[] = {0x58000040, 0xd65f03c0}; /* ldr x0, .+8; ret */
    map = map_data(PROT_READ, MAP_PRIVATE);
    MUST(mmap(map, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == map);
    char *function = memcpy(map + PAGE - sizeof code, code, sizeof code);
    __builtin___clear_cache(function, function + sizeof code);
    for (long i = 0; i < TURNS; i++)
        mix(((uint64_t(*)(void))function)());
    show(digest);
    expect("load", PAGE, 8);
    expect_loads(TURNS);
}

static void an_exclusive_pair_in_a_sandbox(void)
{
    refuse_copies_by_the_kernel();
    map = map_data(PROT_READ | PROT_WRITE, MAP_PRIVATE);
    __asm__ volatile("1: ldxr %0, [%1]\n stxr w9, xzr, [%1]\n cbnz w9, 1b"
                     : "=&r"(digest)
                     : "r"(map)
                     : "x9", "memory");
    finish(1);
}

static void skip_misaligned(int number, siginfo_t *info, void *context)
{
    mix(number + 100 * info->si_code + ((char *)info->si_addr - map));
    ((ucontext_t *)context)->uc_mcontext.pc += 4;
}

/* An exclusive load must be aligned. */
__attribute__((noinline)) static void misaligned_loads_fault_as_ever(void)
{
    start();
    catch_signal(SIGBUS, skip_misaligned, 0);
    for (uint64_t i = 0, value = 0; i < TURNS; i++) {
        __asm__ volatile("ldar %0, [%1]" : "+r"(value) : "r"(map + 8 * i) : "memory");
        __asm__ volatile("ldxr %0, [%1]\n clrex" : "+r"(value) : "r"(map + 16 * i + 13) : "memory");
        mix(value);
    }
    finish(TURNS);
}

/* The second half lies past the end of the file. */
static void a_pair_runs_off_the_end(void)
{
    char *longer = mmap(NULL, 2 * DATA_SIZE, PROT_READ, MAP_PRIVATE, open_data(O_RDONLY), 0);
    expect_loads(0);
    __asm__ volatile("ldp x9, x10, [%0, #-8]"
                     :
                     : "r"(longer + (DATA_SIZE / PAGE + 1) * PAGE)
                     : "x9", "x10", "memory");
}

CASES(CASE(flags_cross_loads_calls_and_loops), CASE(vector_state), CASE(every_use_of_x28),
      CASE(below_the_stack_pointer), CASE(return_addresses), CASE(long_jumps),
      CASE(faults_amid_loads), CASE(traps_amid_loads), CASE(on_an_alternate_stack),
      CASE(a_stack_in_the_mapping), CASE(exclusives_elsewhere_amid_loads),
      CASE(a_literal_in_the_mapping), CASE(an_exclusive_pair_in_a_sandbox),
      CASE(misaligned_loads_fault_as_ever), CASE(a_pair_runs_off_the_end))
