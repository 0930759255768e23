#include "analyzer/streams/spyre/file_layout.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_metric(struct layout *layout, const struct spyre_types *types,
                       const struct spyre_entry *entry, const char *section)
{
    const struct spyre_metric_type *type = spyre_find_metric(types, entry->id);
    g_autofree char *unknown = g_strdup_printf("unknown metric 0x%02x", entry->id);
    layout_add(layout, entry->offset, (uint64_t)entry->word_count * SPYRE_WORD_SIZE, LAYOUT_RAW,
               type ? type->name : unknown, section);
}

static void add_section(struct layout *layout, const struct spyre_snapshot *snapshot,
                        const struct spyre_section *section)
{
    g_autofree char *number = g_strdup_printf("section 0x%02x", section->id);
    const char *name = section->type ? section->type->name : number;
    uint32_t header_size = MIN(section->size, SPYRE_HEADER_SIZE);
    uint64_t table = section->offset + header_size;
    layout_add(layout, section->offset, header_size, LAYOUT_METADATA, "section header", name);
    if (section->state != SPYRE_SECTION_READ) {
        g_autofree char *why =
            g_strconcat(spyre_section_state_name(section->state), " section", NULL);
        layout_add(layout, table, section->size - header_size, LAYOUT_UNATTRIBUTED, why, name);
        return;
    }
    layout_add(layout, table, (uint64_t)section->entry_count * SPYRE_ENTRY_SIZE, LAYOUT_METADATA,
               "metric table", name);
    for (size_t i = 0; i < section->entry_count; i++)
        add_metric(layout, snapshot->types, spyre_entry(snapshot, section->first_entry + i), name);
}

struct layout *spyre_layout_of(const struct spyre_snapshot *snapshot)
{
    struct layout *layout = layout_new();
    layout_set_background(layout, LAYOUT_UNATTRIBUTED, "padding");
    layout_add(layout, 0, SPYRE_HEADER_SIZE, LAYOUT_METADATA, "file header", "");
    layout_add(layout, SPYRE_HEADER_SIZE, (uint64_t)snapshot->sections->len * SPYRE_ENTRY_SIZE,
               LAYOUT_METADATA, "section table", "");
    for (size_t i = 0; i < snapshot->sections->len; i++)
        add_section(layout, snapshot, spyre_section(snapshot, i));
    layout_seal(layout, NULL, NULL);
    return layout;
}

static bool has_magic(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    char magic[SPYRE_MAGIC_SIZE] = "";
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    bool whole = read(descriptor, magic, sizeof magic) == sizeof magic;
    close(descriptor);
    return whole && (memcmp(magic, SPYRE_MAGIC, sizeof magic) == 0 ||
                     memcmp(magic, SPYRE_UPDATING_MAGIC, sizeof magic) == 0);
}

struct layout *spyre_layout_of_recorded(const char *path, uint64_t recorded_size, char **warning)
{
    if (!has_magic(path))
        return NULL;
    g_autoptr(SpyreTypes) types = spyre_types_builtin();
    g_autoptr(GError) error = NULL;
    g_autoptr(SpyreSnapshot) snapshot = spyre_read(path, types, SPYRE_FULL_PATIENCE, &error);
    struct stat status;
    if (!snapshot)
        *warning = g_strconcat(error->message, ", so its structures have no names", NULL);
    else if (stat(path, &status) != 0 || (uint64_t)status.st_size != recorded_size)
        *warning = g_strconcat(
            path, ": its size has changed since it was recorded, so its structures have no names",
            NULL);
    else
        return spyre_layout_of(snapshot);
    return NULL;
}
