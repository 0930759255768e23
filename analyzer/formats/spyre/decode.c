#include "analyzer/formats/spyre/snapshot.h"

/* Offsets in the file's header, and then in a section's. */
enum {
    AT_FILE_SIZE = 4,
    AT_VERSION = 8,
    AT_SECTION_COUNT = 12,
    AT_UPDATED = 16,
    AT_SEQUENCE = 8,
    AT_METRIC_COUNT = 12,
    AT_INTERVAL = 24,
};

const char *const spyre_section_states[] = {"read", "unknown", "repeated", "mismatched"};

struct image {
    const uint8_t *bytes;
    size_t size;
    bool big_endian;
};

static uint32_t u32_at(const struct image *image, size_t offset)
{
    uint32_t value;
    memcpy(&value, image->bytes + offset, sizeof value);
    return image->big_endian ? GUINT32_FROM_BE(value) : GUINT32_FROM_LE(value);
}

static uint64_t u64_at(const struct image *image, size_t offset)
{
    uint64_t value;
    memcpy(&value, image->bytes + offset, sizeof value);
    return image->big_endian ? GUINT64_FROM_BE(value) : GUINT64_FROM_LE(value);
}

/* A small number read in the wrong order is a huge one. */
static bool is_big_endian(const uint8_t *bytes, size_t size)
{
    struct image little = {bytes, size, false}, big = {bytes, size, true};
    size_t telling = u32_at(&little, AT_SECTION_COUNT) != u32_at(&big, AT_SECTION_COUNT)
                         ? AT_SECTION_COUNT
                         : AT_FILE_SIZE;
    if ((u32_at(&little, AT_FILE_SIZE) == size) != (u32_at(&big, AT_FILE_SIZE) == size))
        return u32_at(&big, AT_FILE_SIZE) == size;
    return u32_at(&big, telling) < u32_at(&little, telling);
}

