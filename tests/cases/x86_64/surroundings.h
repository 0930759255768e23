/* The processor's part of load_surroundings.c. */
#include <sys/rseq.h>
#include <ucontext.h>

static void *interrupted_at(const ucontext_t *context)
{
    return (void *)context->uc_mcontext.gregs[REG_RIP];
}

/* mov 0(%rdi), %rax; ret */
static const uint8_t LOADER_CODE[] = {0x48, 0x8b, 0x47, 0x00, 0xc3};
__asm__(".text\n .balign 4096\n patchable: .byte 0x48, 0x8b, 0x47, 0x00, 0xc3\n .balign 4096");

static void set_displacement(volatile uint8_t *code, uint8_t displacement)
{
    code[3] = displacement;
}

static uint64_t load_in_many_blocks(const char *map, uint64_t sum)
{
    __asm__ volatile(".rept 2500\n add (%1), %0\n jmp 1f\n 1:\n .endr\n"
                     ".rept 1200\n add 8(%1), %0\n .rept 15\n jmp 1f\n 1:\n .endr\n .endr"
                     : "+r"(sum)
                     : "r"(map)
                     : "cc", "memory");
    return sum;
}

/* The counter goes up by a separate load and store, which only a restart keeps from being torn. */
__attribute__((noinline)) static void count_restartably(volatile long *counter)
{
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    __asm__ volatile(".pushsection .data\n .balign 32\n"
                     "4: .long 0, 0\n .quad 1f, 2f - 1f, 3f\n .popsection\n"
                     "jmp 3f\n .long 0x53053053\n"
                     "3: lea 4b(%%rip), %%rax\n mov %%rax, %1\n"
                     "1: mov %0, %%rax\n .rept 200\n pause\n .endr\n inc %%rax\n mov %%rax, %0\n 2:"
                     : "+m"(*counter), "=m"(area->rseq_cs)
                     :
                     : "rax", "cc");
}
