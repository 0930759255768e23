/* The files that are URLs, and what came over the network unrecorded. */
#include "analyzer/trace/selection.h"
#include "analyzer/trace/store.h"
#include "common/text.h"

static const uint64_t MUCH_RECEIVED = 256 << 10;

static const char *local_path_of(const struct trace *trace, const char *url)
{
    const struct local_copy *longest = NULL;
    const char *rest = NULL;
    FOR_EACH(const struct local_copy, copy, trace->store->local_copies) {
        const char *after = text_after(url, copy->prefix);
        if (after && (!*after || *after == '/') && (!rest || after > rest)) {
            longest = copy;
            rest = after;
        }
    }
    g_autofree char *name = rest ? g_uri_unescape_string(rest, NULL) : NULL;
    if (!name || strstr(name, "/../") || g_str_has_suffix(name, "/.."))
        return NULL;
    g_autofree char *path = g_build_filename(longest->folder, name, NULL);
    return g_string_chunk_insert(trace->store->strings, path);
}

void urls_settle(struct trace *trace)
{
    FOR_EACH(struct trace_file, file, trace->files) {
        if (!file->is_url)
            continue;
        file->is_runtime = false;
        file->local_path = local_path_of(trace, file->path);
        file->modified_ns = trace_host(trace, 0)->realtime_ns + trace->duration_ns;
    }
}

void warn_of_network(struct trace_selection *selection)
{
    static const char *const CAUSES[TRACE_UNDECODED_KINDS] = {
        [TRACE_UNDECODED_PLAIN] = "they were not HTTP/1 or HTTP/2, or were received past the hooks",
        [TRACE_UNDECODED_TLS] = "their TLS is built in, as in Rust and Java, or holds no HTTP",
        [TRACE_UNDECODED_PTRACE] =
            "the ptrace engine, which runs Go and static programs, decodes none",
    };
    uint64_t received = 0, undecoded[TRACE_UNDECODED_KINDS] = {0};
    FOR_EACH(const struct image, image, selection->trace->store->images) {
        if (image->process == TRACE_NONE || !selection->processes[image->process])
            continue;
        received += image->header.network_bytes;
        for (unsigned kind = 0; kind < TRACE_UNDECODED_KINDS; kind++)
            undecoded[kind] += image->header.undecoded_bytes[kind];
    }
    for (unsigned kind = 0; kind < TRACE_UNDECODED_KINDS; kind++)
        if (undecoded[kind])
            trace_selection_warn(
                selection, true,
                "incomplete: %s bytes came over connections that could not be decoded: %s; "
                "to count such a client's requests, record with --serve DIR and point it at "
                "$READSCOPE_URL",
                human_count(undecoded[kind]).text, CAUSES[kind]);
    if (received >= MUCH_RECEIVED)
        trace_selection_warn(selection, false,
                             "the run received %s from the network, which is not counted here; "
                             "record with --http to count its requests",
                             human_size(received).text);
}
