/* A handler maps a file while a call that is not yet hooked waits. Usage: late_hooks FILE */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

static int fd;
static const char *volatile name;

static void map(int signal)
{
    name = mmap(NULL, signal, PROT_READ, MAP_PRIVATE, fd, 0);
}

int main(int count, char **words)
{
    fd = open(words[count - 1], O_RDONLY);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = map}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    pause();
    signal(SIGALRM, SIG_IGN);
    return symlink("target", name) != 0;
}
