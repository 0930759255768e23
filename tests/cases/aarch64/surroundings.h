/* The processor's part of load_surroundings.c. */
#include <sys/rseq.h>
#include <ucontext.h>

static void *interrupted_at(const ucontext_t *context)
{
    return (void *)context->uc_mcontext.pc;
}

/* ldr x0, [x0]; ret */
static const uint32_t LOADER_CODE[] = {0xf9400000, 0xd65f03c0};
__asm__(".text\n .balign 65536\n patchable: ldr x0, [x0]\n ret\n .balign 65536");

static void set_displacement(uint8_t *code, uint8_t displacement)
{
    *(volatile uint32_t *)code = LOADER_CODE[0] | displacement / 8 << 10;
    __builtin___clear_cache((char *)code, (char *)code + sizeof LOADER_CODE);
}

/* Apart, since the compiler cannot tell how far a branch around it would have to reach. */
__attribute__((noinline)) static uint64_t load_in_many_blocks(const char *map, uint64_t sum)
{
    __asm__ volatile(".rept 2500\n ldr x9, [%1]\n add %0, %0, x9\n b 1f\n 1:\n .endr\n"
                     ".rept 1200\n ldr x9, [%1, #8]\n add %0, %0, x9\n"
                     ".rept 15\n b 1f\n 1:\n .endr\n .endr"
                     : "+r"(sum)
                     : "r"(map)
                     : "x9", "memory");
    return sum;
}

/* The counter goes up by a separate load and store, which only a restart keeps from being torn. */
__attribute__((noinline)) static void count_restartably(volatile long *counter)
{
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    __asm__ volatile(".pushsection .data\n .balign 32\n"
                     "4: .long 0, 0\n .quad 1f, 2f - 1f, 3f\n .popsection\n"
                     "b 3f\n .inst 0xd428bc00\n"
                     "3: adrp x9, 4b\n add x9, x9, :lo12:4b\n str x9, %1\n"
                     "1: ldr x9, %0\n .rept 200\n yield\n .endr\n add x9, x9, #1\n str x9, %0\n 2:"
                     : "+Q"(*counter), "=Q"(area->rseq_cs)
                     :
                     : "x9");
}
