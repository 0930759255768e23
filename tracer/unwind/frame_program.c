#include "tracer/unwind/frame_program.h"

#include "common/elf/functions.h"

enum {
    LEB_MORE = 0x80,
    LEB_BITS = 7,
    LEB_SIGN = 0x40,
};

uint64_t cursor_read_fixed(struct byte_cursor *cursor, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size && cursor->at < cursor->end; i++)
        value |= (uint64_t)*cursor->at++ << 8 * i;
    return value;
}

static uint64_t read_leb(struct byte_cursor *cursor, bool is_signed)
{
    uint64_t value = 0, byte = LEB_MORE;
    unsigned shift = 0;
    for (; byte & LEB_MORE && shift < 64; shift += LEB_BITS) {
        byte = cursor_read_fixed(cursor, 1);
        value |= (byte & ~LEB_MORE) << shift;
    }
    return is_signed && byte & LEB_SIGN && shift < 64 ? value | UINT64_MAX << shift : value;
}

uint64_t cursor_read_uleb(struct byte_cursor *cursor)
{
    return read_leb(cursor, false);
}

int64_t cursor_read_sleb(struct byte_cursor *cursor)
{
    return read_leb(cursor, true);
}

void cursor_skip(struct byte_cursor *cursor, uint64_t size)
{
    cursor->at = size < (uint64_t)(cursor->end - cursor->at) ? cursor->at + size : cursor->end;
}

/* The content of the record at `place`, after its size; empty unless it lies within `tables`. */
static struct byte_cursor record_at(uintptr_t place, struct address_range tables)
{
    if (!range_holds(tables, place))
        place = tables.end;
    struct byte_cursor record = {(const uint8_t *)place, (const uint8_t *)tables.end};
    uint64_t size = cursor_read_fixed(&record, sizeof(uint32_t));
    record.end = size <= (uint64_t)(record.end - record.at) ? record.at + size : record.at;
    return record;
}

/* Reads the part that many functions share. Every compiler starts its augmentation with z. */
static bool read_common_part(struct byte_cursor record, struct frame_program *program)
{
    cursor_skip(&record, sizeof(uint32_t) + 1); /* the id and the version */
    if (cursor_read_fixed(&record, 1) != 'z')
        return false;
    program->is_signal_frame = false;
    for (uint8_t letter; (letter = cursor_read_fixed(&record, 1));)
        program->is_signal_frame |= letter == 'S';
    program->code_alignment = cursor_read_uleb(&record);
    program->data_alignment = cursor_read_sleb(&record);
    cursor_read_uleb(&record); /* the return address's column */
    cursor_skip(&record, cursor_read_uleb(&record));
    program->common = record;
    return true;
}

bool frame_program_find(const struct code_module *module, uintptr_t instruction,
                        struct frame_program *program)
{
    struct elf_function function;
    if (!module->frame_data.end || !elf_function_before(&module->image, instruction, &function) ||
        !range_holds(function.code, instruction))
        return false;
    struct address_range tables = {module->frame_data.start + module->shift,
                                   module->frame_data.end + module->shift};
    struct byte_cursor own = record_at(function.description, tables);
    uintptr_t common_part = (uintptr_t)own.at;
    common_part -= cursor_read_fixed(&own, sizeof(uint32_t));
    cursor_skip(&own, 2 * sizeof(uint32_t)); /* the function's bounds */
    cursor_skip(&own, cursor_read_uleb(&own));
    program->start = function.code.start;
    program->own = own;
    return read_common_part(record_at(common_part, tables), program);
}
