#include "preload/shim.h"

#include "common/settings.h"

static const int NS_BETWEEN_LOOKS = 20 * 1000 * 1000;

static const char *stop_reason;

/* strace and our own tracer pass every signal on. */
static void look_for_debugger(UNUSED void *unused)
{
    char text[512] = {0}, path[32];
    uint64_t tracer = 0;
    raw_read_file("/proc/self/status", text, sizeof text - 1);
    const char *digits = text_past(text, "\nTracerPid:\t");
    if (!digits || !text_parse_number(digits, &tracer) || !tracer)
        return;
    text_format(path, sizeof path, "/proc/%lu/comm", tracer);
    raw_read_file(path, text, sizeof text - 1);
    if (!text_after(text, "strace") && !text_after(text, "readscope"))
        stop_reason = UNGUARDED_UNDER("a debugger such as gdb");
}

bool supervisor_check(void)
{
    static uint64_t next_look_ns;
    uint64_t now_ns = thread_time_ns(thread_current());
    if (session_is_emulated()) {
        stop_reason =
            session.under_valgrind ? UNGUARDED_UNDER("valgrind") : UNGUARDED_UNDER("an emulator");
    } else if (!stop_reason && now_ns >= __atomic_load_n(&next_look_ns, __ATOMIC_RELAXED)) {
        host_with_unseen_descriptors(look_for_debugger, NULL);
        __atomic_store_n(&next_look_ns, now_ns + NS_BETWEEN_LOOKS, __ATOMIC_RELAXED);
    }
    if (stop_reason)
        guards_stop(stop_reason);
    return !stop_reason;
}

void supervisor_before_guarding(struct thread *thread)
{
    if (supervisor_check() && !host_hook_every_call(thread))
        guards_stop("loads are missing: some of libc's system calls could not be hooked");
}
