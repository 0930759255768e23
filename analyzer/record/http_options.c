#include "analyzer/record/http_options.h"

#include "analyzer/base/url.h"
#include "common/settings.h"

/* As the shim names it. */
static char *plain_prefix(const char *url)
{
    char *name = g_strdup(url_name(url)), *authority = strstr(name, "://") + 3;
    char *path = strchrnul(authority, '/');
    for (char *letter = name; letter < path; letter++)
        *letter = g_ascii_tolower(*letter);
    const char *port = g_str_has_prefix(name, "https") ? ":443" : ":80";
    if (path - authority > (ptrdiff_t)strlen(port) && g_str_has_prefix(path - strlen(port), port))
        memmove(path - strlen(port), path, strlen(path) + 1);
    while (g_str_has_suffix(authority, "/"))
        *strrchr(authority, '/') = '\0';
    return name;
}

static bool add_copy(GPtrArray *copies, const char *option, const char *url, const char *path,
                     GError **error)
{
    char *real = realpath(path, NULL);
    if (!real)
        return fail(error, "%s: %s: %s", option, path, g_strerror(errno));
    g_ptr_array_add(copies, plain_prefix(url));
    g_ptr_array_add(copies, real);
    return true;
}

/* A signed URL has = in its query, and so may the name of a folder: the first that fits is it. */
static bool add_local(GPtrArray *copies, const char *pair, GError **error)
{
    const char *equals = strchr(pair, '=');
    if (!is_url(pair) || !equals)
        return fail_usage(error,
                          "--local: give URL_PREFIX=DIR, as in https://example.org/data=./data");
    while (strchr(equals + 1, '=') && !g_file_test(equals + 1, G_FILE_TEST_EXISTS))
        equals = strchr(equals + 1, '=');
    g_autofree char *url = g_strndup(pair, equals - pair);
    return add_copy(copies, "--local", url, equals + 1, error);
}

static bool check_usage(const struct arguments *arguments, GError **error)
{
    bool serves = option_given(arguments, "serve"), decodes = option_given(arguments, "http");
    if (!serves && (option_given(arguments, "latency") || option_given(arguments, "bandwidth")))
        return fail_usage(error, "--%s needs --serve",
                          option_given(arguments, "latency") ? "latency" : "bandwidth");
    if (!decodes && option_given(arguments, "local"))
        return fail_usage(error, "--local needs --http");
    if ((serves || decodes) && option_given(arguments, "attach"))
        return fail_usage(error, "--%s needs a command to start, so it cannot go with -p",
                          serves ? "serve" : "http");
    return option_integer(arguments, "bandwidth", 1) ||
           fail_usage(error, "--bandwidth must be more than 0");
}

bool http_options_read(const struct arguments *arguments, struct record_options *options,
                       GError **error)
{
    GPtrArray *copies = options->local_copies;
    const char *served = option_text(arguments, "serve", NULL);
    if (!check_usage(arguments, error) ||
        (served && !add_copy(copies, "--serve", SERVED_ORIGIN, served, error)))
        return false;
    if (served && !g_file_test(served, G_FILE_TEST_IS_DIR))
        return fail(error, "--serve: %s is not a folder; give the one that holds it", served);
    options->http = option_given(arguments, "http");
    options->server = (struct server_settings){served ? copies->pdata[1] : NULL,
                                               option_real(arguments, "latency", 0),
                                               option_integer(arguments, "bandwidth", 0)};
    for (const char *const *pair = option_list(arguments, "local"); *pair; pair++)
        if (!add_local(copies, *pair, error))
            return false;
    return true;
}
