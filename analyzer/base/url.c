#include "analyzer/base/url.h"

bool is_url(const char *text)
{
    return !g_ascii_strncasecmp(text, "http://", 7) || !g_ascii_strncasecmp(text, "https://", 8);
}

const char *url_name(const char *url)
{
    if (!is_url(url))
        return url;
    const char *authority = strstr(url, "://") + 3;
    const char *at = memrchr(authority, '@', strcspn(authority, "/?#"));
    const char *host = at ? at + 1 : authority;
    g_autofree char *name =
        g_strdup_printf("%.*s%.*s", (int)(authority - url), url, (int)strcspn(host, "?#"), host);
    return g_intern_string(name);
}

char *url_child(const char *url, const char *name)
{
    int length = (int)strcspn(url, "?#");
    g_autofree char *encoded = g_uri_escape_string(name, "/", FALSE);
    return g_strdup_printf("%.*s%s%s%s", length, url, url[length - 1] == '/' ? "" : "/", encoded,
                           url + length);
}
