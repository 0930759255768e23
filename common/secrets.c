#include "common/secrets.h"

#include "arch/syscall.h"
#include "common/text.h"

/* A path that has been tidied has one slash after the scheme. */
static char *authority_in(char *text)
{
    for (char *colon = text; *colon; colon++) {
        size_t start = colon - text;
        if (colon[0] != ':' || colon[1] != '/' || !start ||
            !((colon[-1] | ' ') >= 'a' && (colon[-1] | ' ') <= 'z'))
            continue;
        return colon + 2 + (colon[2] == '/');
    }
    return NULL;
}

void hide_secrets_of_url(char *text)
{
    char *authority = authority_in(text), *host = authority, *end = authority;
    if (!authority)
        return;
    for (bool is_in_path = false; *end && *end != '?' && *end != '#'; end++) {
        is_in_path |= *end == '/';
        host = *end == '@' && !is_in_path ? end + 1 : host;
    }
    memmove(authority, host, end - host);
    authority[end - host] = '\0';
}

void hide_query_of_name(char *path)
{
    char *query = (char *)text_past(path, "?");
    if (query && text_past(query, "="))
        query[-1] = '\0';
}

static size_t length_of_option(const char *word)
{
    size_t length = 2;
    if (word[0] != '-' || !word[1])
        return 0;
    while (word[1] == '-' && (word[length] == '-' || (word[length] >= 'a' && word[length] <= 'z')))
        length++;
    return !word[length] ? length : word[length] == '=' && word[1] == '-' ? length + 1 : 0;
}

static bool is_one_url(const char *word)
{
    for (const char *at = word; *at; at++)
        if ((unsigned char)*at <= ' ')
            return false;
    return text_after(word, "http://") || text_after(word, "https://");
}

size_t hide_secrets_of_command(char *words, size_t size)
{
    char *kept = words;
    struct stat status;
    for (char *word = words, *next; word < words + size; word = next) {
        next = word + strlen(word) + 1;
        char *value = word + length_of_option(word);
        if (is_one_url(value))
            hide_secrets_of_url(value);
        else if (word > words && *value &&
                 raw_syscall(SYS_newfstatat, AT_FDCWD, value, &status, 0) != 0)
            memcpy(value, "*", 2);
        size_t length = strlen(word) + 1;
        memmove(kept, word, length);
        kept += length;
    }
    return kept - words;
}
