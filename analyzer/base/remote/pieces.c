#include "analyzer/base/remote/fetched.h"

void pieces_read(const struct remote *remote, struct byte_span span, char *buffer, GArray *absent)
{
    GTreeNode *after = g_tree_upper_bound(remote->pieces, GSIZE_TO_POINTER(span.start));
    GTreeNode *before = after ? g_tree_node_previous(after) : g_tree_node_last(remote->pieces);
    uint64_t at = span.start;
    for (GTreeNode *node = before ?: after; node && at < span.end; node = g_tree_node_next(node)) {
        gsize size;
        const char *data = g_bytes_get_data(g_tree_node_value(node), &size);
        uint64_t offset = GPOINTER_TO_SIZE(g_tree_node_key(node));
        uint64_t start = MAX(offset, at), end = MIN(offset + size, span.end);
        if (offset >= span.end)
            break;
        if (start >= end)
            continue;
        if (start > at)
            array_add(absent, (struct byte_span){at, start});
        if (buffer)
            memcpy(buffer + (start - span.start), data + (start - offset), end - start);
        at = end;
    }
    if (at < span.end)
        array_add(absent, (struct byte_span){at, span.end});
}

void pieces_add(struct remote *remote, uint64_t offset, const char *data, uint64_t length)
{
    g_autoptr(GArray) absent = array_of(struct byte_span);
    pieces_read(remote, (struct byte_span){offset, offset + length}, NULL, absent);
    FOR_EACH(const struct byte_span, span, absent) {
        g_tree_insert(remote->pieces, GSIZE_TO_POINTER(span->start),
                      g_bytes_new(data + (span->start - offset), span->end - span->start));
        remote->held_bytes += span->end - span->start;
    }
}
