#include "preload/processes/exit.h"

#include "preload/files/accounting.h"
#include "preload/files/queue_calls.h"
#include "preload/session.h"
#include "preload/signals/gate.h"

long exit_call(struct call *call)
{
    struct thread *thread = call->thread;
    long number = call->program.number, status = call->program.arguments[0];
    /* No handler may find the state gone. */
    gate_block_all(thread, call->frame);
    if (thread->is_guest) {
        if (thread->gate == &thread->own_gate) /* a vfork child's is its parent's to remove */
            thread_remove_guest(thread);
    } else if (number == SYS_exit_group) {
        queue_flush(call);
        accounting_check(thread);
        session_note_end(thread, TRACE_END_EXIT, status & 0xff);
    } else {
        thread_retire(thread);
    }
    return raw_syscall(number, status);
}
