#include "tracer/loads/guards/guards.h"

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
