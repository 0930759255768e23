/* Whole numbers, as programs and spreadsheets write them. */
#include "analyzer/ranges/table.h"

static const char too_large[] = "is too large: the limit is 2^63 - 1";
static const char not_whole[] = "is not a whole number";

/* Appends the digits at `*text` to `*count`, which sticks at the maximum. Returns how many. */
static size_t take_digits(const char **text, unsigned base, uint64_t *count)
{
    size_t digits = 0;

    for (;; digits++) {
        char c = (*text)[digits];
        unsigned digit = base == 10 ? (unsigned)(c - '0') : (unsigned)g_ascii_xdigit_value(c);

        if (digit >= base)
            break;
        if (__builtin_mul_overflow(*count, base, count) ||
            __builtin_add_overflow(*count, digit, count))
            *count = UINT64_MAX;
    }
    *text += digits;
    return digits;
}

/* Returns the mark if `text` starts with one that has exactly three digits after it. */
static const char *group_mark(const char *text)
{
    static const char *const marks[] = {",", ".", " ", "'", "_", "\u00a0", "\u202f", "\u2019"};

    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (g_str_has_prefix(text, marks[i]) && strspn(text + strlen(marks[i]), "0123456789") == 3)
            return marks[i];
    return NULL;
}

static const char *take_groups(const char **text, char separator, uint64_t *count)
{
    const char *mark = group_mark(*text);
    unsigned groups = 0;

    for (; mark && group_mark(*text) == mark; groups++) {
        *text += strlen(mark);
        take_digits(text, 10, count);
    }
    if (groups == 1 && !**text && (*mark == '.' || (*mark == ',' && separator != ',')))
        return "could be thousands or a fraction; save the column without separators";
    return NULL;
}

/*
 * `text` follows the digits in `*count`. NumPy writes every digit, and R writes 1e+05 only when
 * that is exact; but a spreadsheet saves 1.05E+07 as it shows it.
 */
static const char *take_exponent(const char *text, uint64_t *count)
{
    const char *fraction = text + (*text == '.' || *text == ',');
    size_t places = strspn(fraction, "0123456789");
    const char *mark = fraction + places;
    uint64_t exponent = 0;

    if (g_ascii_tolower(*mark) != 'e')
        return not_whole;
    text = mark + 1 + (mark[1] == '+');
    if (!take_digits(&text, 10, &exponent) || *text)
        return not_whole;
    if (exponent > places && *mark == 'E')
        return "was rounded by a spreadsheet; format the column as whole numbers";
    if (exponent > 18)
        return too_large;
    for (size_t i = 0; i < MAX(exponent, places); i++) {
        char digit[2] = {i < places ? fraction[i] : '0', '\0'};

        if (i < exponent)
            take_digits(&(const char *){digit}, 10, count);
        else if (digit[0] != '0')
            return not_whole;
    }
    return NULL;
}

/* `text` follows the first `digits` digits, which are in `*count`. */
static const char *take_rest(const char *text, size_t digits, char separator, uint64_t *count)
{
    if (strpbrk(text, "eE"))
        return take_exponent(text, count);

    const char *fault = digits <= 3 && *count ? take_groups(&text, separator, count) : NULL;
    if (*text == '.' || *text == ',')
        text += 1 + strspn(text + 1, "0");
    return *text ? not_whole : fault;
}

const char *field_to_count(const char *field, char separator, uint64_t *count)
{
    const char *text = field + (*field == '+');
    bool is_hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');

    *count = 0;
    text += is_hex ? 2 : 0;

    size_t digits = take_digits(&text, is_hex ? 16 : 10, count);
    if (digits == 0)
        return !*field ? "is empty" : *field == '-' ? "is negative" : not_whole;

    const char *fault = !*text   ? NULL
                        : is_hex ? not_whole
                                 : take_rest(text, digits, separator, count);
    return !fault && *count > INT64_MAX ? too_large : fault;
}
