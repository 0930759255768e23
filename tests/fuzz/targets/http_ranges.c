/* Takes the input as the Range header that --serve gets, and as a reply to a list of ranges. */
#include "analyzer/base/remote/fetched.h"
#include "analyzer/record/server/reply.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int compare_offsets(const void *a, const void *b, UNUSED void *nothing)
{
    return COMPARE(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    struct reply *reply = reply_new("/", "GET", "/proc/self/exe", text->str);
    FOR_EACH(const struct reply_part, part, reply->parts)
        if (part->offset > reply->file.size || part->length > reply->file.size - part->offset ||
            !reply_read(reply, part->position, (char[8]){0}, 8))
            abort();
    reply_free(reply);

    g_autoptr(GTree) pieces =
        g_tree_new_full(compare_offsets, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    struct remote remote = {.size = 1000, .pieces = pieces};
    reply_take(&remote, &(struct transfer){.span_count = 2, .status = 206, .body = text}, false,
               NULL);
    if (remote.held_bytes > MIN(size, remote.size))
        abort();
    return 0;
}
