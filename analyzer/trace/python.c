/* CPython's frames: from a code object's table of lines and an instruction, to a line. */
#include "analyzer/trace/store.h"

struct table {
    const uint8_t *at, *end;
};

static unsigned next_byte(struct table *table)
{
    return table->at < table->end ? *table->at++ : 0;
}

/* Pairs of steps, in bytes and in lines. In 3.9 a pair starts a range, and in 3.10 it is one. */
static int64_t line_in_pairs(struct table table, bool pair_is_range, uint32_t instruction)
{
    int64_t line = 0;
    for (uint64_t end = 0; table.at < table.end;) {
        end += next_byte(&table);
        int step = (int)(next_byte(&table) ^ 0x80) - 0x80;
        if (end > instruction && !pair_is_range)
            break;
        line += pair_is_range && step == INT8_MIN ? 0 : step;
        if (end > instruction)
            break;
    }
    return line;
}

static int64_t next_signed(struct table *table)
{
    uint64_t value = 0;
    for (unsigned shift = 0, byte = 0x40; byte & 0x40 && shift < 32; shift += 6) {
        byte = next_byte(table);
        value |= (uint64_t)(byte & 0x3f) << shift;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* From 3.11, an entry starts at each byte with its top bit set: a form, and a length in words. */
static int64_t line_in_locations(struct table table, uint32_t instruction)
{
    enum {
        FIRST_ONE_LINE_FORM = 10,
        NO_COLUMNS_FORM = 13,
        NO_LOCATION_FORM = 15
    };
    int64_t line = 0;
    for (uint64_t end = 0; table.at < table.end && end <= instruction;) {
        unsigned first = next_byte(&table), form = first >> 3 & 15;
        if (!(first & 0x80))
            continue;
        end += 2 * ((first & 7) + 1);
        if (form >= FIRST_ONE_LINE_FORM && form != NO_LOCATION_FORM)
            line += form < NO_COLUMNS_FORM ? form - FIRST_ONE_LINE_FORM : next_signed(&table);
    }
    return line;
}

static struct python_frame frame_of(const struct trace_store *store, uint32_t image,
                                    struct trace_python_frame noted)
{
    uint32_t index = store_look_up(store, image, noted.code, DEFINES_PYTHON_CODE);
    if (index == TRACE_NONE)
        return (struct python_frame){UNKNOWN_NAME, UNKNOWN_NAME, 0, noted.position};
    const struct python_code *code = &g_array_index(store->python_codes, struct python_code, index);
    struct table table = {code->lines, code->lines + code->lines_size};
    int64_t line = code->minor_version >= 11
                       ? line_in_locations(table, noted.instruction)
                       : line_in_pairs(table, code->minor_version == 10, noted.instruction);
    return (struct python_frame){code->function, code->file, code->first_line + line,
                                 noted.position};
}

struct python_frame trace_python_frame(const struct trace *trace, const struct trace_stack *stack,
                                       uint32_t frame)
{
    return frame_of(trace->store, stack->python_image, stack->python_frames[frame]);
}

/* Until now such a stack's `depth` has held the id of its native part. */
void python_stacks_resolve(struct trace *trace)
{
    FOR_EACH(struct trace_stack, stack, trace->stacks) {
        if (!stack->python_depth)
            continue;
        uint32_t index = store_look_up(trace->store, stack->image, stack->depth, DEFINES_STACK);
        const struct trace_stack *native = trace_stack(trace, index == TRACE_NONE ? 0 : index);
        native = native->python_depth ? trace_stack(trace, TRACE_NO_STACK) : native;
        stack->python_image = stack->image;
        stack->addresses = native->addresses;
        stack->depth = native->depth;
        stack->image = native->image;
        stack->time_ns = native->time_ns;
    }
}
