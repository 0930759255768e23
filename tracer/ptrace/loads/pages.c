#include "tracer/ptrace/loads/pages.h"

#include "common/raw_memory.h"
#include "tracer/ptrace/loads/guarded.h"
#include "tracer/ptrace/process/inject.h"

enum {
    /* Each island of open pages costs two of the process's mappings, of which it has 65,530. */
    MOST_OPENED = 12288
};

struct pages {
    GHashTable *touched; /* the phase of each page's last touch, by its address */
    unsigned islands;    /* at most; since all were last closed */
    uintptr_t last_opened;
};

struct pages *pages_new(void)
{
    struct pages *pages = g_new0(struct pages, 1);
    pages->touched = g_hash_table_new(NULL, NULL);
    return pages;
}

void pages_free(struct pages *pages)
{
    g_hash_table_unref(pages->touched);
    g_free(pages);
}

static bool is_by_page(const struct task *task)
{
    return task->space->settings->load_mode == TRACE_LOADS_PAGE;
}

bool pages_touch(struct task *task, uintptr_t page)
{
    GHashTable *touched = task->space->guarded->pages->touched;
    void *phase = GUINT_TO_POINTER(task->process->phase + 1);
    if (g_hash_table_lookup(touched, (void *)page) == phase)
        return false;
    g_hash_table_insert(touched, (void *)page, phase);
    return true;
}

bool pages_open(struct task *task, const struct guard *guard, uintptr_t address)
{
    struct pages *pages = task->space->guarded->pages;
    const struct mapped_file *file = guard->source;
    if (!is_by_page(task) || !file->mirrors || !guard->protection)
        return false;
    uintptr_t page = page_down(address);
    if (page != pages->last_opened + page_size() && ++pages->islands > MOST_OPENED) {
        pages_close(task, 0, UINTPTR_MAX);
        pages->islands = 0;
    }
    pages->last_opened = page;
    int protection = guard->flags & GUARD_SHARED ? guard->protection : PROT_READ;
    return inject_call(task, SYS_mprotect, page, page_size(), protection) == 0;
}

void pages_note_store(struct task *task, uintptr_t start, uintptr_t end)
{
    FOR_EACH_GUARD(piece, task, start, end)
    {
        struct mapped_file *file = piece.source;
        if (file->mirrors && !(piece.flags & GUARD_SHARED) && piece.protection & PROT_WRITE) {
            file->mirrors = false;
            pages_close(task, 0, UINTPTR_MAX);
        }
    }
}

void pages_close(struct task *task, uintptr_t start, uintptr_t end)
{
    if (is_by_page(task))
        FOR_EACH_GUARD(piece, task, start, end)
    inject_call(task, SYS_mprotect, piece.start, guard_size(&piece), PROT_NONE);
}

static gboolean is_within(void *page, G_GNUC_UNUSED void *phase, void *guard)
{
    const struct guard *range = guard;
    return (uintptr_t)page - range->start < guard_size(range);
}

void pages_forget(struct task *task, uintptr_t start, uintptr_t end)
{
    GHashTable *touched = task->space->guarded->pages->touched;
    if ((end - start) / page_size() > g_hash_table_size(touched)) {
        g_hash_table_foreach_remove(touched, is_within,
                                    &(struct guard){.start = start, .end = end});
        return;
    }
    for (uintptr_t page = start; page < end; page += page_size())
        g_hash_table_remove(touched, (void *)page);
}
