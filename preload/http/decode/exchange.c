/* What a request and its reply mean, in any version of HTTP. */
#include "common/writer/writer.h"
#include "preload/http/decode/protocols.h"

static char lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

void field_append(char field[LONGEST_FIELD], const char *text, size_t size)
{
    size_t length = strlen(field);
    for (size_t i = 0; i < size && length + 1 < LONGEST_FIELD; i++)
        field[length++] = lower(text[i]);
    field[length] = '\0';
}

/* What is too long to be a host may be a user and password whose end was cut off. */
static void set_host(struct exchange *exchange, const char *text, size_t size)
{
    bool fits = size + 1 < LONGEST_HOST;
    size_t start = size;
    while (start > 0 && text[start - 1] != '@')
        start--;
    exchange->host[0] = '\0';
    field_append(exchange->host, text + start, fits ? size - start : 0);
}

void exchange_add_target(struct exchange *exchange, const char *text, size_t size)
{
    for (size_t i = 0; i < size && !exchange->has_whole_path; i++) {
        exchange->has_whole_path = text[i] == '?' || text[i] == '#' || !text[i] ||
                                   exchange->path_length + 1 == LONGEST_URL_PATH;
        if (!exchange->has_whole_path)
            exchange->path[exchange->path_length++] = text[i];
    }
}

void exchange_url(const struct exchange *exchange, char *url, size_t capacity)
{
    struct exchange proxied;
    const char *path = exchange->path, *authority = *path == '/' ? NULL : text_past(path, "://");
    bool is_secure = authority ? lower(path[4]) == 's' : exchange->is_secure;
    memcpy(proxied.host, exchange->host, LONGEST_HOST);
    if (authority) {
        for (path = authority; *path && *path != '/';)
            path++;
        set_host(&proxied, authority, path - authority);
    }
    char *port = (char *)text_ending(proxied.host, is_secure ? ":443" : ":80");
    if (port)
        *port = '\0';
    text_format(url, capacity, "%s://%s%s", is_secure ? "https" : "http", proxied.host,
                *path == '/' ? path : "/");
}

void exchange_set_method(struct exchange *exchange, const char *name)
{
    exchange->method = trace_call_of_method(name);
}

void exchange_set_status(struct exchange *exchange, unsigned status)
{
    exchange->status = status;
    if (status / 100 == 2 && status != 206)
        exchange->offset = 0;
}

static const char *first_digit(const char *text)
{
    while (*text && *text != '-' && (*text < '0' || *text > '9'))
        text++;
    return text;
}

/* "bytes 5-9/20". Gives a length of 0 for what is none. */
static void take_range(struct exchange *exchange, const char *text, uint64_t *offset,
                       uint64_t *length)
{
    uint64_t first, last, size;
    const char *rest = text_parse_number(first_digit(text), &first);
    rest = rest && *rest == '-' ? text_parse_number(rest + 1, &last) : NULL;
    *length = rest && first <= last && last < INT64_MAX ? last - first + 1 : 0;
    if (*length)
        *offset = first;
    if (*length && *rest == '/' && text_parse_number(rest + 1, &size) && size <= INT64_MAX)
        exchange->file_size = size;
}

static void add_reply_header(struct exchange *exchange, const char *name, const char *value)
{
    uint64_t number;
    if (exchange->status == 206 && strcmp(name, "content-range") == 0)
        take_range(exchange, value, &exchange->offset, &number);
    else if (exchange->status == 206 && strcmp(name, "content-type") == 0)
        exchange->has_parts = text_after(value, "multipart/byteranges");
    else if (strcmp(name, "content-encoding") == 0)
        exchange->is_encoded = *value && !text_after(value, "identity");
    else if (exchange->status == 200 && strcmp(name, "content-length") == 0 &&
             (exchange->method == TRACE_CALL_GET || exchange->method == TRACE_CALL_HEAD) &&
             text_parse_number(value, &number) && number <= INT64_MAX)
        exchange->file_size = number;
}

void exchange_add_header(struct exchange *exchange, enum direction direction, const char *name,
                         const char *value)
{
    uint64_t first;
    if (direction == RECEIVED)
        add_reply_header(exchange, name, value);
    else if (strcmp(name, "host") == 0 || strcmp(name, ":authority") == 0)
        set_host(exchange, value, strlen(value));
    else if (strcmp(name, "range") == 0 && text_parse_number(first_digit(value), &first) &&
             first <= INT64_MAX)
        exchange->offset = first;
}

/* Each part's header gives its length, so the boundaries need no search. */
static void end_line(struct decoder *decoder, struct exchange *exchange)
{
    exchange->line[exchange->line_length] = '\0';
    const char *range = text_after(exchange->line, "content-range:");
    if (range)
        take_range(exchange, range, &exchange->next_offset, &exchange->next_length);
    if (exchange->line_length == 0 && exchange->next_length) {
        if (exchange->length && exchange->is_whole)
            decoder->report(decoder, exchange, true);
        exchange->offset = exchange->next_offset;
        exchange->part_left = exchange->next_length;
        exchange->length = exchange->next_length = 0;
    }
    exchange->line_length = 0;
}

void exchange_add_body(struct decoder *decoder, struct exchange *exchange, const char *data,
                       size_t size)
{
    for (size_t at = 0; at < size;) {
        size_t blind = exchange_blind_bytes(exchange, size - at);
        exchange->length += blind;
        exchange->part_left -= exchange->has_parts ? blind : 0;
        if ((at += blind) == size)
            break;
        char letter = data[at++];
        if (letter == '\n')
            end_line(decoder, exchange);
        else if (letter != '\r' && exchange->line_length + 1U < sizeof exchange->line)
            exchange->line[exchange->line_length++] = lower(letter);
    }
}

uint64_t exchange_blind_bytes(const struct exchange *exchange, uint64_t body_bytes)
{
    return exchange && exchange->has_parts ? MIN(exchange->part_left, body_bytes) : body_bytes;
}
