/* The ways in which log lines tell the time. */
#include "analyzer/streams/ib_trace/reading.h"

#include "analyzer/input/lanes.h"

#define SECOND INT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

enum {
    FIRST_YEAR = 1970,
    LAST_YEAR = 2100,
    UNIX_EPOCH_JULIAN_DAY = 719163, /* as GDate counts, from the year 1 */
};

struct scanner {
    const char *at, *end;
};

static bool at_digit(const struct scanner *scanner)
{
    return scanner->at < scanner->end && is_digit(*scanner->at);
}

static bool take(struct scanner *scanner, char wanted)
{
    if (scanner->at == scanner->end || *scanner->at != wanted)
        return false;
    scanner->at++;
    return true;
}

/* Takes up to `most` digits, and returns how many there were. */
static inline int take_digits(struct scanner *scanner, int most, int64_t *value)
{
    const char *digits = scanner->at;
    int count = 0, room = (int)MIN(most, scanner->end - digits);
    int64_t sum = 0;
    for (; count < room && is_digit(digits[count]); count++)
        sum = sum * 10 + (digits[count] - '0');
    scanner->at += count;
    *value = sum;
    return count;
}

static bool take_fraction(struct scanner *scanner, int64_t *ns)
{
    int count = take_digits(scanner, 9, ns);
    for (int i = count; i < 9; i++)
        *ns *= 10;
    return count > 0;
}

/* Of eight digits, by adding neighbours in three steps. */
static inline int64_t value_of_eight(const char *digits)
{
    uint64_t word;
    memcpy(&word, digits, sizeof word);
    word = (GUINT64_FROM_LE(word) & 0x0f0f0f0f0f0f0f0f) * (10 << 8 | 1) >> 8;
    word = (word & 0x00ff00ff00ff00ff) * (100 << 16 | 1) >> 16;
    return (int64_t)((word & 0x0000ffff0000ffff) * (UINT64_C(10000) << 32 | 1) >> 32);
}

/* What ROS writes on every line, at the end of `text`: "[1712345678.123456789]", until the year
 * 2096. */
static inline bool take_ros_stamp(struct slice text, int64_t *ns)
{
    if (text.length < 22)
        return false;
    const char *bracket = slice_end(text) - 22;
    lane_hits seconds = (lanes)(lanes_at(bracket + 1) - '0') >= 10;
    lane_hits fraction = (lanes)(lanes_at(bracket + 12) - '0') >= 10;
    if (*bracket != '[' || bracket[1] > '3' || bracket[11] != '.' || lanes_first(seconds) != 10 ||
        lanes_first(fraction) != 9)
        return false;
    *ns = (value_of_eight(bracket + 1) * 100 + (bracket[9] - '0') * INT64_C(10) +
           (bracket[10] - '0')) *
              SECOND +
          value_of_eight(bracket + 12) * 10 + (bracket[20] - '0');
    return true;
}

const char *ib_find_seconds_stamp(struct slice text, int64_t *ns)
{
    /* Points are rarer than brackets in a header. */
    const char *end = slice_end(text);
    for (const char *point = text.text; (point = lanes_find(point, end, '.')) < end; point++) {
        const char *first = point;
        int64_t seconds = 0, fraction;
        for (int64_t unit = 1; unit <= SECOND && first > text.text && is_digit(first[-1]);
             unit *= 10)
            seconds += (*--first - '0') * unit;
        struct scanner scanner = {point + 1, end};
        if (first < point && first > text.text && first[-1] == '[' &&
            take_fraction(&scanner, &fraction) && take(&scanner, ']') &&
            seconds < SLICE_INTEGER_LIMIT / SECOND) {
            *ns = seconds * SECOND + fraction;
            return scanner.at;
        }
    }
    return NULL;
}

static bool take_time_of_day(struct scanner *scanner, int64_t *ns)
{
    int64_t hour, minute, second, fraction = 0;
    if (take_digits(scanner, 2, &hour) != 2 || !take(scanner, ':') ||
        take_digits(scanner, 2, &minute) != 2 || !take(scanner, ':') ||
        take_digits(scanner, 2, &second) != 2 || hour > 23 || minute > 59 || second > 60)
        return false;
    if (take(scanner, '.') || take(scanner, ','))
        take_fraction(scanner, &fraction);
    *ns = hour * HOUR + minute * MINUTE + second * SECOND + fraction;
    return true;
}

static bool take_date(struct scanner *scanner, int64_t *ns)
{
    int64_t year, month, day;
    if (take_digits(scanner, 4, &year) != 4 || !(take(scanner, '-') || take(scanner, '/')) ||
        take_digits(scanner, 2, &month) != 2 || !(take(scanner, '-') || take(scanner, '/')) ||
        take_digits(scanner, 2, &day) != 2 || year < FIRST_YEAR || year > LAST_YEAR || month < 1 ||
        month > 12 || day < 1 || day > 31)
        return false;
    GDate first = {0};
    g_date_set_dmy(&first, 1, month, year);
    *ns = (g_date_get_julian(&first) + day - 1 - UNIX_EPOCH_JULIAN_DAY) * DAY;
    return true;
}

