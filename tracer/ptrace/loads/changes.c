/* Carries out the calls that unmap or reprotect guarded memory, or advise on it. */
#include "common/raw_memory.h"
#include "tracer/ptrace/loads/guarded.h"
#include "tracer/ptrace/loads/mappings.h"
#include "tracer/ptrace/loads/pages.h"
#include "tracer/ptrace/process/inject.h"
#include "tracer/ptrace/process/tracee.h"

static void note_success(struct task *task, struct guard piece)
{
    const struct call *call = &task->call;
    long value = call->arguments[2];
    if (call->number == SYS_mprotect || call->number == SYS_pkey_mprotect) {
        value &= PROT_READ | PROT_WRITE;
        piece.protection = value ? value | PROT_READ : PROT_NONE;
        pages_close(task, piece.start, piece.end);
    } else if (call->number == SYS_madvise && (value == MADV_DONTFORK || value == MADV_DOFORK)) {
        inject_call(task, SYS_madvise, piece.start, guard_size(&piece), value);
        piece.flags &= ~GUARD_NOT_INHERITED;
        piece.flags |= value == MADV_DONTFORK ? GUARD_NOT_INHERITED : 0;
    }
    guard_table_put(&task->space->guarded->table, piece);
}

static long call_on_part(struct task *task, uintptr_t start, uintptr_t end, intptr_t displacement)
{
    long arguments[6];
    memcpy(arguments, task->call.arguments, sizeof arguments);
    if (task->call.number == SYS_mincore)
        arguments[2] += (start - arguments[0]) / page_size();
    arguments[0] = start + displacement;
    arguments[1] = end - start;
    return start < end ? inject_call6(task, task->call.number, arguments) : 0;
}

/* Makes the call on each part of its range in turn, where that part's bytes really are. */
static void call_in_parts(struct task *task, uintptr_t start, uintptr_t end)
{
    inject_skip_call(task);
    long result = 0;
    FOR_EACH_GUARD(piece, task, start, end)
    {
        if ((result = call_on_part(task, start, piece.start, 0)) ||
            (result = call_on_part(task, piece.start, piece.end, piece.displacement)))
            break;
        note_success(task, piece);
        start = piece.end;
    }
    tracee_set_result(task, result ? result : call_on_part(task, start, end, 0));
}

void mappings_enter(struct task *task)
{
    const struct call *call = &task->call;
    /* Only these take an address within a page; the kernel refuses that for the others. */
    bool rounds =
        call->number == SYS_mlock || call->number == SYS_mlock2 || call->number == SYS_munlock;
    uintptr_t start = page_down(call->arguments[0]);
    uintptr_t end = page_up(call->arguments[0] + call->arguments[1]);
    if ((start != (uintptr_t)call->arguments[0] && !rounds) || call->number == SYS_brk ||
        call->number == SYS_shmat)
        return;
    if (call->number == SYS_mremap) {
        mappings_remap(task);
        return;
    }
    if (end <= start || !guarded_overlaps(task, start, end - start))
        return;

    bool protects = call->number == SYS_mprotect || call->number == SYS_pkey_mprotect;
    if (call->number == SYS_munmap) {
        if (inject_finish_call(task) == 0)
            guarded_discard(task, start, end);
    } else if (protects && call->arguments[2] & PROT_EXEC) {
        guarded_lift(task, start, end, false); /* code is left alone */
    } else if (call->number == SYS_remap_file_pages) {
        guarded_lift(task, start, end, true);
    } else {
        call_in_parts(task, start, end);
    }
}
