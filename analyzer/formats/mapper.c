#include "analyzer/formats/mapper.h"

enum {
    LEAST_READ_AHEAD = 4 << 10,
    MOST_READ_AHEAD = 1 << 20,
    /* Structures may point to the same bytes, so the work on a file is bounded apart from them. */
    BASE_WORK = 16 << 20,
    WORK_PER_FILE_BYTE = 16,
};

static const struct bytes NO_BYTES = {.overrun = true};

struct mapper mapper_start(const struct regular_file *file)
{
    return (struct mapper){
        .file = file,
        .layout = layout_new(),
        .work_left = capped_sum(BASE_WORK, capped_product(file->size, WORK_PER_FILE_BYTE)),
        .window = g_byte_array_new()};
}

bool mapper_fault(struct mapper *mapper, const char *format, ...)
{
    if (mapper->fault) {
        mapper->more_faults += !mapper->has_stopped;
        return false;
    }
    va_list values;
    va_start(values, format);
    mapper->fault = g_strdup_vprintf(format, values);
    va_end(values);
    return false;
}

#define stop(mapper, ...) (mapper_fault(mapper, __VA_ARGS__), (mapper)->has_stopped = true, false)

static char *describe(const struct layout *layout, const struct layout_block *block)
{
    return g_strdup_printf("the %s%s%s at offset %" PRIu64, layout_name(layout, block->structure),
                           block->object ? " of " : "", layout_name(layout, block->object),
                           block->offset);
}

/* Writers do store equal tiles and values once. */
static void report_overlap(const struct layout_block *kept, const struct layout_block *dropped,
                           void *context)
{
    struct mapper *mapper = context;
    if (kept->offset == dropped->offset && kept->length == dropped->length)
        return;
    g_autofree char *first = describe(mapper->layout, kept);
    g_autofree char *second = describe(mapper->layout, dropped);
    mapper_fault(mapper, "%s overlaps %s", second, first);
}

struct layout *mapper_finish(struct mapper *mapper, char **warning)
{
    layout_seal(mapper->layout, report_overlap, mapper);
    if (mapper->fault) {
        mapper->layout->is_partial = true;
        layout_set_background(mapper->layout, LAYOUT_UNATTRIBUTED, "unattributed");
    }
    if (mapper->file->most_reads && mapper->reads >= mapper->file->most_reads) {
        g_clear_pointer(&mapper->layout, layout_free);
        *warning = g_strconcat(mapper->file->path,
                               ": is not mapped, which would take far more reads than the program "
                               "made of it; --by object maps it",
                               NULL);
    } else if (mapper->more_faults)
        *warning =
            g_strdup_printf("%s: %s; and %s more fault%s", mapper->file->path, mapper->fault,
                            human_count(mapper->more_faults).text, plural(mapper->more_faults));
    else if (mapper->fault || mapper->remark)
        *warning = g_strconcat(mapper->file->path, ": ", mapper->fault ?: mapper->remark, NULL);
    free_all(mapper->fault, mapper->remark, mapper->window);
    return mapper->layout;
}

struct layout *mapper_run(const struct regular_file *file, void (*parse)(struct mapper *),
                          char **warning)
{
    struct mapper mapper = mapper_start(file);
    parse(&mapper);
    return mapper_finish(&mapper, warning);
}

static bool is_inside(const struct mapper *mapper, uint64_t offset, uint64_t length)
{
    return offset <= mapper->file->size && length <= mapper->file->size - offset;
}

static bool report_cut(struct mapper *mapper, const char *what)
{
    return mapper_fault(mapper, "is cut or damaged: %s runs past the end of the file, at %" PRIu64,
                        what, mapper->file->size);
}

static bool check_extent(struct mapper *mapper, uint64_t offset, uint64_t length,
                         const char *structure)
{
    if (mapper->has_stopped)
        return false;
    if (is_inside(mapper, offset, length) && length <= LARGEST_HEADER)
        return true;
    g_autofree char *what = g_strdup_printf("the %s at offset %" PRIu64, structure, offset);
    return is_inside(mapper, offset, length)
               ? mapper_fault(mapper, "%s is larger than the limit of %d MiB", what,
                              LARGEST_HEADER >> 20)
               : report_cut(mapper, what);
}

static bool may_read(struct mapper *mapper, uint64_t offset, uint64_t length, const char *structure)
{
    if (!check_extent(mapper, offset, length, structure))
        return false;
    if (length > mapper->work_left)
        return stop(mapper, "is damaged: its structures lead to the same bytes over and over");
    mapper->work_left -= length;
    return true;
}

/* In a rehearsal, what a URL has yet to send is skipped, so that more can be asked for with it. */
static bool read_into(struct mapper *mapper, void *buffer, uint64_t offset, uint64_t length)
{
    mapper->has_stopped |= ++mapper->reads == mapper->file->most_reads;
    return regular_file_read(mapper->file, buffer, length, offset) == length ||
           (errno != EAGAIN &&
            stop(mapper, "cannot be read at offset %" PRIu64 ": %s", offset, g_strerror(errno)));
}

