/*
 * Keeps text from users as text. Each function appends valid UTF-8 to `out`; a byte that is not
 * part of a character becomes the four characters \xNN, so that different names stay different.
 */
#pragma once

#include <glib.h>

void escape_utf8(GString *out, const char *text);     /* nothing more than the above */
void escape_terminal(GString *out, const char *text); /* control and direction characters */
void escape_markdown(GString *out, const char *text); /* safe in a table's cell too */
void escape_xml(GString *out, const char *text);      /* XML and HTML, text and attributes */

/* A whole field: quoted if need be, and with a ' before what a spreadsheet would run. */
void escape_csv(GString *out, const char *text);

/* A whole string with its quotes. It is safe inside an HTML script element too. */
void escape_json(GString *out, const char *text);

/* The result of any of the above as a new string: escaped(escape_xml, name). */
char *escaped(void (*escape)(GString *, const char *), const char *text);
