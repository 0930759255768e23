/* Reads FILE at offsets 0, 1, 2... and keeps in the file COUNTER how many reads have returned. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int fd = open(argv[1], O_RDONLY), counter = open(argv[2], O_RDWR);
    dprintf(1, "%d\n", getpid());
    char byte;
    for (uint64_t done = 0; pread(fd, &byte, 1, done) >= 0;) {
        done++;
        if (pwrite(counter, &done, sizeof done, 0) != sizeof done)
            return 1;
    }
    return 1;
}
