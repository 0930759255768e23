#include "tracer/ptrace/loads/scratch.h"

#include "common/raw_memory.h"
#include "tracer/ptrace/loads/guarded.h"
#include "tracer/ptrace/process/inject.h"
#include "tracer/ptrace/process/tracee.h"

struct block {
    uintptr_t start;
    size_t size; /* without the page after it */
    const struct task *user;
};

/* Maps `size` bytes to write to, and one more page with the given protection. */
static uintptr_t map_block(struct task *task, size_t size, int last_protection)
{
    long start = inject_call(task, SYS_mmap, 0, size + page_size(), last_protection,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (raw_failed(start))
        return 0;
    if (inject_call(task, SYS_mprotect, start, size, PROT_READ | PROT_WRITE) == 0)
        return start;
    inject_call(task, SYS_munmap, start, size + page_size());
    return 0;
}

struct scratch *scratch_new(struct task *task)
{
    uintptr_t start = map_block(task, page_size(), PROT_READ | PROT_EXEC);
    if (!start)
        return NULL;
    struct scratch *scratch = g_new0(struct scratch, 1);
    scratch->data = start;
    scratch->code = start + page_size();
    scratch->blocks = g_array_new(FALSE, FALSE, sizeof(struct block));
    return scratch;
}

struct scratch *scratch_copy(const struct scratch *parent)
{
    struct scratch *scratch = g_new0(struct scratch, 1);
    scratch->data = parent->data;
    scratch->code = parent->code;
    scratch->blocks = g_array_copy(parent->blocks);
    for (guint i = 0; i < scratch->blocks->len; i++)
        g_array_index(scratch->blocks, struct block, i).user = NULL;
    return scratch;
}

void scratch_free(struct scratch *scratch)
{
    g_array_unref(scratch->blocks);
    g_free(scratch);
}

void scratch_unmap(struct task *task)
{
    const struct scratch *scratch = task->space->guarded->scratch;
    inject_call(task, SYS_munmap, scratch->data, 2 * page_size());
    for (guint i = 0; i < scratch->blocks->len; i++) {
        const struct block *block = &g_array_index(scratch->blocks, struct block, i);
        inject_call(task, SYS_munmap, block->start, block->size + page_size());
    }
}

bool scratch_set_code(struct task *task, const uint8_t code[REMOTE_CODE_SIZE])
{
    struct scratch *scratch = task->space->guarded->scratch;
    uint64_t words[G_N_ELEMENTS(scratch->code_words)];
    memcpy(words, code, sizeof words);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (words[i] != scratch->code_words[i] &&
            ptrace(PTRACE_POKETEXT, task->tid, scratch->code + i * sizeof *words, words[i]) != 0)
            return false;
        scratch->code_words[i] = words[i];
    }
    return true;
}

uintptr_t scratch_take(struct task *task, size_t size)
{
    GArray *blocks = task->space->guarded->scratch->blocks;
    size = page_up(size);
    for (guint i = 0; i < blocks->len; i++) {
        struct block *block = &g_array_index(blocks, struct block, i);
        if (!block->user && block->size >= size) {
            block->user = task;
            return block->start + block->size - size;
        }
    }
    /* Sizes double, so that ever larger requests do not leave ever more blocks behind. */
    size_t room = (size_t)1 << g_bit_storage(size - 1);
    struct block block = {map_block(task, room, PROT_NONE), room, task};
    if (!block.start)
        return 0;
    g_array_append_val(blocks, block);
    return block.start + room - size;
}

void scratch_give_back(struct task *task)
{
    GArray *blocks = task->space->guarded->scratch->blocks;
    for (guint i = 0; i < blocks->len; i++) {
        struct block *block = &g_array_index(blocks, struct block, i);
        if (block->user == task)
            block->user = NULL;
    }
}
