/* Which files belong to the trace: none may be lost, foreign or doubled without a word. */
#include "analyzer/trace/store.h"
#include "common/writer/writer.h"

static const int MOST_LINES = 1 << 22;

/* Hosts that append at once may overwrite each other's lines, so only whole ones are taken. */
GHashTable *roster_read(int manifest)
{
    GHashTable *listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FILE *file = manifest < 0 ? NULL : fdopen(dup(manifest), "r");
    char line[TRACE_MANIFEST_HEAD_SIZE];
    for (unsigned count = 0; file && count < MOST_LINES && fgets(line, sizeof line, file);
         count++) {
        const char *name = text_after(line, TRACE_MANIFEST_FILE);
        if (name && g_str_has_suffix(name, TRACE_FILE_SUFFIX "\n"))
            g_hash_table_add(listed, g_strchomp(g_strdup(name)));
    }
    if (file)
        fclose(file);
    return listed;
}

static char *original_name(const struct image *image)
{
    char buffer[TRACE_NAME_SIZE];
    trace_file_name(buffer, &image->header);
    return g_strdup(buffer);
}

/* Children know their parent's file by name, and a copy may have been taken before the end. */
static bool is_better_copy(const struct image *image, const struct image *other, const char *name)
{
    return !g_str_equal(other->name, name) &&
           (g_str_equal(image->name, name) || image->size > other->size);
}

/* Returns each original name's best file. */
static GHashTable *choose_files(struct trace_store *store, uint64_t stamp)
{
    GHashTable *chosen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH(struct image, image, store->images) {
        g_autofree char *name = original_name(image);
        const struct image *other = g_hash_table_lookup(chosen, name);
        if (image->header.stamp == stamp && (!other || is_better_copy(image, other, name)))
            g_hash_table_insert(chosen, g_steal_pointer(&name), image);
    }
    return chosen;
}

void roster_check(struct trace_store *store, uint64_t stamp, GHashTable *listed)
{
    g_autoptr(GHashTable) chosen = choose_files(store, stamp);
    if (store->images->len && !g_hash_table_size(chosen)) {
        g_ptr_array_add(store->faults,
                        g_strdup("the " TRACE_MANIFEST_NAME " is damaged, or is another trace's"));
        stamp = store_image(store, 0)->header.stamp;
        g_hash_table_unref(chosen);
        chosen = choose_files(store, stamp);
        g_hash_table_remove_all(listed);
    }
    g_autoptr(GArray) kept = array_of(struct image);
    FOR_EACH(const struct image, image, store->images) {
        g_autofree char *name = original_name(image);
        const struct image *best = g_hash_table_lookup(chosen, name);
        if (best == image) {
            g_array_append_val(kept, *image);
            g_hash_table_remove(listed, name);
        } else {
            g_ptr_array_add(store->strays,
                            best ? g_strdup_printf("%s is a copy of %s", image->name, best->name)
                                 : g_strdup_printf("%s is from another trace", image->name));
        }
    }
    g_array_append_vals(g_array_set_size(store->images, 0), kept->data, kept->len);
    store->files_found -= store->strays->len;
    store->files_missing = g_hash_table_size(listed);
}
