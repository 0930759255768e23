/* A checkpoint is FOLDER/data.pkl, which is its first member, and a FOLDER/data/KEY for each
 * storage. */
#include "analyzer/formats/zip/checkpoint.h"

#include "analyzer/formats/zip/pickle.h"

static const uint64_t LARGEST_PICKLE = 16 << 20;

struct checkpoint {
    struct layout *layout;
    const char *pickle;
    GHashTable *tensors; /* for a member's name, an array of theirs */
};

static void add_tensor(void *context, struct slice storage, const char *tensor)
{
    const struct checkpoint *checkpoint = context;
    g_autofree char *member =
        g_strdup_printf("%.*s/%.*s", (int)(strlen(checkpoint->pickle) - strlen(".pkl")),
                        checkpoint->pickle, (int)MIN(storage.length, NAME_MAX), storage.text ?: "");
    void *name = GUINT_TO_POINTER(names_find(&checkpoint->layout->names, member));
    GArray *tensors = g_hash_table_lookup(checkpoint->tensors, name);
    if (!tensors)
        g_hash_table_insert(checkpoint->tensors, name, tensors = array_of(uint64_t));
    array_add(tensors, (uint64_t)layout_intern(checkpoint->layout, tensor));
}

void checkpoint_name_tensors(struct mapper *mapper)
{
    struct layout *layout = mapper->layout;
    const struct layout_block *first = NULL;
    FOR_EACH(const struct layout_block, block, layout->blocks)
        first = !first && block->kind == LAYOUT_RAW ? block : first;
    if (!first || first->length > LARGEST_PICKLE ||
        !g_str_has_suffix(layout_name(layout, first->object), "/data.pkl"))
        return;
    g_autoptr(GHashTable) tensors =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    pickle_find_storages(mapper_peek(mapper, first->offset, first->length, "pickle"), add_tensor,
                         &(struct checkpoint){layout, layout_name(layout, first->object), tensors});
    FOR_EACH(struct layout_block, block, layout->blocks) {
        const GArray *names = g_hash_table_lookup(tensors, GUINT_TO_POINTER(block->object));
        if (!names || block->kind != LAYOUT_RAW)
            continue;
        block->detail = LAYOUT_DETAIL_REFERRERS;
        block->numbers = layout_store_numbers(layout, (const uint64_t *)names->data, names->len);
        g_hash_table_remove(tensors, GUINT_TO_POINTER(block->object));
    }
}
