/* System calls that the program makes without libc, in each shape that the patcher meets. */
/* Run with: fast ptrace */
#include "reading.h"

static char buffer[64];

/* Each is pread(fd, buffer, length, offset), between other instructions. */
#define PREAD_FUNCTION(name, before, after)                                                        \
    long name(int fd, void *to, size_t length, long offset);                                       \
    __asm__(".text\n.balign 4\n" #name ": .cfi_startproc\n" before "\n svc #0\n" after             \
            "\n ret\n .cfi_endproc")

PREAD_FUNCTION(plain, "mov x8, #67", "");
PREAD_FUNCTION(between_branch_targets, "mov x8, #67; b 1f; 1:", "b 2f; 2:");
PREAD_FUNCTION(after_another, "mov x9, x0; mov x8, #172; svc #0; mov x0, x9; mov x8, #67", "");
PREAD_FUNCTION(past_its_unwind_rules, "mov x8, #67; .cfi_endproc", ".cfi_startproc");
PREAD_FUNCTION(with_a_signed_link, "hint #25; mov x8, #67", "hint #29");

static void every_shape_of_site(void)
{
    long (*const functions[])(int, void *, size_t, long) = {
        plain, between_branch_targets, after_another, past_its_unwind_rules, with_a_signed_link};
    int fd = open_data(O_RDONLY);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        expect("read", 100 * i, functions[i](fd, buffer, 10 + i, 100 * i));
}

static __attribute__((noinline)) void bytes_that_only_look_like_one(void)
{
    static const volatile uint32_t CONSTANT = 0xd4000001;
    uint64_t literal;
    __asm__ volatile("ldr %0, 1f\n b 2f\n 1: .word 7, 0xd4000001\n 2:" : "=r"(literal));
    show(literal);
    show(CONSTANT);
}

/* read(fd, buffer, size), with a value of its own in every other register, and those it got back.
 */
void read_keeping_state(int fd, void *to, size_t size, uint64_t kept[64]);
__asm__(".text\n.balign 4\n"
        "read_keeping_state: .cfi_startproc\n"
        "stp x29, x30, [sp, #-32]!\n str x3, [sp, #16]\n mov x8, #63\n"
        ".irp n, 3,4,5,6,7,9,10,11,12,13,14,15,16,17,18,29,30\n mov x\\n, #100 + \\n\n .endr\n"
        ".irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        "movi v\\n\\().16b, #\\n + 1\n .endr\n"
        "cmp x3, x4\n"
        "svc #0\n"
        "ldr x8, [sp, #16]\n"
        ".irp n, 0,2,3,4,5,6,7,9,10,11,12,13,14,15,16,17,18,29,30\n str x\\n, [x8], #8\n .endr\n"
        "mrs x0, nzcv\n str x0, [x8], #8\n"
        ".irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        "st1 {v\\n\\().d}[1], [x8], #8\n .endr\n"
        "ldp x29, x30, [sp], #32\n ret\n .cfi_endproc");

/* The first read of a descriptor takes the longest way through the shim. */
static void every_register_survives(void)
{
    uint64_t kept[64] = {0};
    read_keeping_state(open_data(O_RDONLY), buffer, sizeof buffer, kept);
    expect("read", 0, kept[0]);
    MUST(kept[6] == 107 && kept[18] == 130 && kept[19] == 1U << 31);
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        show(kept[i]);
}

static long raw_call(long number, long first, long second, long third)
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = first;
    register long x1 __asm__("x1") = second, x2 __asm__("x2") = third;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
    return x0;
}

static void closed_and_reopened_without_libc(void)
{
    int fd = open(self_path, O_RDONLY);
    MUST(read(fd, buffer, 5) == 5 && raw_call(SYS_close, fd, 0, 0) == 0);
    MUST(raw_call(SYS_openat, AT_FDCWD, (long)data_path, O_RDONLY) == fd);
    read_expecting(fd, 0, 10);
    MUST(raw_call(SYS_close, fd, 0, 0) == 0);
    MUST(raw_call(SYS_openat, AT_FDCWD, (long)self_path, O_RDONLY) == fd);
    MUST(read(fd, buffer, 5) == 5);
}

CASES(CASE(every_shape_of_site), CASE(bytes_that_only_look_like_one), CASE(every_register_survives),
      CASE(closed_and_reopened_without_libc))
