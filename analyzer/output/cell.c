#include "analyzer/output/cell.h"

#include "analyzer/output/digits.h"

static const int BAR_WIDTH = 24;

static bool is_missing(struct cell cell)
{
    return cell.type <= CELL_NULL || (cell_holds_real(cell) && !isfinite(cell.real));
}

bool cell_is_empty(struct cell cell)
{
    if (is_missing(cell))
        return true;
    return cell_holds_text(cell)   ? !*cell.text
           : cell_holds_real(cell) ? cell.real == 0
                                   : !cell.count;
}

static void append_bar(GString *out, double fraction)
{
    static const char *const EIGHTHS[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    unsigned eighths = (unsigned)ceil(CLAMP(fraction, 0, 1) * BAR_WIDTH * 8);
    for (; eighths >= 8; eighths -= 8)
        g_string_append(out, "█");
    g_string_append(out, EIGHTHS[eighths]);
}

static void append_dollars(GString *out, double dollars)
{
    double size = fabs(dollars);
    int decimals = size == 0 || size >= 0.1 ? 2 : MIN(1 - (int)floor(log10(size)), 12);
    g_string_append_printf(out, "%s$%.*f", dollars < 0 ? "-" : "", decimals, size);
}

static uint64_t append_sign(GString *out, int64_t integer)
{
    if (integer < 0)
        g_string_append_c(out, '-');
    return integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
}

void cell_append_human(GString *out, struct cell cell, void (*escape)(GString *, const char *))
{
    switch (is_missing(cell) && cell.type != CELL_NONE ? CELL_NULL : cell.type) {
    case CELL_NONE:
        break;
    case CELL_NULL:
        g_string_append_c(out, '-');
        break;
    case CELL_TEXT:
    case CELL_PATH:
    case CELL_JSON:
        escape(out, cell.text);
        break;
    case CELL_BOOL:
        g_string_append(out, cell.count ? "yes" : "no");
        break;
    case CELL_COUNT:
        g_string_append(out, human_count(cell.count).text);
        break;
    case CELL_ID:
        digits_append(out, cell.count);
        break;
    case CELL_BYTES:
        g_string_append(out, human_size(cell.count).text);
        break;
    case CELL_NANOSECONDS:
        g_string_append(out, human_duration((double)cell.count / 1e9).text);
        break;
    case CELL_INTEGER:
        g_string_append(out, human_count(append_sign(out, cell.integer)).text);
        break;
    case CELL_REAL:
    case CELL_FLOAT:
        g_string_append(out, human_number(cell.real).text);
        break;
    case CELL_SECONDS:
        g_string_append(out, human_duration(cell.real).text);
        break;
    case CELL_RATIO:
        g_string_append_printf(out, "%sx", human_number(cell.real).text);
        break;
    case CELL_FRACTION:
        escape(out, human_percentage(cell.real).text);
        break;
    case CELL_DOLLARS:
        append_dollars(out, cell.real);
        break;
    case CELL_BAR:
        append_bar(out, cell.real);
        break;
    }
}

/* Most numbers have at most three decimals, and those need neither printf nor strtod. */
static bool append_thousandths(GString *out, double real, bool keeps_point)
{
    double thousandths = nearbyint(fabs(real) * 1000);
    if (thousandths >= 1e15 || thousandths / 1000 != fabs(real))
        return false;
    size_t start = out->len, room = 2 * (size_t)DIGITS_MAX;
    char *end =
        (start + room < out->allocated_len ? out : g_string_set_size(out, start + room))->str +
        start;
    if (signbit(real))
        *end++ = '-';
    end = digits_put(end, (uint64_t)thousandths / 1000);
    unsigned fraction = (uint64_t)thousandths % 1000;
    /* Which digits are zeros cannot be foreseen, so all are written, and the end moves back. */
    digits_put_group(end, digits_spread(fraction), 4);
    *end = '.';
    end += 2 * (fraction || keeps_point) + (fraction % 100 != 0) + (fraction % 10 != 0);
    *end = '\0';
    out->len = end - out->str;
    return true;
}

/* The fewest digits that read back as the same number. */
static void append_real(GString *out, double real)
{
    if (append_thousandths(out, real, false))
        return;
    static const char *const FORMATS[] = {"%.15g", "%.16g", "%.17g"};
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, FORMATS[i], real), NULL) == real)
            break;
    g_string_append(out, text);
}

static void append_float(GString *out, double real)
{
    if (append_thousandths(out, real, true))
        return;
    size_t start = out->len;
    append_real(out, real);
    if (!strpbrk(out->str + start, ".e"))
        g_string_append(out, ".0");
}

void cell_append_json(GString *out, struct cell cell)
{
    if (is_missing(cell))
        g_string_append(out, "null");
    else if (cell.type == CELL_JSON)
        append_bytes(out, cell.text, strlen(cell.text));
    else if (cell_holds_text(cell))
        escape_json(out, cell.text);
    else if (cell.type == CELL_BOOL)
        append_bytes(out, cell.count ? "true" : "false", cell.count ? 4 : 5);
    else if (cell.type == CELL_FLOAT)
        append_float(out, cell.real);
    else if (cell_holds_real(cell))
        append_real(out, cell.real);
    else
        digits_append(out, cell.type == CELL_INTEGER ? append_sign(out, cell.integer) : cell.count);
}

void cell_append_csv(GString *out, struct cell cell)
{
    if (cell_holds_text(cell))
        escape_csv(out, cell.text);
    else if (!is_missing(cell))
        cell_append_json(out, cell);
}
