/* Turns the ranges that are wanted into few requests. */
#include "analyzer/base/remote/fetched.h"

enum {
    LEAST_READ_AHEAD = 512,
    USUAL_READ_AHEAD = 4 << 10,
    READ_AHEAD_SHARE = 16 << 10, /* of a large file */
    MOST_READ_AHEAD = 64 << 10,
    FREE_GAP = 128,       /* smaller than the headers that it saves */
    WIDEST_GAP = 1 << 20, /* takes about as long as a round trip */
    LONGEST_REQUEST = 16 << 20,
    FEW_REQUESTS = 4,     /* no more than these are worth finding out whether lists are served */
    RANGES_IN_LIST = 100, /* Apache takes 200 */
};

/* Sorts the spans, and joins those that are this near. */
static void join(GArray *spans, uint64_t gap)
{
    g_array_sort(spans, compare_by_start);
    struct byte_span *all = (void *)spans->data;
    guint kept = 0;
    FOR_EACH(const struct byte_span, span, spans)
        if (kept && span->start <= all[kept - 1].end + gap)
            all[kept - 1].end = MAX(all[kept - 1].end, span->end);
        else
            all[kept++] = *span;
    g_array_set_size(spans, kept);
}

static uint64_t bytes_in(const GArray *spans)
{
    uint64_t bytes = 0;
    FOR_EACH(const struct byte_span, span, spans)
        bytes += span->end - span->start;
    return bytes;
}

static void drop_held(struct remote *remote)
{
    g_autoptr(GArray) before = g_steal_pointer(&remote->wanted);
    remote->wanted = array_of(struct byte_span);
    FOR_EACH(const struct byte_span, span, before)
        pieces_read(remote, *span, NULL, remote->wanted);
}

/* A structure's start is mostly read to learn its length, and its neighbours are often next. */
static void read_ahead(struct remote *remote)
{
    uint64_t asked = bytes_in(remote->wanted),
             share = remote->spare_bytes / 4 * 3 / remote->wanted->len;
    uint64_t least = CLAMP(MIN(share, MAX(remote->size / READ_AHEAD_SHARE, USUAL_READ_AHEAD)),
                           LEAST_READ_AHEAD, MOST_READ_AHEAD);
    FOR_EACH(struct byte_span, span, remote->wanted)
        span->end = MIN(MAX(span->end, span->start + least), remote->size);
    join(remote->wanted, 0);
    drop_held(remote);
    remote->spare_bytes -= MIN(bytes_in(remote->wanted) - asked, remote->spare_bytes);
    join(remote->wanted, FREE_GAP);
}

/* The narrowest first, for up to half of the spare bytes. Reading ahead pays better than wide ones.
 */
static void bridge_gaps(struct remote *remote)
{
    const struct byte_span *spans = (void *)remote->wanted->data;
    g_autoptr(GArray) gaps = array_of(uint64_t);
    for (guint i = 1; i < remote->wanted->len; i++)
        array_add(gaps, spans[i].start - spans[i - 1].end);
    g_array_sort(gaps, compare_by_start);
    uint64_t sum = 0, widest = 0, spent = 0;
    for (guint i = 0; i < gaps->len; i++) {
        uint64_t gap = g_array_index(gaps, uint64_t, i);
        if (gap > WIDEST_GAP ||
            (sum += gap) > remote->spare_bytes / (gap > MOST_READ_AHEAD ? 16 : 2))
            break;
        if (i + 1 == gaps->len || g_array_index(gaps, uint64_t, i + 1) > gap)
            widest = gap, spent = sum;
    }
    remote->spare_bytes -= spent;
    join(remote->wanted, widest);
}

/* Asks for the first `count` of the wanted spans, `each` to a request. */
static void request(struct remote *remote, guint count, guint each, GError **error)
{
    g_autoptr(GArray) transfers = array_of(struct transfer);
    g_array_set_clear_func(transfers, (GDestroyNotify)transfer_clear);
    for (guint i = 0; i < count; i += each)
        array_add(transfers,
                  (struct transfer){.spans = &g_array_index(remote->wanted, struct byte_span, i),
                                    .span_count = MIN(each, count - i)});
    if (transfers_run(remote->url, (void *)transfers->data, transfers->len, error))
        FOR_EACH(const struct transfer, reply, transfers)
            if (!reply->body || !reply_take(remote, reply, false, error))
                break;
    drop_held(remote);
}

/* A server may answer a list with one range, an error or the whole file, as S3 does. Whatever is
 * really wrong then shows in the plain requests. */
static void request_in_lists(struct remote *remote)
{
    guint count = remote->wanted->len;
    if (remote->lists == LISTS_UNTRIED && count > FEW_REQUESTS) {
        guint tried = MIN(count, RANGES_IN_LIST);
        request(remote, tried, tried, NULL);
        remote->lists = remote->wanted->len <= count - tried ? LISTS_SERVED : LISTS_REFUSED;
    }
    if (remote->lists == LISTS_SERVED)
        request(remote, remote->wanted->len, RANGES_IN_LIST, NULL);
}

static void split_long(struct remote *remote)
{
    for (guint i = 0; i < remote->wanted->len; i++) {
        struct byte_span *span = &g_array_index(remote->wanted, struct byte_span, i);
        struct byte_span rest = {span->start + LONGEST_REQUEST, span->end};
        if (rest.start < rest.end) {
            span->end = rest.start;
            g_array_append_val(remote->wanted, rest);
        }
    }
}

static void fetch(struct remote *remote, GError **error)
{
    join(remote->wanted, 0);
    read_ahead(remote);
    if (remote->held_bytes + bytes_in(remote->wanted) > MOST_FETCHED_BYTES) {
        error_set(
            error, ERROR_INPUT,
            "more than 1 GiB of it would be fetched, which is the limit; download it instead");
        return;
    }
    request_in_lists(remote);
    bridge_gaps(remote);
    split_long(remote);
    request(remote, remote->wanted->len, 1, error);
    if (!*error && remote->wanted->len > 0)
        error_set(error, ERROR_INPUT,
                  "the server did not send the range that was asked for, at offset %" PRIu64,
                  g_array_index(remote->wanted, struct byte_span, 0).start);
}

void fetch_wanted(struct remote *remote)
{
    if (remote->wanted->len > 0 && !remote->error) {
        fetch(remote, &remote->error);
        g_prefix_error(&remote->error, "%s: ", remote->name);
    }
    g_array_set_size(remote->wanted, 0);
}
