/* Reads from stacks that mislead an unwinder. Untraced, it exits with 0. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    STACK_SIZE = 64 << 10
};

static int fd;
static volatile long total;

__attribute__((noinline)) void read_byte(void)
{
    char byte;
    total += pread(fd, &byte, 1, 0);
}

/* One's unwind table puts its caller far out of bounds, and the other's needs a rare register. */
void with_false_table(void), with_rare_table(void);
#ifdef __aarch64__
__asm__(".text\n"
        "with_false_table: .cfi_startproc; stp x29, x30, [sp, #-16]!\n"
        ".cfi_def_cfa_offset 0x7ffffff0; .cfi_offset x30, -8\n"
        "bl read_byte; ldp x29, x30, [sp], #16; ret; .cfi_endproc\n"
        "with_rare_table: .cfi_startproc; stp x19, x30, [sp, #-16]!; mov x19, sp\n"
        ".cfi_def_cfa x19, 16; .cfi_offset x30, -8\n"
        "bl read_byte; ldp x19, x30, [sp], #16; ret; .cfi_endproc\n");

/* stp x29, x30, [sp, #-16]!; add x29, sp, #0x80000; blr x0; ldp x29, x30, [sp], #16; ret */
static const unsigned CODE[] = {0xa9bf7bfd, 0x914203fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#else
__asm__(".text\n"
        "with_false_table: .cfi_startproc; push %rbp; .cfi_def_cfa_offset 0x7ffffff0\n"
        "call read_byte; pop %rbp; ret; .cfi_endproc\n"
        "with_rare_table: .cfi_startproc; push %rbx; mov %rsp, %rbx; .cfi_def_cfa %rbx, 16\n"
        "call read_byte; pop %rbx; ret; .cfi_endproc\n");

/* push %rbp; lea 0x80000(%rsp), %rbp; call *%rdi; pop %rbp; ret */
static const char CODE[] = "\x55\x48\x8d\xac\x24\x00\x00\x08\x00\xff\xd7\x5d\xc3";
#endif

static void call_from_generated_code(void)
{
    void *page = mmap(NULL, sizeof CODE, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    __builtin___clear_cache(memcpy(page, CODE, sizeof CODE), (char *)page + sizeof CODE);
    ((void (*)(void (*)(void)))page)(read_byte);
}

static void run_on_new_stack(void (*work)(void))
{
    char *stack = mmap(NULL, 32 * STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack, STACK_SIZE, PROT_READ | PROT_WRITE);
    ucontext_t here, there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    there.uc_link = &here;
    makecontext(&there, work, 0);
    swapcontext(&here, &there);
    munmap(stack, 32 * STACK_SIZE);
}

static __attribute__((noinline)) void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        read_byte();
    total += 0;
}

int main(int count, char **arguments)
{
    fd = open(arguments[count - 1], O_RDONLY);
    void (*const works[])(void) = {with_false_table, with_rare_table, call_from_generated_code};
    for (int i = 0; i < 3; i++) {
        works[i]();
        run_on_new_stack(works[i]);
    }
    descend(2000);
    return total != 7;
}
