/* Takes the place of the guard engine, of memory from the kernel, and of the trace's file. */
#include "arch/page.h"
#include "arch/runtime.h"
#include "common/raw_memory.h"
#include "tracer/loads/guards/engine.h"
#include "tracer/runtime/runtime.h"

/* The guard engine */

static struct guard_space no_guards;
struct guard_space *guards = &no_guards;
uint64_t guards_generation;
bool guards_may_page; /* a closed page faults, and the tracer steps that instruction */

bool guards_span_at(uintptr_t address, struct guard_span *span)
{
    struct runtime_thread *self = runtime_self();
    struct guard known;
    if (guard_table_next(&self->spans, address, &known) && known.start <= address) {
        *span = (struct guard_span){known.start,  known.end,  known.displacement,
                                    known.offset, known.file, .protection = known.protection};
        return known.flags;
    }
    const struct runtime_answer *answer = runtime_ask(ASKS_SPAN, address);
    *span = self->is_orphan ? (struct guard_span){.end = UINTPTR_MAX} : answer->span;
    if (!span->fleeting)
        guard_table_put(&self->spans,
                        (struct guard){span->start, span->end, span->displacement, span->offset,
                                       NULL, span->file, span->protection, answer->is_found});
    return answer->is_found;
}

bool guards_find(uintptr_t address, struct guard_span *span)
{
    return guards_span_at(address, span) && span->displacement;
}

uintptr_t guards_real_address(uintptr_t address, size_t *size)
{
    struct guard_span span;
    guards_span_at(address, &span);
    *size = MIN(*size, span.end - address);
    return address + span.displacement;
}

void guards_stored(UNUSED uintptr_t address, UNUSED size_t size)
{
}

void costly_charge(uint32_t file, uint64_t cost_ns, UNUSED const struct trace_file_header *header,
                   UNUSED uint64_t now_ns)
{
    runtime_self()->exchange->costly_file = file;
    runtime_self()->exchange->cost_ns += cost_ns;
}

uintptr_t code_map_size_at(uintptr_t address, bool *is_generated)
{
    struct guard_table *table = &runtime_self()->code;
    struct guard range;
    if (!guard_table_next(table, address, &range) || range.start > address) {
        range = runtime_ask(ASKS_CODE, address)->code;
        guard_table_put(table, range);
    }
    *is_generated = range.flags;
    return range.end ? range.end - address : 0;
}

bool runtime_code_is(uintptr_t address, const void *bytes, size_t size)
{
    bool is_generated;
    uint64_t code;
    if (code_map_size_at(address, &is_generated) < size)
        return false;
    if (!is_generated)
        return memcmp((const void *)address, bytes, size) == 0;
    return runtime_copy(&code, (const void *)address, size) && memcmp(&code, bytes, size) == 0;
}

/* Its host */

static bool copy_real(void *ours, uintptr_t theirs, size_t size, bool inwards)
{
    return inwards ? runtime_copy(ours, (void *)theirs, size)
                   : runtime_copy((void *)theirs, ours, size);
}

bool guards_copy_part(void *ours, uintptr_t theirs, size_t *size, bool inwards)
{
    uintptr_t real = guards_real_address(theirs, size);
    return *size && copy_real(ours, real, *size, inwards);
}

static struct guard_thread *guard_thread(void)
{
    return &runtime_self()->guard;
}

static void mind_faults(void)
{
    runtime_mind_faults(true);
}

const struct guard_host *guard_host = &(const struct guard_host){
    .copy = copy_real,
    .thread = guard_thread,
    .stream = runtime_stream,
    .time_ns = runtime_time_ns,
    .stack_of_load = runtime_stack_id,
    .mind_faults = mind_faults,
};

/* Memory comes from the thread's arena, which the tracer takes away whole. */

struct free_block {
    struct free_block *next;
    size_t size;
};

void *raw_allocate(size_t size)
{
    struct runtime_thread *self = runtime_self();
    for (struct free_block **link = &self->free_blocks, *block; (block = *link);
         link = &block->next)
        if (block->size == size) {
            *link = block->next;
            return memset(block, 0, size);
        }
    /* The first page after the stack stays as it is: see runtime_aim. */
    size_t start = RUNTIME_STACK_SIZE + page_size() + self->arena_used;
    if (page_up(size) > RUNTIME_ARENA_SIZE - start) {
        self->walk_is_partial = true;
        return NULL;
    }
    self->arena_used += page_up(size);
    return (char *)self + start;
}

void raw_free(void *address, size_t size)
{
    struct runtime_thread *self = runtime_self();
    *(struct free_block *)address = (struct free_block){self->free_blocks, size};
    self->free_blocks = address;
}

/* The trace's file */

unsigned barred_uses;

struct trace_segment_header *trace_segment_acquire(UNUSED struct trace_writer *writer, size_t size)
{
    uint32_t given = runtime_ask(ASKS_SEGMENT, size)->number;
    return given ? &runtime_self()->exchange->segment : NULL;
}

void trace_segment_release(UNUSED struct trace_segment_header *segment)
{
}

/* The tracer defines every file and stack. */
uint32_t trace_writer_new_id(UNUSED struct trace_writer *writer)
{
    return 0;
}
