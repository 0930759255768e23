#include "tracer/ptrace/stops.h"

enum yama_scope {
    YAMA_OFF,
    YAMA_DESCENDANTS,
    YAMA_ADMINISTRATOR,
    YAMA_NOBODY,
};

static long yama_scope(void)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &text, NULL, NULL);
    return text ? strtol(text, NULL, 10) : YAMA_OFF;
}

static const char *remedy(const struct engine_settings *settings, pid_t target)
{
    long scope = yama_scope();
    bool is_root = geteuid() == 0;
    if (scope == YAMA_NOBODY)
        return "kernel.yama.ptrace_scope is 3, which holds until the machine restarts";
    if (!is_root && proc_status_number(target, "Uid") != (long)geteuid())
        return "it belongs to another user; run readscope as root, or with CAP_SYS_PTRACE";
    if (!is_root && scope >= (settings->attaches ? YAMA_DESCENDANTS : YAMA_ADMINISTRATOR))
        return "allow it with `sudo sysctl kernel.yama.ptrace_scope=0`, or run readscope as root";
    return "in a container, allow it with `--cap-add=SYS_PTRACE` or a seccomp profile that permits "
           "ptrace; elsewhere run as root, and check kernel.yama.ptrace_scope and SELinux's "
           "deny_ptrace";
}

char *refusal_explain(const struct engine_settings *settings, pid_t target, int cause)
{
    g_autofree char *what =
        settings->attaches ? g_strdup_printf("process %d", target) : g_strdup("the command");
    const char *other_way =
        settings->attaches ? "" : ". A dynamically linked program can use --engine preload instead";
    if (cause == ESRCH)
        return g_strdup_printf("%s: no such process", what);
    if (!proc_status_number(target, "VmSize"))
        return g_strdup_printf("cannot trace %s: it has exited, or is a kernel thread", what);
    long tracer = proc_status_number(target, "TracerPid");
    if (tracer)
        return g_strdup_printf("cannot trace %s: process %ld already traces it with ptrace, and "
                               "the kernel allows one tracer%s",
                               what, tracer, other_way);
    if (cause != EPERM && cause != EACCES && cause != ENOSYS)
        return g_strdup_printf("cannot trace %s: ptrace: %s", what, g_strerror(cause));
    return g_strdup_printf("cannot trace %s: ptrace is not permitted; %s%s", what,
                           remedy(settings, target), other_way);
}
