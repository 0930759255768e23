/* Checks that a reply holds what was asked for, of the file as it was when it was opened. */
#include "analyzer/base/remote/fetched.h"

static bool take_number(const char **text, char follower, uint64_t *number)
{
    char *end;
    *number = g_ascii_strtoull(*text, &end, 10);
    bool is_good = g_ascii_isdigit(**text) && *end == follower && *number < INT64_MAX;
    *text = end + is_good;
    return is_good;
}

static bool take_part(struct remote *remote, const char *range, const char **data, const char *end,
                      bool is_first, GError **error)
{
    uint64_t first, last, size;
    const char *text = range + strspn(range, "bytesBYTES =");
    if (!take_number(&text, '-', &first) || !take_number(&text, '/', &last) ||
        !take_number(&text, '\0', &size) || last < first || last >= size)
        return fail(error, "the server's Content-Range gives no range and size: %s", range);
    if (!is_first && size != remote->size)
        return fail(error, "it changed while it was read: its size went from %s to %s bytes",
                    human_count(remote->size).text, human_count(size).text);
    uint64_t length = last - first + 1;
    if (length > (uint64_t)(end - *data))
        return fail(error, "the body is short: %td of %" PRIu64 " bytes came from offset %" PRIu64,
                    end - *data, length, first);
    remote->size = size;
    pieces_add(remote, first, *data, length);
    *data += length;
    return true;
}

/* Each part's header gives its length, so the boundaries need no search. */
static bool take_parts(struct remote *remote, const GString *body, GError **error)
{
    const char *end = body->str + body->len, *blank;
    for (const char *at = body->str; (blank = memmem(at, end - at, "\r\n\r\n", 4));) {
        g_autofree char *header = g_ascii_strdown(at, blank - at);
        char *range = strstr(header, "\ncontent-range:");
        at = blank + 4;
        if (!range)
            continue;
        range += strlen("\ncontent-range:");
        range[strcspn(range, "\r")] = '\0';
        if (!take_part(remote, g_strstrip(range), &at, end, false, error))
            return false;
    }
    return true;
}

static bool is_unchanged(const char *what, const char *before, const char *now, GError **error)
{
    return !before || !now || !strcmp(before, now) ||
           fail(error, "it changed while it was read: its %s went from %s to %s", what, before,
                now);
}

static bool refuse_status(long status, GError **error)
{
    bool is_absent = status == 404 || status == 410;
    g_set_error(error, G_FILE_ERROR, is_absent ? G_FILE_ERROR_NOENT : G_FILE_ERROR_FAILED,
                "the server answered with status %ld%s", status,
                is_absent                        ? ": not found"
                : status == 401 || status == 403 ? ": access is denied"
                : status == 200 ? ": it ignores Range and sends the whole file; download it instead"
                                : "");
    return false;
}

bool reply_take(struct remote *remote, const struct transfer *reply, bool is_first, GError **error)
{
    const GString *body = reply->body;
    if (reply->failure && (reply->status < 400 || reply->status >= 600))
        return fail(error, "%s", reply->failure);
    if (is_first && reply->status == 416)
        return true; /* only an empty file lacks its first byte */
    if (!is_unchanged("ETag", remote->etag, reply->etag, error) ||
        (!remote->etag && !is_unchanged("date", remote->modified, reply->modified, error)))
        return false;
    bool is_whole = is_first && reply->status == 200 && !reply->is_too_long;
    if (reply->status != 206 && !is_whole)
        return refuse_status(reply->status, error);
    if (reply->encoding && g_ascii_strcasecmp(reply->encoding, "identity") != 0)
        return fail(error, "the server sends it encoded as %s, so its ranges are not the file's",
                    reply->encoding);
    if (reply->is_too_long)
        return fail(error, "the server sent more than the range that was asked for");
    if (is_whole) {
        pieces_add(remote, 0, body->str, remote->size = body->len);
        return true;
    }
    if (!reply->content_range)
        return reply->span_count > 1 ? take_parts(remote, body, error)
                                     : fail(error, "the server's reply has no Content-Range");
    const char *at = body->str, *end = at + body->len;
    return take_part(remote, reply->content_range, &at, end, is_first, error) &&
           (at == end || fail(error, "the body is longer than its Content-Range says"));
}
