/* For output of many short pieces, where GLib's call for each would take most of the time. */
#pragma once

#include <glib.h>
#include <string.h>

static inline void append_bytes(GString *out, const char *text, size_t length)
{
    if (out->len + length >= out->allocated_len) {
        g_string_append_len(out, text, (gssize)length);
        return;
    }
    *(char *)mempcpy(out->str + out->len, text, length) = '\0';
    out->len += length;
}
