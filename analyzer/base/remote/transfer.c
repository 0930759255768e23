#include "analyzer/base/remote/transfer.h"

#include "analyzer/base/remote/curl.h"

enum {
    PARALLEL_REQUESTS = 16,
    MOST_REDIRECTS = 10,
    DEFAULT_TIMEOUT_SECONDS = 20,
    PART_OVERHEAD = 512, /* room for the boundary and headers of one part of a reply */
};

static struct libcurl curl;

struct running {
    struct transfer *transfer;
    CURL *handle; /* NULL for a free place */
    uint64_t room;
    char message[CURL_ERROR_SIZE];
};

static size_t take_header(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    const struct {
        const char *name;
        char **value;
    } wanted[] = {{"content-range:", &transfer->content_range},
                  {"etag:", &transfer->etag},
                  {"last-modified:", &transfer->modified},
                  {"content-encoding:", &transfer->encoding}};
    g_autofree char *line = g_strndup(data, size * count);
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++) {
        size_t length = strlen(wanted[i].name);
        bool is_it = !g_ascii_strncasecmp(line, wanted[i].name, length);
        if (is_it || g_str_has_prefix(line, "HTTP/")) {
            g_free(*wanted[i].value);
            *wanted[i].value = is_it ? g_strstrip(g_strdup(line + length)) : NULL;
        }
    }
    return size * count;
}

static size_t take_body(char *data, size_t size, size_t count, void *context)
{
    struct running *running = context;
    struct transfer *transfer = running->transfer;
    transfer->is_too_long = transfer->body->len + size * count > running->room;
    if (transfer->is_too_long)
        return 0;
    g_string_append_len(transfer->body, data, (gssize)(size * count));
    return size * count;
}

static long timeout_seconds(void)
{
    const char *given = g_getenv("READSCOPE_HTTP_TIMEOUT");
    double seconds;
    return given && parse_duration(given, &seconds, NULL) && seconds > 0
               ? (long)ceil(MIN(seconds, 86400))
               : DEFAULT_TIMEOUT_SECONDS;
}

/* The libcurl that a wheel carries does not know where this system keeps them. */
static const char *trusted_authorities(void)
{
    static const char *const USUAL[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem"};
    const char *path = g_getenv("CURL_CA_BUNDLE") ?: g_getenv("SSL_CERT_FILE");
    for (size_t i = 0; i < COUNT_OF(USUAL) && !path; i++)
        path = access(USUAL[i], R_OK) == 0 ? USUAL[i] : NULL;
    return path;
}

static void start(CURLM *pool, const char *url, struct running *running)
{
    struct transfer *transfer = running->transfer;
    g_autoptr(GString) ranges = g_string_new(NULL);
    for (unsigned i = 0; i < transfer->span_count; i++) {
        struct byte_span span = transfer->spans[i];
        g_string_append_printf(ranges, "%s%" PRIu64 "-%" PRIu64, i ? "," : "", span.start,
                               span.end - 1);
        running->room += span.end - span.start + PART_OVERHEAD;
    }
    transfer->body = g_string_new(NULL);
    const char *authorities = trusted_authorities();
    CURL *handle = running->handle = curl.easy_init();
    curl.easy_setopt(handle, CURLOPT_URL, url);
    curl.easy_setopt(handle, CURLOPT_RANGE, ranges->str);
    curl.easy_setopt(handle, CURLOPT_USERAGENT, "readscope/" READSCOPE_VERSION);
    curl.easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
    curl.easy_setopt(handle, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    curl.easy_setopt(handle, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
    curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, timeout_seconds());
    curl.easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, timeout_seconds());
    curl.easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 256L);
    curl.easy_setopt(handle, CURLOPT_HEADERFUNCTION, take_header);
    curl.easy_setopt(handle, CURLOPT_HEADERDATA, transfer);
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_body);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, running);
    curl.easy_setopt(handle, CURLOPT_ERRORBUFFER, running->message);
    if (authorities)
        curl.easy_setopt(handle, CURLOPT_CAINFO, authorities);
    curl.multi_add_handle(pool, handle);
}

static char *explain(const struct running *running, CURLcode code)
{
    if (code == CURLE_OPERATION_TIMEDOUT)
        return g_strdup_printf("timed out: next to nothing came for %ld s; "
                               "READSCOPE_HTTP_TIMEOUT gives it longer",
                               timeout_seconds());
    const char *message = *running->message ? running->message : curl.easy_strerror(code);
    return g_strconcat(code == CURLE_PARTIAL_FILE ? "the body is short: " : "", message,
                       code == CURLE_PEER_FAILED_VERIFICATION
                           ? "; SSL_CERT_FILE names the certificates to trust"
                           : "",
                       NULL);
}

static bool finish(CURLM *pool, struct running *running, CURLcode code)
{
    struct transfer *transfer = running->transfer;
    const char *final_url = NULL;
    curl.easy_getinfo(running->handle, CURLINFO_RESPONSE_CODE, &transfer->status);
    curl.easy_getinfo(running->handle, CURLINFO_EFFECTIVE_URL, &final_url);
    transfer->final_url = g_strdup(final_url);
    if (code != CURLE_OK && !transfer->is_too_long)
        transfer->failure = explain(running, code);
    curl.multi_remove_handle(pool, running->handle);
    curl.easy_cleanup(running->handle);
    running->handle = NULL;
    return code == CURLE_OK && transfer->status == 206;
}

bool transfers_run(const char *url, struct transfer *transfers, unsigned count, GError **error)
{
    static GMutex lock;
    static CURLM *pool; /* keeps connections open from one call to the next */
    MUTEX_HELD(&lock);
    static const char *const names[] = {CURL_FUNCTIONS(LIBRARY_NAME) NULL};
    if (!pool && !library_load("libcurl.so.4", names, &curl, error))
        return false;
    pool = pool ?: curl.multi_init();

    struct running places[PARALLEL_REQUESTS] = {0};
    for (unsigned started = 0, finished = 0; finished < count;) {
        for (unsigned i = 0; i < PARALLEL_REQUESTS && started < count; i++)
            if (!places[i].handle) {
                places[i] = (struct running){.transfer = &transfers[started++]};
                start(pool, url, &places[i]);
            }
        int left;
        unsigned finished_before = finished;
        curl.multi_perform(pool, &left);
        for (const CURLMsg *done; (done = curl.multi_info_read(pool, &left)); finished++) {
            struct running *place = places;
            while (place->handle != done->easy_handle)
                place++;
            if (!finish(pool, place, done->data.result))
                count = started;
        }
        if (finished == finished_before)
            curl.multi_poll(pool, NULL, 0, 1000, NULL);
    }
    return true;
}

void transfer_clear(struct transfer *transfer)
{
    if (transfer->body)
        g_string_free(transfer->body, TRUE);
    free_all(transfer->content_range, transfer->etag, transfer->modified, transfer->encoding,
             transfer->final_url, transfer->failure);
}
