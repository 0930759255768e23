#include "tracer/ptrace/tracer.h"

#include <errno.h>
#include <unistd.h>

_Noreturn void tracer_main(const struct engine_settings *settings, pid_t target, int channel)
{
    int cause = settings && target ? ENOSYS : EINVAL;
    _exit(write(channel, &cause, sizeof cause) < 0);
}
