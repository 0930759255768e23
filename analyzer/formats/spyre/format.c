/* Spyre's entry in the registry. */

#include "analyzer/formats/spyre/snapshot.h"

static void add_section(struct layout *layout, const struct spyre_snapshot *snapshot,
                        const struct spyre_section *section)
{
    g_autofree char *number = g_strdup_printf("section 0x%02x", section->id);
    const char *name = section->type ? section->type->name : number;
    uint32_t header_size = MIN(section->size, SPYRE_HEADER_SIZE);
    uint64_t table = section->offset + header_size;
    layout_add(layout, section->offset, header_size, LAYOUT_METADATA, "section header", name);
    if (section->state != SPYRE_SECTION_READ) {
        g_autofree char *why = g_strconcat(spyre_section_states[section->state], " section", NULL);
        layout_add(layout, table, section->size - header_size, LAYOUT_UNATTRIBUTED, why, name);
        return;
    }
    layout_add(layout, table, (uint64_t)section->entry_count * SPYRE_ENTRY_SIZE, LAYOUT_METADATA,
               "metric table", name);
    for (size_t i = 0; i < section->entry_count; i++) {
        const struct spyre_entry *entry = spyre_entry(snapshot, section->first_entry + i);
        const struct spyre_metric_type *type =
            spyre_find(snapshot->types->metrics, entry->id, NULL);
        g_autofree char *unknown = g_strdup_printf("unknown metric 0x%02x", entry->id);
        layout_add(layout, entry->offset, (uint64_t)entry->word_count * SPYRE_WORD_SIZE, LAYOUT_RAW,
                   type ? type->name : unknown, name);
    }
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

/* Archives and scripts start with the updating mark too, so its version must be 1.0 as well. */
static bool recognise(UNUSED const struct regular_file *file, struct slice start)
{
    return slice_starts_with(start, SPYRE_MAGIC) ||
           (start.length >= SPYRE_HEADER_SIZE && start.text[0] == SPYRE_UPDATING_MARK &&
            start.text[8] == 1 && start.text[9] == 0);
}

static struct layout *map(const struct regular_file *file, char **warning)
{
    g_autoptr(SpyreTypes) types = spyre_types_builtin();
    g_autoptr(GError) error = NULL;
    g_autoptr(SpyreSnapshot) snapshot = spyre_read(file->path, types, SPYRE_FULL_PATIENCE, &error);
    if (!snapshot)
        *warning = g_strconcat(error->message, ", so its structures have no names", NULL);
    return snapshot ? spyre_layout_of(snapshot) : NULL;
}

const struct file_format spyre_format = {
    .name = "spyre",
    .title = "Spyre",
    .recognise = recognise,
    .map = map,
    .is_live = true,
    .sampler = &SPYRE_SAMPLER,
};