static bool is_blank(const uint8_t *bytes, size_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static bool check_start(const uint8_t *bytes, size_t size, GError **error)
{
    if (size == 0)
        return spyre_refuse(error, SPYRE_DAMAGED, "cut short: it is empty");
    if (size >= SPYRE_MAGIC_SIZE && is_blank(bytes, SPYRE_MAGIC_SIZE))
        return spyre_refuse(error, is_blank(bytes, size) ? SPYRE_BLANK : SPYRE_OLD_FORMAT,
                            SPYRE_OLD_FORMAT_TEXT);
    if (bytes[0] == SPYRE_UPDATING_MARK)
        return spyre_refuse(
            error, SPYRE_UPDATING,
            "it is still marked as updating; its writer may have stopped mid-update");
    if (memcmp(bytes, SPYRE_MAGIC, MIN(size, SPYRE_MAGIC_SIZE)) != 0)
        return spyre_refuse(error, SPYRE_DAMAGED,
                            "not a Spyre metric file: it does not start with " SPYRE_MAGIC);
    if (size < SPYRE_HEADER_SIZE)
        return spyre_refuse(error, SPYRE_DAMAGED, "cut short: it has %zu of its header's %d bytes",
                            size, SPYRE_HEADER_SIZE);
    const uint8_t *version = bytes + AT_VERSION;
    if (version[0] != 1 || version[1] != 0)
        return spyre_refuse(error, SPYRE_UNKNOWN_VERSION,
                            "unknown version %u.%u.%u.%u; readscope reads 1.0.0.0 to 1.0.255.255",
                            version[0], version[1], version[2], version[3]);
    return true;
}

/* Narrows the image to the size that its header gives. */
static bool check_size(struct image *image, GError **error)
{
    uint32_t size = u32_at(image, AT_FILE_SIZE), sections = u32_at(image, AT_SECTION_COUNT);
    if (size > image->size)
        return spyre_refuse(error, SPYRE_DAMAGED, "cut short: it has %zu of its %u bytes",
                            image->size, size);
    if (size < SPYRE_HEADER_SIZE || size % SPYRE_WORD_SIZE || image->size % SPYRE_WORD_SIZE)
        return spyre_refuse(error, SPYRE_DAMAGED,
                            "damaged: it has %zu bytes and its header says %u; both must be "
                            "multiples of 8, from 32 up",
                            image->size, size);
    if (sections > (size - SPYRE_HEADER_SIZE) / SPYRE_ENTRY_SIZE)
        return spyre_refuse(error, SPYRE_DAMAGED,
                            "damaged: a table of %u sections does not fit in %u bytes", sections,
                            size);
    image->size = size;
    return true;
}

static struct spyre_value summarize(const struct image *image, const struct spyre_entry *entry,
                                    const struct spyre_metric_type *type)
{
    unsigned __int128 result = 0;
    for (uint32_t i = 0; i < entry->word_count; i++) {
        uint64_t word = u64_at(image, entry->offset + (size_t)i * SPYRE_WORD_SIZE);
        if (type->summary == SPYRE_SUM || type->summary == SPYRE_AVERAGE)
            result += word;
        else if (i == 0 || type->summary == SPYRE_LAST ||
                 (type->summary == SPYRE_MAX && word > result))
            result = word;
    }
    uint32_t divisor = type->summary == SPYRE_AVERAGE ? entry->word_count : 1;
    if (type->scale == SPYRE_TENTHS || type->scale == SPYRE_FLOAT)
        return (struct spyre_value){
            .present = true,
            .is_real = true,
            .real = (double)result / (type->scale == SPYRE_TENTHS ? 10.0 * divisor : divisor)};
    unsigned shift = 10 * (type->scale - SPYRE_INT);
    return (struct spyre_value){.present = true, .integer = (result << shift) / divisor};
}

static bool decode_metrics(struct spyre_snapshot *snapshot, const struct image *image,
                           const struct spyre_section *section, GError **error)
{
    uint64_t table = section->offset + SPYRE_HEADER_SIZE, end = section->offset + section->size;
    uint64_t words = table + (uint64_t)section->entry_count * SPYRE_ENTRY_SIZE;
    for (uint32_t i = 0; i < section->entry_count && words <= end; i++) {
        size_t place = table + (size_t)i * SPYRE_ENTRY_SIZE;
        struct spyre_entry entry = {u32_at(image, place), words, u32_at(image, place + 4)};
        words += (uint64_t)entry.word_count * SPYRE_WORD_SIZE;
        g_array_append_val(snapshot->entries, entry);
        const struct spyre_metric_type *type = spyre_find(snapshot->types->metrics, entry.id, NULL);
        if (type && entry.word_count > 0 && words <= end)
            *spyre_value_of(snapshot, type) = summarize(image, &entry, type);
    }
    return words <= end || spyre_refuse(error, SPYRE_DAMAGED,
                                        "damaged: the metrics of %s do not fit in its %u bytes",
                                        section->type->name, section->size);
}

static bool decode_section(struct spyre_snapshot *snapshot, const struct image *image,
                           struct spyre_section *section, GHashTable *seen, GError **error)
{
    section->type = spyre_find(snapshot->types->sections, section->id, NULL);
    if (!section->type || g_hash_table_contains(seen, section->type)) {
        section->state = section->type ? SPYRE_SECTION_REPEATED : SPYRE_SECTION_UNKNOWN;
        return true;
    }
    if (section->size < SPYRE_HEADER_SIZE)
        return spyre_refuse(error, SPYRE_DAMAGED,
                            "damaged: the %u bytes of %s cannot hold its header", section->size,
                            section->type->name);
    if (u32_at(image, section->offset) != section->id) {
        section->state = SPYRE_SECTION_MISMATCHED;
        return true;
    }
    g_hash_table_add(seen, (gpointer)section->type);
    section->sequence = u32_at(image, section->offset + AT_SEQUENCE);
    section->updated_ms = u64_at(image, section->offset + AT_UPDATED);
    section->interval = u32_at(image, section->offset + AT_INTERVAL);
    section->first_entry = snapshot->entries->len;
    section->entry_count = u32_at(image, section->offset + AT_METRIC_COUNT);
    return decode_metrics(snapshot, image, section, error);
}

static bool decode_sections(struct spyre_snapshot *snapshot, const struct image *image,
                            GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    uint32_t count = u32_at(image, AT_SECTION_COUNT);
    uint32_t offset = SPYRE_HEADER_SIZE + count * SPYRE_ENTRY_SIZE;
    for (uint32_t i = 0; i < count; i++) {
        size_t place = SPYRE_HEADER_SIZE + (size_t)i * SPYRE_ENTRY_SIZE;
        struct spyre_section section = {u32_at(image, place), offset,
                                        .size = u32_at(image, place + 4)};
        if (section.size > image->size - offset)
            return spyre_refuse(
                error, SPYRE_DAMAGED,
                "cut short or damaged: section %u, of %u bytes, passes the file's end", i + 1,
                section.size);
        if (!decode_section(snapshot, image, &section, seen, error))
            return false;
        g_array_append_val(snapshot->sections, section);
        offset += section.size;
    }
    return true;
}

struct spyre_snapshot *spyre_decode(const uint8_t *bytes, size_t size,
                                    const struct spyre_types *types, GError **error)
{
    if (!check_start(bytes, size, error))
        return NULL;
    struct image image = {bytes, size, is_big_endian(bytes, size)};
    if (!check_size(&image, error))
        return NULL;
    g_autoptr(SpyreSnapshot) snapshot = spyre_snapshot_new(types);
    snapshot->big_endian = image.big_endian;
    snapshot->size = image.size;
    snapshot->updated_ms = u64_at(&image, AT_UPDATED);
    memcpy(snapshot->version, bytes + AT_VERSION, sizeof snapshot->version);
    return decode_sections(snapshot, &image, error) ? g_steal_pointer(&snapshot) : NULL;
}

struct spyre_snapshot *spyre_snapshot_new(const struct spyre_types *types)
{
    return on_heap((struct spyre_snapshot){
        .types = types,
        .sections = array_of(struct spyre_section),
        .entries = array_of(struct spyre_entry),
        .values = g_new0(struct spyre_value, types->metrics->len + 1),
    });
}

void spyre_snapshot_free(struct spyre_snapshot *snapshot)
{
    free_all(snapshot->sections, snapshot->entries, snapshot->values, snapshot);
}
