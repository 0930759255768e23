#include "analyzer/base/remote/remote.h"

#include "analyzer/base/remote/fetched.h"

enum {
    FIRST_REQUEST = 8 << 10,
    SPARE_SHARE = 20, /* of the file */
    LEAST_SPARE = 16 << 10,
    MOST_SPARE = 64 << 20,
    MOST_REHEARSALS = 64, /* a chain has a link for each, and is better read as it comes */
};

static size_t read_remote(struct file_source *source, void *buffer, size_t size, uint64_t offset)
{
    struct remote *remote = (struct remote *)source;
    size = offset < remote->size ? MIN(size, remote->size - offset) : 0;
    struct byte_span span = {offset, offset + size};
    guint wanted_before = remote->wanted->len;
    if (!remote->error)
        pieces_read(remote, span, buffer, remote->wanted);
    if (remote->wanted->len > wanted_before && remote->is_rehearsing) {
        errno = EAGAIN;
        return 0;
    }
    if (remote->wanted->len > wanted_before) {
        fetch_wanted(remote);
        if (!remote->error)
            pieces_read(remote, span, buffer, remote->wanted);
    }
    errno = remote->error ? EIO : ENODATA;
    return remote->error ? 0 : size;
}

static void close_remote(struct file_source *source)
{
    struct remote *remote = (struct remote *)source;
    g_tree_unref(remote->pieces);
    g_clear_error(&remote->error);
    free_all(remote->url, remote->etag, remote->modified, remote->wanted, remote);
}

static int compare_offsets(const void *a, const void *b, UNUSED void *nothing)
{
    return COMPARE(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

struct regular_file regular_file_open_path_or_url(const char *name, GError **error)
{
    if (!is_url(name))
        return regular_file_open_or_disk(name, error);
    struct remote *remote = on_heap((struct remote){
        .source = {read_remote, close_remote},
        .name = url_name(name),
        .pieces = g_tree_new_full(compare_offsets, NULL, NULL, (GDestroyNotify)g_bytes_unref),
        .wanted = array_of(struct byte_span),
    });
    struct regular_file file = {.path = remote->name, .descriptor = -1};
    struct transfer first = {.spans = &(struct byte_span){0, FIRST_REQUEST}, .span_count = 1};
    if (transfers_run(name, &first, 1, error) && reply_take(remote, &first, true, error)) {
        remote->url = g_steal_pointer(&first.final_url);
        remote->etag = g_steal_pointer(&first.etag);
        remote->modified = g_steal_pointer(&first.modified);
        remote->spare_bytes = CLAMP(remote->size / SPARE_SHARE, LEAST_SPARE, MOST_SPARE);
        file.size = remote->size;
        file.source = &remote->source;
    } else {
        g_prefix_error(error, "%s: ", file.path);
        close_remote(&remote->source);
    }
    transfer_clear(&first);
    return file;
}

void regular_file_gather(const struct regular_file *file,
                         void (*rehearse)(const struct regular_file *file, void *context),
                         void *context)
{
    struct remote *remote = (struct remote *)file->source;
    if (!remote || remote->is_rehearsing)
        return;
    remote->is_rehearsing = true;
    for (unsigned i = 0; i < MOST_REHEARSALS && !remote->error; i++) {
        rehearse(file, context);
        if (remote->wanted->len == 0)
            break;
        fetch_wanted(remote);
    }
    remote->is_rehearsing = false;
}

bool regular_file_is_awaited(const struct regular_file *file)
{
    return file->source && ((const struct remote *)file->source)->wanted->len > 0;
}

bool regular_file_check(const struct regular_file *file, GError **error)
{
    const struct remote *remote = (const struct remote *)file->source;
    return !remote || !remote->error || fail(error, "%s", remote->error->message);
}

bool regular_file_save_fetched(const struct regular_file *file, const char *path, GError **error)
{
    const struct remote *remote = (const struct remote *)file->source;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool is_saved = fd >= 0 && ftruncate(fd, (off_t)file->size) == 0;
    for (GTreeNode *node = g_tree_node_first(remote->pieces); node && is_saved;
         node = g_tree_node_next(node)) {
        gsize size;
        const void *data = g_bytes_get_data(g_tree_node_value(node), &size);
        errno = ENOSPC;
        is_saved =
            pwrite(fd, data, size, (off_t)GPOINTER_TO_SIZE(g_tree_node_key(node))) == (ssize_t)size;
    }
    if (!is_saved)
        error_set_errno(error, path);
    if (fd >= 0)
        close(fd);
    return is_saved;
}
