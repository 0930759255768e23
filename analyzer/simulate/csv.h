/* Splits delimited text into fields, as spreadsheets and logs write it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Cuts `text` up in place and points `fields` at the pieces, unquoted and trimmed. A separator of
 * ' ' stands for any run of blanks.
 */
void csv_split(char *text, char separator, GPtrArray *fields);

/* Whether the text stops inside a quoted field, which then goes on in the next line. */
bool csv_ends_in_quotes(const char *text, char separator, bool starts_in_quotes);

/*
 * Reads a whole number: plain, hexadecimal, with a fraction of zeros or an exact exponent, or with
 * grouped thousands where the separator leaves no doubt about those. Returns NULL, or what is wrong
 * with it.
 */
const char *csv_parse_count(const char *field, char separator, uint64_t *count);
