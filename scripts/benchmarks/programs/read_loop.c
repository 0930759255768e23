/* Prints the ns that one cached 64-byte read takes. Arguments: pread or read, FILE, COUNT. */
#include "stopwatch.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_SIZE = 64
};

int main(int argc, char **argv)
{
    int fd = argc == 4 ? open(argv[2], O_RDONLY) : -1;
    if (fd < 0)
        return 2;
    long count = strtol(argv[3], NULL, 10), size = lseek(fd, 0, SEEK_END);
    int positioned = strcmp(argv[1], "pread") == 0;
    char buffer[READ_SIZE];
    uint64_t random = 1;

    double start = now_ns();
    for (long i = 0; i < count; i++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        long got = positioned ? pread(fd, buffer, READ_SIZE, (random >> 33) % (size - READ_SIZE))
                              : read(fd, buffer, READ_SIZE);
        if (got < 0 || (got == 0 && lseek(fd, 0, SEEK_SET) != 0))
            return 1;
    }
    printf("%.1f\n", (now_ns() - start) / (double)count);
    return 0;
}
