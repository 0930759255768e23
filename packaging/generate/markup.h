/* The few kinds of block that the reference needs, in each language that it is written in. */
#pragma once

#include <glib.h>

struct markup {
    void (*section)(GString *out, const char *title);
    void (*paragraph)(GString *out, const char *text);
    void (*code)(GString *out, const char *lines); /* each ends with a newline */

    /* A list of terms and their meanings. */
    void (*start_list)(GString *out, const char *heading);
    void (*entry)(GString *out, const char *term, const char *meaning);

    /* An entry for the command at `path`, which leads to its page. */
    void (*command_entry)(GString *out, const char *path, const char *summary);
};

extern const struct markup MAN_MARKUP, MARKDOWN_MARKUP;

/* The head of the man page called `name`, and its last section, which names other pages. */
void man_start(GString *out, const char *name, const char *summary);
void man_see_also(GString *out, const char *const *names);
