/* System calls that the program makes without libc, in each shape that the patcher meets. */
/* Run with: fast ptrace */
#include "reading.h"

static char buffer[64];
static long counter __attribute__((used));

/* Each is pread(fd, buffer, length, offset), between other instructions. */
#define PREAD_FUNCTION(name, before, after)                                                        \
    long name(int fd, void *to, size_t length, long offset);                                       \
    __asm__(".text\n" #name ": .cfi_startproc\n mov %rcx, %r10\n" before "\n syscall\n" after      \
            "\n ret\n .cfi_endproc")

PREAD_FUNCTION(with_a_long_neighbour, "mov $17, %eax", "");
PREAD_FUNCTION(with_short_neighbours, "push $17; pop %rax", "");
PREAD_FUNCTION(after_a_relative_operand, "push $17; pop %rax; incq counter(%rip)", "");
PREAD_FUNCTION(before_a_relative_operand, "mov $17, %eax; jmp 1f; 1:", "addq $2, counter(%rip)");
PREAD_FUNCTION(between_branch_targets, "mov $17, %eax; jmp 1f; 1:", "jmp 2f; 2:");

static void every_shape_of_site(void)
{
    long (*const functions[])(int, void *, size_t, long) = {
        with_a_long_neighbour, with_short_neighbours, after_a_relative_operand,
        before_a_relative_operand, between_branch_targets};
    int fd = open_data(O_RDONLY);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        expect("read", 100 * i, functions[i](fd, buffer, 10 + i, 100 * i));
    __asm__ volatile("" : : : "memory");
    show(counter);
}

static __attribute__((noinline)) void bytes_that_only_look_like_one(void)
{
    uint32_t value;
    __asm__ volatile("mov $0x01050f01, %0" : "=r"(value));
    show(value);
}

/* The first read of a descriptor takes the longest way through the shim. */
static __attribute__((noinline)) long read_keeping_state(int fd, uint64_t kept[3])
{
    long result = SYS_read;
    __asm__ volatile("movq $0x1234, -120(%%rsp)\n movq %%rdx, %%xmm0\n movq %%rdx, %%xmm15\n stc\n"
                     "syscall\n"
                     "setc (%[kept])\n paddq %%xmm15, %%xmm0\n movq %%xmm0, 8(%[kept])\n"
                     "mov -120(%%rsp), %%rcx\n mov %%rcx, 16(%[kept])"
                     : "+a"(result)
                     : "D"(fd), "S"(buffer), "d"(sizeof buffer), [kept] "b"(kept)
                     : "rcx", "r11", "xmm0", "xmm15", "cc", "memory");
    return result;
}

static void flags_vectors_and_red_zone_survive(void)
{
    uint64_t kept[3] = {0};
    expect("read", 0, read_keeping_state(open_data(O_RDONLY), kept));
    MUST(kept[0] == 1 && kept[1] == 2 * sizeof buffer && kept[2] == 0x1234);
}

static long raw_call(long number, long first, long second)
{
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second) : "rcx", "r11", "memory");
    return number;
}

static void closed_and_reopened_without_libc(void)
{
    int fd = open(self_path, O_RDONLY);
    MUST(read(fd, buffer, 5) == 5 && raw_call(SYS_close, fd, 0) == 0);
    MUST(raw_call(SYS_open, (long)data_path, O_RDONLY) == fd);
    read_expecting(fd, 0, 10);
    MUST(raw_call(SYS_close, fd, 0) == 0 && raw_call(SYS_open, (long)self_path, O_RDONLY) == fd);
    MUST(read(fd, buffer, 5) == 5);
}

CASES(CASE(every_shape_of_site), CASE(bytes_that_only_look_like_one),
      CASE(flags_vectors_and_red_zone_survive), CASE(closed_and_reopened_without_libc))
