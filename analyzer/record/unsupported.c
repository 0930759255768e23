/* Takes the place of launch.c and attach.c on processors that have no engine. */
#include "analyzer/record/record.h"

#include <sys/utsname.h>

bool record_is_supported(GError **error)
{
    struct utsname system = {0};
    uname(&system);
    return READSCOPE_CAN_RECORD ||
           fail(error,
                "recording needs an " RECORDING_PROCESSORS " processor, and this one is %s; traces "
                "that were recorded elsewhere can be read here",
                system.machine);
}

#if !READSCOPE_CAN_RECORD

static struct record_result refuse(GError **error)
{
    record_is_supported(error);
    return (struct record_result){.exit_code = EXIT_RECORD_FAILED};
}

struct record_result record_program(UNUSED const struct record_options *options,
                                    UNUSED char *const *command, GError **error)
{
    return refuse(error);
}

struct record_result record_process(UNUSED const struct record_options *options, UNUSED pid_t pid,
                                    GError **error)
{
    return refuse(error);
}

#endif
