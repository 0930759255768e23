#include "analyzer/base/terminal.h"

#include "analyzer/base/base.h"
#include <sys/ioctl.h>

static const int USUAL_COLUMNS = 100; /* for a terminal that does not know its size */

bool terminal_has_colour(FILE *stream)
{
    const char *refusal = g_getenv("NO_COLOR");
    return isatty(fileno(stream)) && !(refusal && *refusal) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

unsigned terminal_columns(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : USUAL_COLUMNS;
}

void terminal_append_styled(GString *out, const char *text, enum style style, bool colour)
{
    static const char *const CODES[] = {
        [STYLE_BOLD] = "1",  [STYLE_DIM] = "2",      [STYLE_ACCENT] = "36",
        [STYLE_GOOD] = "32", [STYLE_WARNING] = "33", [STYLE_BAD] = "1;31",
    };
    if (colour && style != STYLE_PLAIN && *text)
        g_string_append_printf(out, "\033[%sm%s\033[0m", CODES[style], text);
    else
        g_string_append(out, text);
}

size_t terminal_text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        width += character < 0x80                   ? 1
                 : g_unichar_iszerowidth(character) ? 0
                                                    : 1 + g_unichar_iswide(character);
    }
    return width;
}
