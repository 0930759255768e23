/* Reads, maps and starts a child, as a program under a debugger may. Arguments: FILE [wait]. */
#include "tests/cases/case.h"

#include <spawn.h>

#ifndef __x86_64__
#define cramped_call syscall /* every call has room for a jump */
#else
/* A branch on either side leaves no room for a jump, so this hook would be a breakpoint. */
long cramped_call(long number);
__asm__(".pushsection .text\n"
        "cramped_call: .cfi_startproc\n"
        "    mov %rdi, %rax\n"
        "    jmp 1f\n"
        "1:  syscall\n"
        "2:  test %rax, %rax\n"
        "    js 2b\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".popsection");
#endif

int main(int argc, char **argv)
{
    static char buffer[16 * PAGE];
    self_path = argv[0];
    data_path = argv[1];
    int fd = open_data(O_RDONLY);
    if (argc > 2)
        MUST(write(1, "ready\n", 6) == 6 && read(0, buffer, 1) >= 0);
    char *missing = strdup("missing");
    MUST(access(missing, F_OK) != 0);
    free(missing);
    pid_t child;
    MUST(posix_spawn(&child, "/bin/true", NULL, NULL, argv, environ) == 0);
    wait_for(child);
    for (int i = 0; i < 2000; i++) /* enough that the trace must grow */
        MUST(pread(fd, buffer, 10, i) == 10);
    MUST(read(fd, buffer, sizeof buffer) == sizeof buffer);
    const char *map = map_data(PROT_READ, MAP_PRIVATE);
    for (size_t i = 0; i < 100; i++)
        MUST(load8(map + i * 500) == load8(buffer + i * 500));
    MUST(argc > 2 || cramped_call(SYS_getpid) == getpid());
    puts("finished");
    return 0;
}
