/*
 * Two processes read one open file at once, seeking too if there is a second argument. Each word of
 * the file holds its own offset, so each prints where its reads really were: "PID OFFSET".
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    READS = 20000
};

int main(int argc, char **argv)
{
    static uint64_t offsets[READS];
    int fd = open(argv[1], O_RDONLY);
    pid_t child = fork();
    for (long i = 0; i < READS; i++) {
        if (argc > 2)
            lseek(fd, i % 7 * 8, SEEK_SET);
        if (read(fd, &offsets[i], sizeof *offsets) != sizeof *offsets)
            return 1;
    }
    if (child)
        wait(NULL);
    for (long i = 0; i < READS; i++)
        printf("%d %lu\n", getpid(), offsets[i]);
    return 0;
}
