#include "analyzer/streams/kernels/reading.h"

#define OPENING "kernel("

struct slice kernel_name_in_arguments(struct slice arguments)
{
    const char *start = arguments.text, *end = slice_end(arguments);
    while ((start = slice_find(slice_between(start, end), OPENING)) && start > arguments.text &&
           start[-1] != ' ' && start[-1] != '(')
        start++;
    if (!start)
        return (struct slice){arguments.text, 0};
    start += strlen(OPENING);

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

struct slice kernel_name_stem(struct slice name)
{
    name = slice_between(name.text, slice_find(name, ") ") ?: slice_end(name));
    /* A descriptor's mark, where a launch has it, also makes a cut. */
    while (slice_ends_with(name, ")"))
        name.length--;
    return name;
}
