#include "analyzer/streams/ib_trace/reading.h"

#include "analyzer/input/lanes.h"

static bool is_name_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || character == '.';
}

static bool is_one_of(char character, const char *set)
{
    return character != '\0' && strchr(set, character);
}

size_t ib_remove_colours(char *text, size_t length)
{
    char *kept = memchr(text, IB_ESCAPE, length);
    if (!kept)
        return length;
    const char *end = text + length;
    for (const char *at = kept; at < end; at++) {
        if (*at != IB_ESCAPE)
            *kept++ = *at;
        else if (at + 1 < end && at[1] == '[')
            for (at += 2; at < end - 1 && (*at < '@' || *at > '~');)
                at++;
    }
    return kept - text;
}

/* Undoes babeltrace2's escapes in place. Returns what follows the closing quote, or NULL. */
static char *unescape_string(char *start, const char *end, struct slice *string)
{
    char *quote = memchr(start, '"', end - start);
    char *kept = quote ? memchr(start, '\\', quote - start) : NULL;
    if (!kept) {
        *string = slice_between(start, quote ? quote : start);
        return quote ? quote + 1 : NULL;
    }
    static const char letters[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
    for (char *at = kept; at < end; at++) {
        if (*at == '"') {
            *string = slice_between(start, kept);
            return at + 1;
        }
        bool escaped = *at == '\\' && at + 1 < end;
        at += escaped;
        *kept++ =
            escaped && is_one_of(*at, letters) ? meanings[strchr(letters, *at) - letters] : *at;
    }
    return NULL;
}

/* ... lttng_python:event: { cpu_id = 0 }, { asctime = "...", msg = "...", logger_name = "..." } */
static bool split_babeltrace(char *text, const char *payload, struct ib_line *line)
{
    const char *end = slice_end(line->whole);
    const char *field = slice_find(slice_between(payload, end), "msg = \"");
    if (!field)
        return false;
    line->header = slice_between(text, payload);
    char *string = text + (field - text) + strlen("msg = \"");
    /* Babeltrace 1 does not escape the quotes in a message. */
    if (slice_starts_with(slice_between(string, end), IB_STRUCTURED_PREFIX "{\"")) {
        line->message = slice_between(
            string, g_strrstr_len(string, end - string, "\", logger_name = \"") ?: end);
        return true;
    }
    const char *rest = unescape_string(string, end, &line->message);
    return rest && (slice_starts_with(line->message, IB_STRUCTURED_PREFIX) ||
                    slice_find(slice_between(rest, end), "logger_name = \"" IB_LOGGER_PREFIX));
}

static bool is_level(struct slice word)
{
    static const char *const levels[] = {"INFO",  "DEBUG", "WARN",     "WARNING",
                                         "ERROR", "FATAL", "CRITICAL", "TRACE"};
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++)
        if (word.length == strlen(levels[i]) &&
            g_ascii_strncasecmp(word.text, levels[i], word.length) == 0)
            return true;
    return false;
}

/* True after "[12.5] [other]: ", which opens another ROS logger's message. */
static bool is_in_foreign_ros_message(struct slice before)
{
    int64_t ignored;
    const char *at = ib_find_seconds_stamp(before, &ignored);
    if (!at || !slice_starts_with(slice_between(at, slice_end(before)), " ["))
        return false;
    const char *close = slice_find(slice_between(at, slice_end(before)), "]: ");
    return close && !is_level(slice_between(at + 2, close));
}

/* True for "... handler for ib_trace.policy ...", where a sentence only mentions the logger. */
static bool is_mention(struct slice before, struct slice after)
{
    if ((before.length > 0 && is_name_character(slice_end(before)[-1])) ||
        is_in_foreign_ros_message(before))
        return true;
    if (!slice_ends_with(before, " ") || (after.length > 0 && is_one_of(after.text[0], ":[")))
        return false;
    const char *word_end = slice_end(before) - 1, *word = word_end;
    while (word > before.text && g_ascii_islower(word[-1]))
        word--;
    bool whole_word = word == before.text || is_one_of(word[-1], " :");
    return word < word_end && whole_word && !is_level(slice_between(word, word_end));
}

static const char *skip(const char *at, const char *end, const char *set)
{
    while (at < end && is_one_of(*at, set))
        at++;
    return at;
}

static bool starts_message(struct slice text)
{
    return slice_starts_with(text, IB_STRUCTURED_PREFIX) || ib_event_tag_end(text);
}

/* Levels, threads, stamps and "file.py:12" can belong to a header. A plain word is prose. */
static bool is_header_token(struct slice token, struct slice rest)
{
    const char *next = skip(rest.text, slice_end(rest), " \t");
    if (is_level(token) || slice_ends_with(token, "Thread") || slice_ends_with(token, "Process") ||
        (next < slice_end(rest) && is_one_of(*next, "-|")))
        return true;
    for (size_t i = 0; i < token.length; i++)
        if (!g_ascii_isalpha(token.text[i]) && !is_one_of(token.text[i], "_,"))
            return true;
    return false;
}

