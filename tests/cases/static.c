/* Linked statically, so no preloaded library ever runs. */
/* Build with: -static */
/* Run with: auto ptrace */
#include "case.h"

static void calls(void)
{
    int fd = open_data(O_RDONLY);
    char buffer[64];
    lseek(fd, 900, SEEK_SET);
    expect("read", 900, read(fd, buffer, 64));
    expect("read", 5, pread(fd, buffer, 6, 5));
}

static void mapped(void)
{
    char *map = map_data(PROT_READ, MAP_PRIVATE);
    show(load8(map + 16) + load8(map + 70000));
    expect("load", 16, 8);
    expect("load", 70000, 8);
    expect_loads(2);
}

CASES(CASE(calls), CASE(mapped))
