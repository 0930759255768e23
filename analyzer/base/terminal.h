/* What a stream can show: colour, and how many columns. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_ACCENT,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
};

/* Only on a terminal that is not dumb, and never under NO_COLOR. */
bool terminal_has_colour(FILE *stream);

/* The terminal's width, or 0 when the stream is not one. */
unsigned terminal_columns(FILE *stream);

/* Appends `text` as it is, in the style if `colour`. */
void terminal_append_styled(GString *out, const char *text, enum style style, bool colour);

/* The columns that valid UTF-8 takes. */
size_t terminal_text_width(const char *text);
