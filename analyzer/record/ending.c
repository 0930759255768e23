#include "analyzer/record/record.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

int record_end_alike(struct record_result result)
{
    if (result.signal) {
        /* A core of `record` would take the place of the command's. */
        prctl(PR_SET_DUMPABLE, 0);
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, result.signal);
        signal(result.signal, SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
        kill(getpid(), result.signal);
    }
    return result.exit_code;
}
