/*
 * inexact_loads FILE HOW: makes a load that cannot be exact in the file's second page, and an
 * ordinary one in its first and fourth. Then it reads the second again, in the phase "later".
 */
/* Build with: -march=armv8.3-a+sve */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    EXIT_SKIP = 77
};

int main(int argc, char **argv)
{
    long page = getpagesize();
    if (argc != 3)
        return 2;
    char *map =
        mmap(NULL, 4 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE, open(argv[1], O_RDONLY), 0);
    char *at = map + page + 64;
    uint64_t value = *(volatile uint8_t *)map;
    if (strcmp(argv[2], "linked") == 0)
        __asm__ volatile("1: ldxr %0, [%1]\n ldr x9, [%1, #8]\n stxr w10, x9, [%1]\n cbnz w10, 1b"
                         : "=&r"(value)
                         : "r"(at)
                         : "x9", "x10", "memory");
    else if (strcmp(argv[2], "called") == 0)
        __asm__ volatile("1: bl 2f\n stxr w10, xzr, [%1]\n cbnz w10, 1b\n b 3f\n"
                         "2: ldxr %0, [%1]\n ret\n 3:"
                         : "=&r"(value)
                         : "r"(at)
                         : "x10", "x30", "memory");
    else if (strcmp(argv[2], "signed") == 0 && getauxval(AT_HWCAP) & HWCAP_PACA)
        __asm__ volatile("mov %0, %1\n pacdza %0\n ldraa %0, [%0]"
                         : "=r"(value)
                         : "r"(at)
                         : "memory");
    else if (strcmp(argv[2], "lanes") == 0 && prctl(PR_SVE_SET_VL, 256) == 256)
        __asm__ volatile("ptrue p0.h\n ld1b z0.b, p0/z, [%1]\n fmov %0, d0"
                         : "=r"(value)
                         : "r"(at)
                         : "z0", "p0", "memory");
    else
        return EXIT_SKIP;
    value += *(volatile uint8_t *)(map + 3 * page + 5);
    (void)!access("/dev/null/readscope/later", F_OK);
    printf("%lx\n", value + *(volatile uint64_t *)at);
    return 0;
}
