/* Prints the ns that starting a program and waiting for it takes. Arguments: COUNT, PROGRAM. */
#include "stopwatch.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int run(char **command)
{
    pid_t child;
    int status;
    return posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv)
{
    if (argc < 3 || !run(argv + 2))
        return 2;
    long count = strtol(argv[1], NULL, 10);
    double start = now_ns();
    for (long i = 0; i < count; i++)
        if (!run(argv + 2))
            return 1;
    printf("%.1f\n", (now_ns() - start) / (double)count);
    return 0;
}
