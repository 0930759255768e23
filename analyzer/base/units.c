#include "analyzer/base/units.h"

#include "analyzer/base/base.h"
#include "common/text.h"

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

bool parse_count(const char *text, uint64_t *count, GError **error)
{
    const char *rest = text_parse_number(skip_spaces(text), count);
    if (!rest || *skip_spaces(rest))
        return fail(error, "'%s' is not a whole number from 0 to 2^64 - 1", text);
    return true;
}

/* Returns the unit that follows a decimal number, or NULL if there is no number. */
static char *split_number(const char *text, double *number)
{
    char *rest;
    text = skip_spaces(text);
    *number = g_ascii_strtod(text, &rest);
    if (rest == text || !isfinite(*number) || rest > text + strspn(text, "+-0123456789.eE"))
        return NULL;
    return g_strstrip(g_ascii_strdown(rest, -1));
}

bool parse_number(const char *text, double *number, GError **error)
{
    g_autofree char *unit = split_number(text, number);
    return (unit && !*unit) || fail(error, "'%s' is not a number", text);
}

/* Returns 0 for what is not a unit of size. */
static uint64_t bytes_in(const char *unit)
{
    static const char PREFIXES[] = "kmgtp";
    if (!*unit || g_str_equal(unit, "b"))
        return 1;
    const char *prefix = strchr(PREFIXES, *unit++);
    bool decimal = g_str_equal(unit, "b");
    if (!prefix || !(decimal || !*unit || g_str_equal(unit, "i") || g_str_equal(unit, "ib")))
        return 0;
    uint64_t bytes = 1;
    for (const char *step = PREFIXES; step <= prefix; step++)
        bytes *= decimal ? 1000 : 1024;
    return bytes;
}

bool parse_size(const char *text, uint64_t *bytes, GError **error)
{
    double number;
    g_autofree char *unit = split_number(text, &number);
    uint64_t scale = unit ? bytes_in(unit) : 0, whole;
    if (!scale || signbit(number) || (scale == 1 && number != floor(number)))
        return fail(error, "'%s' is not a size such as 4096, 64k, 64KiB or 5MB", text);

    /* A double would round whole numbers past 2^53. */
    const char *rest = text_parse_number(skip_spaces(text), &whole);
    if (rest && *rest != '.' && g_ascii_tolower(*rest) != 'e') {
        if (!__builtin_mul_overflow(whole, scale, bytes))
            return true;
    } else if (number * (double)scale < 0x1p64) {
        *bytes = (uint64_t)round(number * (double)scale);
        return true;
    }
    return fail(error, "'%s' is too large a size: the limit is 2^64 - 1", text);
}

bool parse_duration(const char *text, double *seconds, GError **error)
{
    static const struct {
        const char *name;
        double seconds;
    } UNITS[] = {{"", 1},      {"s", 1},  {"ms", 1e-3}, {"us", 1e-6}, {"µs", 1e-6},
                 {"ns", 1e-9}, {"m", 60}, {"min", 60},  {"h", 3600}};
    double number;
    g_autofree char *unit = split_number(text, &number);
    for (size_t i = 0; unit && i < G_N_ELEMENTS(UNITS); i++) {
        if (g_str_equal(unit, UNITS[i].name)) {
            *seconds = number * UNITS[i].seconds;
            return fabs(*seconds) * 1e9 < 0x1p63 ||
                   fail(error, "'%s' is too long a time: the limit is 292 years", text);
        }
    }
    return fail(error, "'%s' is not a time such as 1.5, 20ms or 10m", text);
}

bool parse_percentage(const char *text, double *fraction, GError **error)
{
    double number;
    g_autofree char *unit = split_number(text, &number);
    if (!unit || number < 0 || (*unit && !g_str_equal(unit, "%")))
        return fail(error, "'%s' is not a percentage such as 5%%", text);
    *fraction = number / 100;
    return true;
}

G_GNUC_PRINTF(1, 2) static struct human human_printf(const char *format, ...)
{
    struct human result;
    va_list values;
    va_start(values, format);
    g_vsnprintf(result.text, sizeof result.text, format, values);
    va_end(values);
    return result;
}

struct human human_count(uint64_t count)
{
    struct human digits = human_printf("%" PRIu64, count), result = {""};
    char *out = result.text;
    for (size_t i = 0, length = strlen(digits.text); i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits.text[i];
    }
    return result;
}

static struct human three_digits(double number, const char *unit)
{
    int decimals = fabs(number) < 9.995 ? 2 : fabs(number) < 99.95 ? 1 : 0;
    return human_printf("%.*f%s", decimals, number, unit);
}

struct human human_size(uint64_t bytes)
{
    static const char *const UNITS[] = {" KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    if (bytes < 1024)
        return human_printf("%" PRIu64 " B", bytes);
    double number = (double)bytes / 1024;
    size_t unit = 0;
    for (; number >= 1023.5; unit++)
        number /= 1024;
    return three_digits(number, UNITS[unit]);
}

struct human human_duration(double seconds)
{
    double size = fabs(seconds);
    const char *sign = seconds < 0 ? "-" : "";
    if (size == 0)
        return human_printf("0 s");
    if (size < 999.5e-9)
        return human_printf("%.0f ns", seconds * 1e9);
    if (size < 999.5e-6)
        return three_digits(seconds * 1e6, " µs");
    if (size < 999.5e-3)
        return three_digits(seconds * 1e3, " ms");
    if (size < 99.95)
        return three_digits(seconds, " s");
    if (!(size < 1e15))
        return human_printf("%.3g s", seconds);
    uint64_t whole = (uint64_t)round(size);
    if (whole < 3600)
        return human_printf("%s%" PRIu64 "m %02" PRIu64 "s", sign, whole / 60, whole % 60);
    return human_printf("%s%" PRIu64 "h %02" PRIu64 "m", sign, whole / 3600, whole / 60 % 60);
}

struct human human_number(double number)
{
    double size = fabs(number);
    if (size < 1 || !(size < 1e18))
        return human_printf("%.3g", number);
    if (size < 999.5)
        return three_digits(number, "");
    return human_printf("%s%s", number < 0 ? "-" : "", human_count((uint64_t)round(size)).text);
}

struct human human_percentage(double fraction)
{
    double percent = fraction * 100;
    /* Rounding never turns some into none, or nearly all into all. */
    if (percent > 0 && percent < 0.05)
        return human_printf("<0.1%%");
    if (percent >= 99.95 && percent < 100)
        return human_printf(">99.9%%");
    return human_printf("%.*f%%", percent == 0 || fabs(percent) >= 100 ? 0 : 1, percent);
}
