#include "preload/files/file_calls.h"
#include "preload/http/http.h"
#include "preload/processes/processes.h"

long exit_call(struct call *call)
{
    struct thread *thread = call->thread;
    long number = call->program.number, status = call->program.arguments[0];
    /* No handler may find the state gone. */
    hold_block_all(thread, call->frame);
    if (thread->is_guest) {
        if (thread->hold == &thread->own_hold) /* a vfork child's is its parent's to remove */
            thread_remove_guest(thread);
    } else if (number == SYS_exit_group) {
        queue_flush(call);
        connections_flush(thread);
        accounting_check(thread);
        session_note_end(thread, TRACE_END_EXIT, status & 0xff);
    } else {
        thread_retire(thread);
    }
    return raw_syscall(number, status);
}
