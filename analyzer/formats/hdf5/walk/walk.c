#include "analyzer/formats/hdf5/walk/walk.h"

static const int MAX_WARNINGS = 20;

bool walk_damage(struct walk *walk, uint64_t offset, const char *structure, const char *format, ...)
{
    walk->map->is_damaged = true;
    if (walk->stopped)
        return false;
    if (walk->map->warnings->len >= MAX_WARNINGS) {
        walk->unreported++;
        return false;
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *fault = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *object = layout_name(walk->map->layout, walk->object);
    walk_note(walk, "the %s%s%s at offset %" PRIu64 " %s", structure, *object ? " of " : "", object,
              offset, fault);
    return false;
}

static bool draw(struct walk *walk, uint64_t *account, uint64_t amount, uint64_t offset,
                 const char *excess)
{
    if (walk->stopped)
        return false;
    if (amount <= *account) {
        *account -= amount;
        return true;
    }
    walk_note(walk, "stopped at offset %" PRIu64 ": %s", offset, excess);
    walk->map->is_damaged = true;
    walk->map->stop = walk->map->warnings->pdata[walk->map->warnings->len - 1];
    walk->stopped = true;
    return false;
}

bool walk_spend(struct walk *walk, uint64_t offset, uint64_t bytes)
{
    return draw(walk, &walk->work_left, bytes, offset,
                "its structures claim far more bytes than the file has; the limit is 256 MiB and 8 "
                "times its size");
}

bool walk_hold(struct walk *walk, uint64_t offset, uint64_t bytes)
{
    return draw(
        walk, &walk->memory_left, bytes, offset,
        "its structures and names need more than 512 MiB of memory at once, which is the limit");
}

struct held_buffer {
    struct walk *walk;
    uint64_t size;
    uint8_t data[];
};

static void release(gpointer pointer)
{
    struct held_buffer *buffer = pointer;
    buffer->walk->memory_left += buffer->size;
    g_free(buffer);
}

GBytes *walk_allocate(struct walk *walk, uint64_t offset, uint64_t size, uint8_t **data)
{
    if (!walk_hold(walk, offset, size))
        return NULL;
    struct held_buffer *buffer = g_malloc0(sizeof *buffer + size);
    buffer->walk = walk;
    buffer->size = size;
    *data = buffer->data;
    return g_bytes_new_with_free_func(buffer->data, size, release, buffer);
}

static uint64_t bytes_from(const struct walk *walk, uint64_t offset)
{
    return offset < walk->map->file_size ? walk->map->file_size - offset : 0;
}

static bool report_past_end(struct walk *walk, uint64_t offset, const char *structure)
{
    return walk_damage(walk, offset, structure, "%s the end of the file, at offset %" PRIu64,
                       bytes_from(walk, offset) ? "runs past" : "lies beyond",
                       walk->map->file_size);
}

GBytes *walk_fetch(struct walk *walk, uint64_t offset, uint64_t length, const char *structure)
{
    if (length > bytes_from(walk, offset)) {
        report_past_end(walk, offset, structure);
        return NULL;
    }
    if (length > MAX_HELD_BYTES / 2) {
        walk_damage(walk, offset, structure, "claims %" PRIu64 " bytes; the limit is 256 MiB",
                    length);
        return NULL;
    }
    uint8_t *data = NULL;
    g_autoptr(GBytes) buffer =
        walk_spend(walk, offset, length) ? walk_allocate(walk, offset, length, &data) : NULL;
    if (!buffer)
        return NULL;
    if (regular_file_read(walk->file, data, length, offset) < length) {
        walk_damage(walk, offset, structure, "cannot be read: %s", g_strerror(errno));
        return NULL;
    }
    if (walk->image)
        cache_image_overlay(walk, offset, data, length);
    return g_steal_pointer(&buffer);
}

GBytes *walk_peek(struct walk *walk, uint64_t offset, uint64_t length, const char *structure)
{
    uint64_t available = bytes_from(walk, offset);
    return walk_fetch(walk, offset, available ? MIN(length, available) : length, structure);
}

bool walk_enter(struct walk *walk, uint64_t offset, const char *structure)
{
    return g_hash_table_add(walk->entered, ADDRESS_KEY(offset)) ||
           walk_damage(walk, offset, structure,
                       "is reached a second time: the file has a cycle or a cross-link");
}

void walk_add_block(struct walk *walk, struct layout_block block)
{
    uint64_t available = bytes_from(walk, block.offset);
    if (block.length > available) {
        report_past_end(walk, block.offset, layout_name(walk->map->layout, block.structure));
        block.length = available;
    }
    if (block.length > 0 &&
        draw(walk, &walk->blocks_left, 1, block.offset,
             "it has more blocks than bytes, or more than 33,554,432, which is the limit"))
        layout_add_block(walk->map->layout, block);
}

void walk_add(struct walk *walk, uint64_t offset, uint64_t length, const char *structure)
{
    walk_add_block(walk, (struct layout_block){
                             .offset = offset,
                             .length = length,
                             .structure = layout_intern(walk->map->layout, structure),
                             .object = walk->object,
                             .kind = LAYOUT_METADATA,
                         });
}

bool walk_verify(struct walk *walk, GBytes *buffer, const struct expected *expected)
{
    struct bytes all = bytes_of(buffer);
    if (expected->signature &&
        (all.left < SIGNATURE_SIZE || memcmp(all.at, expected->signature, SIGNATURE_SIZE) != 0))
        return walk_damage(walk, expected->offset, expected->structure,
                           "is corrupt: it lacks the signature %s", expected->signature);
    if (expected->checked_length == 0)
        return true;
    struct bytes covered = take_bytes(&all, expected->checked_length - CHECKSUM_SIZE);
    uint32_t stored = take_number(&all, CHECKSUM_SIZE);
    if (all.overrun)
        return walk_damage(walk, expected->offset, expected->structure,
                           "is corrupt: its contents do not fit in it");
    return walk->options.ignore_checksums || stored == hdf5_checksum(covered.at, covered.left) ||
           walk_damage(walk, expected->offset, expected->structure,
                       "is corrupt: its checksum is wrong");
}

GBytes *walk_load(struct walk *walk, struct expected expected)
{
    if (expected.offset == NO_ADDRESS || !walk_enter(walk, expected.offset, expected.structure))
        return NULL;
    g_autoptr(GBytes) buffer =
        walk_fetch(walk, expected.offset, expected.length, expected.structure);
    if (!buffer || !walk_verify(walk, buffer, &expected))
        return NULL;
    walk_add(walk, expected.offset, expected.length, expected.structure);
    return g_steal_pointer(&buffer);
}

GBytes *walk_load_checked(struct walk *walk, const char *structure, const char *signature,
                          uint64_t offset, uint64_t length)
{
    g_autoptr(GBytes) buffer =
        walk_load(walk, (struct expected){structure, signature, offset, length, length});
    if (!buffer)
        return NULL;
    struct bytes from = bytes_after(buffer, SIGNATURE_SIZE);
    unsigned version = take_number(&from, 1);
    if (version != 0) {
        walk_damage(walk, offset, structure, "has the unknown version %u", version);
        return NULL;
    }
    return g_steal_pointer(&buffer);
}
