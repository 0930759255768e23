#include "preload/environment.h"

#include "common/raw_memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "preload/host.h"
#include "preload/session.h"

#include <string.h>

#define PRELOAD "LD_PRELOAD="

enum {
    OWN_VARIABLE_COUNT = 10,
    LONGEST_NAME = 32,
    LONGEST_VARIABLE = 128 << 10, /* the kernel's MAX_ARG_STRLEN */
    TEXT_SIZE = LONGEST_VARIABLE + 5 * PATH_MAX,
};

static bool is_own_variable(const char *variable)
{
    static const char *const NAMES[] = {ENV_OUTPUT,   ENV_LOADS,        ENV_BUFFERS, ENV_STACKS,
                                        ENV_DEADLINE, ENV_PHASE,        ENV_ORIGIN,  ENV_WATCH,
                                        ENV_BARRED,   ENV_PRELOAD_ADDED};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
        const char *rest = text_after(variable, NAMES[i]);
        if (rest && *rest == '=')
            return true;
    }
    return false;
}

static bool is_separator(char byte)
{
    return byte == ':' || byte == ' ';
}

static bool names_shim(const char *entry, size_t length)
{
    const char *own = path_base_name(session.library);
    size_t own_length = strlen(own);
    return length >= own_length && memcmp(entry + length - own_length, own, own_length) == 0 &&
           (length == own_length || entry[length - own_length - 1] == '/');
}

/* Returns the variable as it was before the shim and `added` last entries joined it, or NULL. */
static char *without_shim(const char *list, uint64_t added)
{
    size_t entries = 1, capacity = sizeof PRELOAD + strlen(list);
    for (const char *at = list; *at; at++)
        entries += is_separator(*at);
    char *buffer = raw_allocate(capacity);
    if (!buffer)
        return NULL;

    struct text kept = text_in(buffer, capacity);
    text_add(&kept, PRELOAD);
    bool any = false;
    for (const char *entry = list; entries > added; entries--) {
        size_t length = 0;
        while (entry[length] && !is_separator(entry[length]))
            length++;
        if (!names_shim(entry, length)) {
            text_add_bytes(&kept, entry - any, length + any);
            any = true;
        }
        entry += length + 1;
    }
    if (!any)
        raw_free(buffer, capacity);
    return any ? buffer : NULL;
}

void environment_hide_shim(char **environment)
{
    uint64_t added = 0;
    const char *count = environment_get(environment, ENV_PRELOAD_ADDED);
    if (count)
        text_parse_number(count, &added);

    char **kept = environment, **next = environment;
    for (; *next; next++) {
        const char *list = text_after(*next, PRELOAD);
        char *variable = list ? without_shim(list, added) : *next;
        if (variable && !is_own_variable(variable))
            *kept++ = variable;
    }
    while (kept < next)
        *kept++ = NULL;
}

struct builder {
    char **next;
    struct text text;
};

static struct text *start_variable(struct builder *builder, const char *name)
{
    builder->text.length += builder->text.length != 0; /* steps over the last one's terminator */
    *builder->next++ = builder->text.bytes + builder->text.length;
    text_add(&builder->text, name);
    text_add(&builder->text, "=");
    return &builder->text;
}

static void add_preload(struct builder *builder, uintptr_t program_variable)
{
    struct text *text = start_variable(builder, "LD_PRELOAD");
    if (program_variable &&
        host_copy_string_in(text->bytes + text->length, program_variable + strlen(PRELOAD),
                            LONGEST_VARIABLE)) {
        text->length += strlen(text->bytes + text->length);
        text_add(text, ":");
    }
    text_add(text, session.library);
}

static void add_settings(struct builder *builder, struct process_view *process)
{
    text_add(start_variable(builder, ENV_OUTPUT), session.folder);
    text_add(start_variable(builder, ENV_LOADS), load_mode_name(session.load_mode));
    if (session.whole_stacks)
        text_add(start_variable(builder, ENV_STACKS), "1");
    if (session.buffer_threshold)
        text_add_number(start_variable(builder, ENV_BUFFERS), session.buffer_threshold);
    if (session.deadline_ns != UINT64_MAX)
        text_add_number(start_variable(builder, ENV_DEADLINE), session.deadline_ns);
    if (watched_globs[0])
        text_add(start_variable(builder, ENV_WATCH), watched_globs);
    if (session.sandbox_bars)
        text_add_number(start_variable(builder, ENV_BARRED), session.sandbox_bars);
    if (session.origin)
        text_add_number(start_variable(builder, ENV_ORIGIN), session.origin);
    lock_acquire(&process->phase_lock);
    if (process->phase)
        text_add(start_variable(builder, ENV_PHASE), process->phase_name);
    lock_release(&process->phase_lock);
}

static bool count_variables(uintptr_t given, size_t *count)
{
    uintptr_t variable = given;
    for (*count = 0; variable; *count += variable != 0)
        if (!host_copy_in(&variable, given + *count * sizeof variable, sizeof variable))
            return false;
    return true;
}

static bool variable_starts_with(const char *variable, const char *prefix)
{
    char start[LONGEST_NAME];
    return host_copy_string_in(start, (uintptr_t)variable, sizeof start) &&
           text_after(start, prefix);
}

bool environment_only_lists_libraries(uintptr_t given)
{
    const char *variable;
    for (; given && host_copy_in(&variable, given, sizeof variable) && variable;
         given += sizeof variable)
        if (variable_starts_with(variable, "LD_TRACE_LOADED_OBJECTS="))
            return true;
    return false;
}

/* A program that runs itself again from /proc/self/environ passes this very trace on. */
static bool names_another_trace(const char *variable, char *scratch)
{
    return variable_starts_with(variable, ENV_OUTPUT "=") &&
           host_copy_string_in(scratch, (uintptr_t)variable + sizeof ENV_OUTPUT, PATH_MAX) &&
           strcmp(scratch, session.folder) != 0;
}

enum environment_outcome environment_for_exec(struct thread *thread, uintptr_t given)
{
    size_t count;
    if (!count_variables(given, &count))
        return ENVIRONMENT_UNREADABLE;
    size_t list_size = (count + OWN_VARIABLE_COUNT + 1) * sizeof(char *);
    size_t size = list_size + TEXT_SIZE + PATH_MAX; /* the last part is scratch */
    char **list = raw_allocate(size);
    if (!list)
        return ENVIRONMENT_NO_MEMORY;
    thread->exec_environment.memory = list;
    thread->exec_environment.size = size;

    /* Ours come first: the shim reads the first of a name, and drops them all. */
    struct builder builder = {list, text_in((char *)list + list_size, TEXT_SIZE)};
    add_settings(&builder, thread->process);
    char **copied = builder.next, **preload = copied + count;
    if (!host_copy_in(copied, given, count * sizeof *copied))
        return ENVIRONMENT_UNREADABLE;
    bool has_output = false;
    for (size_t i = 0; i < count; i++) {
        has_output |= names_another_trace(copied[i], (char *)list + list_size + TEXT_SIZE);
        if (variable_starts_with(copied[i], PRELOAD))
            preload = &copied[i]; /* the loader takes the last */
    }
    if (has_output && *preload)
        return ENVIRONMENT_HAS_OWN_TRACE;
    builder.next = preload;
    add_preload(&builder, (uintptr_t)*preload);
    return ENVIRONMENT_READY;
}