/* It reads further ahead for as long as the parser goes straight on. A URL has its own least. */
static bool move_window(struct mapper *mapper, uint64_t offset, uint64_t length)
{
    bool goes_on = offset - mapper->window_offset <= mapper->window->len + LEAST_READ_AHEAD;
    uint64_t least = mapper->file->source ? length : MAX(length, LEAST_READ_AHEAD);
    mapper->read_ahead = MAX(least, goes_on ? MIN(2 * mapper->read_ahead, MOST_READ_AHEAD) : 0);
    uint64_t end = mapper->read_ahead_end ?: UINT64_MAX;
    length = MIN(mapper->read_ahead, MAX(least, end - MIN(offset, end)));
    length = MIN(length, mapper->file->size - offset);
    mapper->window_offset = offset;
    if (read_into(mapper, g_byte_array_set_size(mapper->window, length)->data, offset, length))
        return true;
    g_byte_array_set_size(mapper->window, 0);
    return false;
}

struct bytes mapper_peek(struct mapper *mapper, uint64_t offset, uint64_t length,
                         const char *structure)
{
    if (!may_read(mapper, offset, length, structure))
        return NO_BYTES;
    if (length == 0)
        return (struct bytes){.at = (const uint8_t *)""};
    bool is_held = offset >= mapper->window_offset &&
                   offset + length <= mapper->window_offset + mapper->window->len;
    if (!is_held && !move_window(mapper, offset, length))
        return NO_BYTES;
    return (struct bytes){mapper->window->data + (offset - mapper->window_offset), length, false};
}

struct bytes mapper_peek_up_to(struct mapper *mapper, uint64_t offset, uint64_t length)
{
    offset = MIN(offset, mapper->file->size);
    return mapper_peek(mapper, offset, MIN(length, mapper->file->size - offset), "structure");
}

GBytes *mapper_load(struct mapper *mapper, uint64_t offset, uint64_t length, const char *structure)
{
    if (!may_read(mapper, offset, length, structure))
        return NULL;
    g_autofree void *buffer = g_malloc(length + 1);
    return read_into(mapper, buffer, offset, length)
               ? g_bytes_new_take(g_steal_pointer(&buffer), length)
               : NULL;
}

static bool may_take(struct fields *from, uint64_t length)
{
    uint64_t whole = capped_sum(from->offset - from->start, length);
    from->has_failed =
        from->has_failed || !check_extent(from->mapper, from->start, whole, from->structure);
    return !from->has_failed;
}

void fields_skip(struct fields *from, uint64_t length)
{
    from->offset += may_take(from, length) ? length : 0;
}

static struct bytes take_field(struct fields *from, uint64_t length)
{
    if (!may_take(from, length))
        return NO_BYTES;
    struct bytes field = mapper_peek(from->mapper, from->offset, length, from->structure);
    from->has_failed = field.overrun;
    from->offset += field.left;
    return field;
}

uint64_t fields_number(struct fields *from, unsigned width)
{
    struct bytes field = take_field(from, width);
    return from->is_big_endian ? take_big_endian(&field, width) : take_number(&field, width);
}

char *fields_text(struct fields *from, uint64_t length)
{
    struct bytes field = take_field(from, length);
    return g_strndup(field.overrun ? "" : (const char *)field.at, field.left);
}

uint64_t fields_count(struct fields *from, unsigned width, unsigned least)
{
    uint64_t count = fields_number(from, width);
    return may_take(from, capped_product(count, least)) ? count : 0;
}

void fields_end(struct fields *from, const char *next_structure)
{
    mapper_add_own(from->mapper, from->start, from->offset - from->start, from->structure);
    from->start = from->offset;
    from->structure = next_structure;
}

static bool add_block(struct mapper *mapper, struct layout_block block)
{
    if (layout_block_count(mapper->layout) == MOST_MAPPED_BLOCKS)
        return stop(mapper, "has more blocks than the limit of %s",
                    human_count(MOST_MAPPED_BLOCKS).text);
    bool is_whole = block.length == 0 || is_inside(mapper, block.offset, block.length);
    if (!is_whole) {
        g_autofree char *what = describe(mapper->layout, &block);
        report_cut(mapper, what);
        block.length = mapper->file->size - MIN(block.offset, mapper->file->size);
    }
    layout_add_block(mapper->layout, block);
    return is_whole && !mapper->has_stopped;
}

bool mapper_add(struct mapper *mapper, uint64_t offset, uint64_t length, enum layout_kind kind,
                const char *structure, uint32_t object)
{
    return add_block(mapper, (struct layout_block){offset, length, mapper_name(mapper, structure),
                                                   object, .kind = kind});
}

bool mapper_add_chunk(struct mapper *mapper, uint64_t offset, uint64_t length,
                      const char *structure, uint32_t object, const uint64_t *coordinates,
                      size_t rank)
{
    uint32_t numbers = length ? layout_store_numbers(mapper->layout, coordinates, rank) : 0;
    return add_block(mapper,
                     (struct layout_block){offset, length, mapper_name(mapper, structure), object,
                                           numbers, LAYOUT_RAW, LAYOUT_DETAIL_CHUNK});
}
