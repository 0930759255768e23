/* Prints the ns that one 8-byte load takes. Arguments: sequential or random, FILE, COUNT. */
/* Build with: -static */
#include "stopwatch.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    WORDS = 2 << 20
};

int main(int argc, char **argv)
{
    int fd = argc == 4 ? open(argv[2], O_RDONLY) : -1;
    const volatile uint64_t *words =
        mmap(NULL, WORDS * sizeof *words, PROT_READ, MAP_SHARED, fd, 0);
    if (fd < 0 || words == MAP_FAILED)
        return 2;
    uint64_t count = strtoul(argv[3], NULL, 10);
    uint64_t step = strcmp(argv[1], "random") == 0 ? 6364136223846793005 : 1, place = 1;

    double start = now_ns();
    for (uint64_t i = 0; i < count; i++) {
        place = place * step + 1;
        words[place % WORDS];
    }
    printf("%.2f\n", (now_ns() - start) / (double)count);
    return 0;
}
