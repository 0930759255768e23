#include "preload/shim.h"

#include "common/raw_memory.h"
#include "common/settings.h"

#define PRELOAD "LD_PRELOAD="

enum {
    OWN_VARIABLE_COUNT = 12,
    LONGEST_NAME = 32,
    LONGEST_VARIABLE = 128 << 10, /* the kernel's MAX_ARG_STRLEN */
    TEXT_SIZE = LONGEST_VARIABLE + 6 * PATH_MAX,
};

static bool is_own_variable(const char *variable)
{
    static const char *const NAMES[] = {ENV_OUTPUT,   ENV_LOADS,         ENV_BUFFERS, ENV_STACKS,
                                        ENV_DEADLINE, ENV_PHASE,         ENV_ORIGIN,  ENV_WATCH,
                                        ENV_BARRED,   ENV_PRELOAD_ADDED, ENV_HTTP,    ENV_SERVER};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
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

    char *end = buffer + text_format(buffer, capacity, PRELOAD);
    bool any = false;
    for (const char *entry = list; entries > added; entries--) {
        size_t length = 0;
        while (entry[length] && !is_separator(entry[length]))
            length++;
        if (!names_shim(entry, length)) {
            memcpy(end, entry - any, length + any);
            end += length + any;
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
    char *text, *end;
};

/* Leaves out a setting that has no value. */
static void add_setting(struct builder *builder, const char *name, const char *value)
{
    if (!*value)
        return;
    *builder->next++ = builder->text;
    builder->text +=
        text_format(builder->text, builder->end - builder->text, "%s=%s", name, value) + 1;
}

static void add_number(struct builder *builder, const char *name, uint64_t number)
{
    char digits[sizeof LARGEST_NUMBER];
    text_format(digits, sizeof digits, "%lu", number);
    add_setting(builder, name, number ? digits : "");
}

static void add_settings(struct builder *builder, struct process_view *process)
{
    add_setting(builder, ENV_OUTPUT, session.folder);
    add_setting(builder, ENV_LOADS, load_mode_name(session.load_mode));
    add_setting(builder, ENV_WATCH, watched_globs);
    add_setting(builder, ENV_SERVER, session.server);
    add_number(builder, ENV_HTTP, session.records_http);
    add_number(builder, ENV_STACKS, session.whole_stacks);
    add_number(builder, ENV_BUFFERS, session.buffer_threshold);
    add_number(builder, ENV_DEADLINE, session.deadline_ns == UINT64_MAX ? 0 : session.deadline_ns);
    add_number(builder, ENV_BARRED, session.sandbox_bars);
    add_number(builder, ENV_ORIGIN, session.origin);
    LOCKED(&process->phase_lock);
    add_setting(builder, ENV_PHASE, process->phase_name);
}

/* The shim follows what the program preloads. */
static char *make_preload(char *text, uintptr_t program_variable)
{
    bool has_own =
        program_variable && host_copy_string_in(text, program_variable, LONGEST_VARIABLE);
    text_format(text + (has_own ? strlen(text) : 0), sizeof PRELOAD + PATH_MAX,
                has_own ? ":%s" : PRELOAD "%s", session.library);
    return text;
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

bool environment_has(uintptr_t given, const char *start)
{
    const char *variable;
    for (; given && host_copy_in(&variable, given, sizeof variable) && variable;
         given += sizeof variable)
        if (variable_starts_with(variable, start))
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
    struct builder builder = {list, (char *)list + list_size, (char *)list + list_size + TEXT_SIZE};
    add_settings(&builder, thread->process);
    char **copied = builder.next, **preload = copied + count;
    if (!host_copy_in(copied, given, count * sizeof *copied))
        return ENVIRONMENT_UNREADABLE;
    bool has_output = false;
    for (size_t i = 0; i < count; i++) {
        has_output |= names_another_trace(copied[i], builder.end);
        if (variable_starts_with(copied[i], PRELOAD))
            preload = &copied[i]; /* the loader takes the last */
    }
    if (has_output && *preload)
        return ENVIRONMENT_HAS_OWN_TRACE;
    *preload = make_preload(builder.text, (uintptr_t)*preload);
    return ENVIRONMENT_READY;
}
