/* What the reference says beside the commands' own tables. */
#pragma once

struct fact {
    const char *term;
    const char *meaning;
    const char *commands; /* "record run": whose man pages repeat it; NULL for all */
};

extern const char OVERVIEW[];

/* Each ends with an empty entry. */
extern const struct fact CONVENTIONS[], EXIT_STATUSES[], ENVIRONMENT[];
