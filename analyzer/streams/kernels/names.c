#include "analyzer/streams/kernels/reading.h"

#define OPENING "kernel("

static const char *find_name_start(struct slice arguments)
{
    const char *end = slice_end(arguments);
    for (const char *at = arguments.text; (at = slice_find(slice_between(at, end), OPENING)); at++)
        if (at == arguments.text || at[-1] == ' ' || at[-1] == '(')
            return at + strlen(OPENING);
    return NULL;
}

struct slice kernel_name_in_arguments(struct slice arguments)
{
    const char *start = find_name_start(arguments), *end = slice_end(arguments);
    if (!start)
        return (struct slice){arguments.text, 0};

    /* The next argument is the surest end, since a name that was shortened may not balance. */
    const char *next = slice_find(slice_between(start, end), ") function_address(");
    if (next)
        return slice_between(start, next);
    size_t depth = 1;
    for (const char *at = start; at < end; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0)
            return slice_between(start, at);
    }
    return slice_between(start, end);
}

struct slice kernel_name_trimmed(struct slice name)
{
    static const char *const marks[] = {" [clone .kd]", " (.kd)", ".kd"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (slice_ends_with(name, marks[i]))
            name.length -= strlen(marks[i]);
    return name;
}
