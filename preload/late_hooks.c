/* Hooks the calls in libc that most processes never need hooked. */
#include "preload/shim.h"

bool host_has_calls_to_hook;

static bool has_failed;

static void install(UNUSED void *nothing)
{
    has_failed = !hooks_install_rest();
}

bool host_hook_every_call(struct thread *thread)
{
    if (!host_has_calls_to_hook)
        return !has_failed;
    host_has_calls_to_hook = false;
    host_on_work_stack(install, NULL);
    thread->waits++; /* as it may have, unseen */
    if (has_failed)
        session_note_gap(thread, TRACE_GAP_UNHOOKED_SITE, "libc");
    return !has_failed;
}
