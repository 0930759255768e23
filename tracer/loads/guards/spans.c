/* What follows a range across its spans, in the engine and in the runtime alike. */
#include "tracer/loads/guards/engine.h"

void spans_of_files(uintptr_t start, uintptr_t end, file_bytes_visitor *visit, void *context)
{
    struct file_bytes run = {0};
    struct guard_span span;
    for (uintptr_t at = start; at < end; at = span.end) {
        guards_span_at(at, &span);
        struct file_bytes part = {span.file, span.offset + (at - span.start),
                                  (span.end < end ? span.end : end) - at};
        if (part.file == run.file && part.offset == run.offset + run.length) {
            run.length += part.length;
            continue;
        }
        if (run.file)
            visit(context, run);
        run = part;
    }
    if (run.file)
        visit(context, run);
}

static bool copy(char *ours, uintptr_t theirs, size_t size, bool inwards)
{
    for (size_t part; (part = size); ours += part, theirs += part, size -= part)
        if (!guards_copy_part(ours, theirs, &part, inwards))
            return false;
    return true;
}

bool host_copy_in(void *to, uintptr_t from, size_t size)
{
    return copy(to, from, size, true);
}

bool host_copy_out(uintptr_t to, const void *from, size_t size)
{
    return copy((char *)from, to, size, false);
}