/* Python's formats are free, so passes over whatever lies between the logger and the message. */
static const char *skip_header_tokens(const char *at, const char *end)
{
    static const char separators[] = " \t:|-])";
    const int MOST_TOKENS = 12;
    for (int count = 0; count < MOST_TOKENS && (at = skip(at, end, separators)) < end; count++) {
        const char *tag_end = ib_event_tag_end(slice_between(at, end));
        if (tag_end) {
            if (!starts_message(slice_between(skip(tag_end, end, separators), end)) &&
                !is_level(slice_between(at + 1, tag_end - 1)))
                return at;
            at = tag_end;
            continue;
        }
        const char *token_end = at + 1;
        while (token_end < end && !is_one_of(*token_end, " \t:|["))
            token_end++;
        if (starts_message(slice_between(at, end)) ||
            !is_header_token(slice_between(at, token_end), slice_between(token_end, end)))
            return at;
        at = token_end;
    }
    return at;
}

/* True for "[12.5] [", where a ROS logger's name follows. */
static bool ends_in_ros_stamp(struct slice before)
{
    return before.length > 3 && slice_ends_with(before, "] [") &&
           g_ascii_isdigit(slice_end(before)[-4]);
}

static inline __attribute__((always_inline)) bool split_log(const char *logger, bool surely_logger,
                                                            struct ib_line *line)
{
    const char *start = line->whole.text, *end = slice_end(line->whole);
    const char *logger_end = logger + strlen(IB_LOGGER_PREFIX);
    logger_end = lanes_past_word(logger_end, end, '.', '.');
    struct slice after = slice_between(logger_end, end);
    if (!surely_logger && is_mention(slice_between(start, logger), after))
        return false;
    const char *message = slice_starts_with(after, "]: [") ? logger_end + strlen("]: ")
                          : slice_starts_with(after, "]: ")
                              ? skip(logger_end + strlen("]: "), end, " ")
                              : skip_header_tokens(logger_end, end);
    line->message = slice_between(message, end);
    line->header = slice_between(start, line->message.text);
    return true;
}

/* A format of "%(message)s" alone names no logger; such a line must carry its own stamp. */
static bool split_bare(struct ib_line *line)
{
    line->header = (struct slice){line->whole.text, 0};
    line->message = line->whole;
    if (slice_starts_with(line->whole, IB_STRUCTURED_PREFIX))
        return true;
    const char *tag_end = ib_event_tag_end(line->whole);
    if (!tag_end)
        return false;
    struct slice rest =
        slice_between(skip(tag_end, slice_end(line->whole), " "), slice_end(line->whole));
    const char *word_end = rest.text;
    while (word_end < slice_end(rest) && is_name_character(*word_end))
        word_end++;
    return word_end < slice_end(rest) && *word_end == '=' &&
           slice_find(slice_between(tag_end, slice_end(rest)), " _ts_ns=");
}

static const char *find_logger(struct slice text)
{
    const char *end = slice_end(text);
    for (const char *block = text.text; block < end; block += sizeof(lanes)) {
        lane_hits hits = (lanes_at(block) == 'i') & (lanes_at(block + strlen("ib_trace")) == '.');
        for (unsigned places = lanes_mask(hits); places; places &= places - 1) {
            const char *at = block + __builtin_ctz(places);
            if (at < end && slice_starts_with(slice_between(at, end), IB_LOGGER_PREFIX))
                return at;
        }
    }
    return NULL;
}

/* Where the fields start in an event that babeltrace2 printed, or NULL for another line. */
static const char *find_babeltrace_payload(struct slice before_logger)
{
    const char *brace = memchr(before_logger.text, '{', before_logger.length);
    return brace && slice_find(slice_between(brace, slice_end(before_logger)), " = \"") ? brace
                                                                                        : NULL;
}

/* IB-Robot's emitter takes a logger of any name, and its analyzer goes by the message. */
static bool split_unnamed(char *text, struct ib_line *line)
{
    const char *message = slice_find(line->whole, IB_STRUCTURED_PREFIX "{");
    if (!message)
        return split_bare(line);
    line->header = slice_between(text, message);
    line->message = slice_between(message, slice_end(line->whole));
    const char *payload = find_babeltrace_payload(line->header);
    return !payload || split_babeltrace(text, payload, line);
}

bool ib_line_split(char *text, size_t length, struct ib_line *line)
{
    line->whole = (struct slice){text, length};
    line->stamp_end = text;
    const char *logger = find_logger(line->whole);
    if (!logger)
        return split_unnamed(text, line);
    if (ends_in_ros_stamp(slice_between(text, logger))) {
        line->stamp_end = logger - strlen(" [");
        return split_log(logger, true, line);
    }
    const char *payload = find_babeltrace_payload(slice_between(text, logger));
    return payload ? split_babeltrace(text, payload, line) : split_log(logger, false, line);
}
