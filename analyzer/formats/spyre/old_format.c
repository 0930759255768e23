/*
 * Only IBM's closed libaiumonitor, a Python module, knows the old format. It runs in a process for
 * each file, which stays for later readings and ends when this one does.
 */
#include "analyzer/formats/spyre/snapshot.h"

#include <poll.h>
#include <sys/socket.h>

#define LIMIT_SECONDS 10 /* for one answer; the script ends itself then */
#define ANSWER_LIMIT 65536

extern const char spyre_old_format_script[];

struct helper {
    int socket;
    bool is_asked;
    GString *answer;
    char *failure; /* why it will never answer; or NULL */
};

/* Ctrl-C must not end it in the middle of the last reading. */
static void leave_terminal(UNUSED void *nothing)
{
    setsid();
}

/* It is no child of this process, so that those who wait for any child do not meet it. */
static void start(struct helper *helper, const char *path)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        helper->failure = g_strdup(g_strerror(errno));
        return;
    }
    const char *python = g_getenv("READSCOPE_PYTHON");
    const char *words[] = {python && *python ? python : "python3",
                           "-c",
                           spyre_old_format_script,
                           path,
                           G_STRINGIFY(LIMIT_SECONDS),
                           NULL};
    g_autoptr(GError) error = NULL;
    if (!g_spawn_async_with_fds(NULL, (char **)words, NULL,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
                                    G_SPAWN_STDERR_TO_DEV_NULL,
                                leave_terminal, NULL, NULL, ends[1], -1, -1, &error))
        helper->failure = g_strdup(error->message);
    helper->socket = ends[0];
    close(ends[1]);
}

static struct helper *helper_for(const char *path)
{
    static GHashTable *helpers;
    if (!helpers)
        helpers = g_hash_table_new(g_str_hash, g_str_equal);
    struct helper *helper = g_hash_table_lookup(helpers, path);
    if (!helper) {
        helper = on_heap((struct helper){.answer = g_string_new(NULL)});
        g_hash_table_insert(helpers, g_strdup(path), helper);
        start(helper, path);
    }
    return helper;
}

/* A question that is still open at the deadline is taken up by the next call. */
static bool await_answer(struct helper *helper, int64_t deadline_us)
{
    if (!helper->failure && !helper->is_asked) {
        g_string_truncate(helper->answer, 0);
        helper->is_asked = true;
        send(helper->socket, "?", 1, MSG_NOSIGNAL);
    }
    while (!helper->failure && helper->is_asked) {
        int64_t left_us = MAX(deadline_us - g_get_monotonic_time(), 0);
        int ready =
            poll(&(struct pollfd){helper->socket, POLLIN, 0}, 1, (int)((left_us + 999) / 1000));
        if (ready == 0)
            return false;
        char piece[1024];
        ssize_t size = ready < 0 ? -1 : recv(helper->socket, piece, sizeof piece, 0);
        if (size < 0 && errno == EINTR)
            continue;
        if (size <= 0 || g_string_append_len(helper->answer, piece, size)->len > ANSWER_LIMIT)
            helper->failure = g_strdup(
                "Python crashed, or got stuck for the limit of " G_STRINGIFY(LIMIT_SECONDS) " s");
        else
            helper->is_asked = piece[size - 1] != '\n';
    }
    return !helper->failure;
}

struct spyre_snapshot *spyre_decode_answer(const char *answer, const struct spyre_types *types)
{
    struct spyre_snapshot *snapshot = spyre_snapshot_new(types);
    snapshot->is_old = true;
    g_auto(GStrv) words = g_strsplit_set(answer, " \n", -1);
    for (char **word = words; *word; word++) {
        char *digits = strchr(*word, '=');
        if (!digits)
            continue;
        *digits++ = '\0';
        const struct spyre_metric_type *type = spyre_find(types->metrics, 0, *word);
        struct spyre_value value = {.present = true};
        uint64_t integer;
        if (g_ascii_string_to_unsigned(digits, 10, 0, UINT64_MAX, &integer, NULL))
            value.integer = integer;
        else
            value.present = value.is_real =
                slice_to_double((struct slice){digits, strlen(digits)}, &value.real) &&
                isfinite(value.real);
        if (type)
            *spyre_value_of(snapshot, type) = value;
    }
    return snapshot;
}

struct spyre_snapshot *spyre_ask_library(const char *path, const struct spyre_types *types,
                                         double patience_seconds, GError **fault)
{
    if (patience_seconds >= SPYRE_FULL_PATIENCE)
        patience_seconds = LIMIT_SECONDS + SPYRE_FULL_PATIENCE;
    struct helper *helper = helper_for(path);
    bool answered =
        await_answer(helper, g_get_monotonic_time() + (int64_t)(patience_seconds * G_USEC_PER_SEC));
    if (answered && helper->answer->str[0] != '!')
        return spyre_decode_answer(helper->answer->str, types);

    g_autofree char *cause = g_strchomp(g_strdup(answered          ? helper->answer->str + 1
                                                 : helper->failure ? helper->failure
                                                                   : "it has not answered yet"));
    int code = (*fault)->code;
    g_clear_error(fault);
    g_set_error(fault, SPYRE_ERROR, code,
                SPYRE_OLD_FORMAT_TEXT
                ". IBM's libaiumonitor reads it, but gave no values (%s). It needs "
                "IBM's ibm-aiu-monitor package to be installed, for python3 or for the Python that "
                "READSCOPE_PYTHON names; spyremetrics is used where that has it",
                cause);
    return NULL;
}
