/* Prints each real-time signal, SIGINT and SIGHUP that it gets, until SIGTERM ends it with 7. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGINT);
    sigaddset(&wanted, SIGHUP);
    sigaddset(&wanted, SIGTERM);
    for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++)
        sigaddset(&wanted, signal);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    dprintf(1, "%d\n", getpid());
    for (int signal; sigwait(&wanted, &signal) == 0 && signal != SIGTERM;)
        dprintf(1, "%d\n", signal);
    return 7;
}
