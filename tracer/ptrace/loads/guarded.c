#include "tracer/ptrace/loads/guarded.h"

#include "common/raw_memory.h"
#include "tracer/ptrace/loads/pages.h"
#include "tracer/ptrace/loads/scratch.h"
#include "tracer/ptrace/loads/trap_signals.h"
#include "tracer/ptrace/process/inject.h"
#include "tracer/ptrace/process/open_files.h"
#include "tracer/ptrace/process/tracee.h"

enum {
    FEW_GUARDS = 64
};

static GHashTable *new_file_set(void)
{
    return g_hash_table_new_full(NULL, NULL, (GDestroyNotify)mapped_file_release, NULL);
}

static struct guarded *guarded_new(struct scratch *scratch)
{
    struct guarded *guarded = g_new0(struct guarded, 1);
    guarded->files = new_file_set();
    guarded->scratch = scratch;
    guarded->pages = pages_new();
    return guarded;
}

bool guarded_start(struct task *task)
{
    struct space *space = task->space;
    if (space->guarded)
        return true;
    struct scratch *scratch = scratch_new(task);
    if (!scratch)
        return false;
    space->guarded = guarded_new(scratch);
    trap_signals_learn(task);
    /* From their next stop, the others stop at every call too. */
    for (GList *link = space->tasks.head; link; link = link->next) {
        struct task *other = link->data;
        if (other != task && !other->in_call && !other->parked)
            tracee_interrupt(other);
    }
    return true;
}

/* With many guards this waits until it is worth the search. */
static void drop_unused_files(struct guarded *guarded)
{
    size_t count = guarded->table.count;
    if (count > FEW_GUARDS && g_hash_table_size(guarded->files) <= 2 * count)
        return;
    GHashTable *used = new_file_set();
    for (struct guard guard = {0}; guard_table_next(&guarded->table, guard.end, &guard);)
        if (!g_hash_table_contains(used, guard.source))
            g_hash_table_add(used, mapped_file_keep(guard.source));
    g_hash_table_unref(guarded->files);
    guarded->files = used;
}

void guarded_add_file(struct guarded *guarded, struct mapped_file *file)
{
    if (g_hash_table_contains(guarded->files, file))
        mapped_file_release(file);
    else
        g_hash_table_add(guarded->files, file);
}

struct guarded *guarded_copy(const struct guarded *parent)
{
    struct guarded *child = guarded_new(scratch_copy(parent->scratch));
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    guard_table_copy(&child->table, &parent->table);
    for (struct guard guard = {0}; guard_table_next(&parent->table, guard.end, &guard);) {
        const struct mapped_file *file = guard.source;
        if (guard.flags & GUARD_NOT_INHERITED) {
            guard_table_remove(&child->table, guard.start, guard.end);
            continue;
        }
        if (!(guard.source = g_hash_table_lookup(copies, file))) {
            guard.source = mapped_file_copy(file);
            guarded_add_file(child, guard.source);
            g_hash_table_insert(copies, (void *)file, guard.source);
        }
        guard_table_put(&child->table, guard);
    }
    return child;
}

void guarded_free(struct guarded *guarded)
{
    if (!guarded)
        return;
    guard_table_free(&guarded->table);
    g_hash_table_unref(guarded->files);
    scratch_free(guarded->scratch);
    pages_free(guarded->pages);
    g_free(guarded);
}

bool guarded_overlaps(const struct task *task, uintptr_t start, size_t size)
{
    struct guard piece;
    const struct guarded *guarded = task->space->guarded;
    return guarded && guard_table_piece(&guarded->table, start, start + size, &piece);
}

void guarded_discard(struct task *task, uintptr_t start, uintptr_t end)
{
    if (!guarded_overlaps(task, start, end - start))
        return;
    FOR_EACH_GUARD(piece, task, start, end)
    {
        inject_call(task, SYS_munmap, guard_real_start(&piece), guard_size(&piece));
        pages_forget(task, piece.start, piece.end);
    }
    guard_table_remove(&task->space->guarded->table, start, end);
    drop_unused_files(task->space->guarded);
}

/* Before Linux 6.17, one mremap cannot span mappings that madvise or mlock has split. */
static void move_back(struct task *task, uintptr_t real, uintptr_t start, size_t size)
{
    for (size_t done = 0, step = size; done < size && !task->lost;) {
        step = MIN(step, size - done);
        long moved = inject_call(task, SYS_mremap, real + done, step, step,
                                 MREMAP_MAYMOVE | MREMAP_FIXED, start + done);
        if (raw_failed(moved) && step > page_size()) {
            step = page_up(step / 2);
        } else {
            done += step;
            step = size;
        }
    }
}

void guarded_lift(struct task *task, uintptr_t start, uintptr_t end, bool admit)
{
    struct guarded *guarded = task->space->guarded;
    FOR_EACH_GUARD(piece, task, start, end)
    {
        const struct mapped_file *file = piece.source;
        if (admit)
            task_admit_gap(task, TRACE_GAP_UNGUARDED_MAPPING, file->opening->path);
        move_back(task, guard_real_start(&piece), piece.start, guard_size(&piece));
        guarded->lifts++;
    }
    guard_table_remove(&guarded->table, start, end);
    drop_unused_files(guarded);
}

void guarded_give_way(struct task *task)
{
    task->space->refuses_guards = true;
    if (task->space->guarded)
        guarded_lift(task, 0, UINTPTR_MAX, true);
}

void guarded_dismantle(struct task *task)
{
    guarded_lift(task, 0, UINTPTR_MAX, false);
    scratch_unmap(task);
}

/* Where the byte at `address` really is; `size` shrinks to what follows it there. */
static uintptr_t real_address(const struct task *task, uintptr_t address, size_t *size)
{
    struct guard guard;
    const struct guarded *guarded = task->space->guarded;
    if (!guarded || !guard_table_next(&guarded->table, address, &guard))
        return address;
    bool is_inside = guard.start <= address;
    *size = MIN(*size, (is_inside ? guard.end : guard.start) - address);
    return is_inside ? address + guard.displacement : address;
}

size_t guarded_read(const struct task *task, void *to, uintptr_t from, size_t size)
{
    size_t done = 0;
    while (done < size) {
        size_t part = size - done;
        uintptr_t real = real_address(task, from + done, &part);
        size_t count = tracee_read(task, (char *)to + done, real, part);
        done += count;
        if (count < part)
            break;
    }
    return done;
}

bool guarded_copy_in(const struct task *task, void *to, uintptr_t from, size_t size)
{
    return guarded_read(task, to, from, size) == size;
}

bool guarded_copy_out(const struct task *task, uintptr_t to, const void *from, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = size - done;
        uintptr_t real = real_address(task, to + done, &part);
        if (tracee_write(task, real, (const char *)from + done, part) < part)
            return false;
    }
    return true;
}