static bool take_zone(struct scanner *scanner, int64_t *offset_ns)
{
    if (take(scanner, 'Z'))
        return true;
    int sign = take(scanner, '+') ? 1 : take(scanner, '-') ? -1 : 0;
    int64_t hours, minutes;
    if (sign == 0 || take_digits(scanner, 2, &hours) != 2)
        return false;
    take(scanner, ':');
    if (take_digits(scanner, 2, &minutes) != 2 || at_digit(scanner) || hours > 14)
        return false;
    *offset_ns = sign * (hours * HOUR + minutes * MINUTE);
    return true;
}

static struct ib_stamp find_date_and_time(struct slice text)
{
    for (const char *start = text.text; start < slice_end(text); start++) {
        struct scanner scanner = {start, slice_end(text)};
        int64_t date, time, offset = 0;
        if (take_date(&scanner, &date) && (take(&scanner, ' ') || take(&scanner, 'T')) &&
            take_time_of_day(&scanner, &time)) {
            bool zoned = take_zone(&scanner, &offset);
            return (struct ib_stamp){date + time - offset, .known = true, .zoneless = !zoned};
        }
    }
    return (struct ib_stamp){0};
}

static int64_t nearest_multiple(int64_t value, int64_t unit)
{
    return (value + (value < 0 ? -unit : unit) / 2) / unit * unit;
}

/* babeltrace2 prints no date by default, but LTTng's Python events carry one in `asctime`. */
static int64_t add_date(const struct ib_clock *clock, int64_t time_of_day, struct slice line)
{
    int64_t near = clock->previous_ns;
    if (!clock->started) {
        struct ib_stamp dated = find_date_and_time(line);
        near = dated.known ? dated.ns : clock->reference_ns;
    }
    int64_t ns = time_of_day + nearest_multiple(near - time_of_day, DAY);
    return CLAMP(ns, -DAY, SLICE_INTEGER_LIMIT - 2 * DAY);
}

/* Daylight saving shows as a jump of one hour, from the last minute of an hour to a first. */
static struct ib_stamp continue_zoneless(struct ib_clock *clock, int64_t ns)
{
    if (clock->started && ns % HOUR < MINUTE && clock->previous_ns % HOUR >= HOUR - MINUTE) {
        int64_t jump = nearest_multiple(ns - clock->previous_ns, HOUR);
        clock->just_changed = ABS(jump) == HOUR && ABS(clock->correction_ns - jump) <= HOUR;
        if (clock->just_changed)
            clock->correction_ns -= jump;
    }
    clock->started = true;
    clock->previous_ns = ns;
    return (struct ib_stamp){ns + clock->correction_ns, .known = true, .zoneless = true};
}

static __attribute__((noinline)) struct ib_stamp
find_any_stamp(struct ib_clock *clock, struct slice header, struct slice line)
{
    int64_t ns;
    struct scanner scanner = {header.text, slice_end(header)};
    bool bracketed = take(&scanner, '[');
    struct scanner after_bracket = scanner;
    if (bracketed && at_digit(&scanner) && take_time_of_day(&scanner, &ns) &&
        scanner.at[-3] != ':' && take(&scanner, ']'))
        return continue_zoneless(clock, add_date(clock, ns, line));
    if (ib_find_seconds_stamp(header, &ns))
        return (struct ib_stamp){ns, .known = true};

    for (scanner = after_bracket; bracketed && at_digit(&scanner);)
        scanner.at++;
    if (slice_to_integer(slice_between(after_bracket.at, scanner.at), &ns) && take(&scanner, ']'))
        return (struct ib_stamp){ns, .known = true};

    struct ib_stamp dated = find_date_and_time(header);
    if (dated.known)
        return dated.zoneless ? continue_zoneless(clock, dated.ns) : dated;
    if (take_time_of_day(&after_bracket, &ns))
        return continue_zoneless(clock, add_date(clock, ns, line));
    return dated;
}

struct ib_stamp ib_stamp_of(struct ib_clock *clock, const struct ib_line *line)
{
    clock->just_changed = false;
    int64_t ns;
    return take_ros_stamp(slice_between(line->whole.text, line->stamp_end), &ns)
               ? (struct ib_stamp){ns, .known = true}
               : find_any_stamp(clock, line->header, line->whole);
}

int64_t ib_offset_from_unix(int64_t unix_ns)
{
    time_t seconds = unix_ns / SECOND;
    struct tm local;
    return localtime_r(&seconds, &local) ? local.tm_gmtoff * SECOND : 0;
}
