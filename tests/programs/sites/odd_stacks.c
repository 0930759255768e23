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

/* One's unwind table puts its caller far out of bounds, and the other's depends on rbx. */
void with_false_table(void), with_table_in_rbx(void);
__asm__(".text\n"
        "with_false_table: .cfi_startproc; push %rbp; .cfi_def_cfa_offset 0x7ffffff0\n"
        "call read_byte; pop %rbp; ret; .cfi_endproc\n"
        "with_table_in_rbx: .cfi_startproc; push %rbx; mov %rsp, %rbx; .cfi_def_cfa %rbx, 16\n"
        "call read_byte; pop %rbx; ret; .cfi_endproc\n");

/* push %rbp; lea 0x80000(%rsp), %rbp; call *%rdi; pop %rbp; ret */
static void call_from_generated_code(void)
{
    static const char code[] = "\x55\x48\x8d\xac\x24\x00\x00\x08\x00\xff\xd7\x5d\xc3";
    void *page = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ((void (*)(void (*)(void)))memcpy(page, code, sizeof code))(read_byte);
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
    void (*const works[])(void) = {with_false_table, with_table_in_rbx, call_from_generated_code};
    for (int i = 0; i < 3; i++) {
        works[i]();
        run_on_new_stack(works[i]);
    }
    descend(2000);
    return total != 7;
}
