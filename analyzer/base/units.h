/* Numbers as people write and read them. Nothing here depends on the locale. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* An error quotes the text and says what was expected; the caller prefixes where it stood. */
bool parse_count(const char *text, uint64_t *count, GError **error);
bool parse_number(const char *text, double *number, GError **error); /* finite; may be negative */

/* 4096, 64k, 64KiB, 5MB, 1.5 mib. A letter alone is binary; kB, MB and GB are decimal. */
bool parse_size(const char *text, uint64_t *bytes, GError **error);

/* 1.5 (seconds), 20ms, 5us, 3ns, 2s, 10m, 1h. May be negative. */
bool parse_duration(const char *text, double *seconds, GError **error);

/* "5%" or "5" gives 0.05. */
bool parse_percentage(const char *text, double *fraction, GError **error);

/* Returned by value, to use within one expression: printf("%s", human_size(n).text). */
struct human {
    char text[40];
};

struct human human_count(uint64_t count);    /* 1,234,567 */
struct human human_size(uint64_t bytes);     /* 512 B, 1.30 KiB, 47.2 MiB */
struct human human_duration(double seconds); /* 850 ns, 12.3 ms, 1.50 s, 2m 05s */
struct human human_number(double number);    /* 0.0123, 12.3, 1,234: three digits or more */
struct human human_percentage(double fraction);

/* "" or "s", to follow a noun. */
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
