/* Tells the rows that a spreadsheet adds to a table from ranges, by their names and numbers. */
#include "analyzer/ranges/table.h"

/* In rising order of how surely a label means a total. Datasets are often called "mean". */
enum label {
    LABEL_NONE,
    LABEL_FILLER,
    LABEL_LEAST,
    LABEL_MOST,
    LABEL_STATISTIC,
    LABEL_OF_GROUP, /* "open Total" */
    LABEL_TOTAL,
    LABEL_SUBTOTAL,
};

static const char *const WORDS[] = {
    [LABEL_FILLER] = "grand sub all of the in bytes reads rows ranges length général general geral",
    [LABEL_LEAST] = "min minimum",
    [LABEL_MOST] = "max maximum",
    [LABEL_STATISTIC] =
        "average avg mean median count stdev result overall mittelwert "
        "durchschnitt anzahl moyenne nombre promedio recuento media média conteggio "
        "contagem gemiddelde aantal среднее количество 平均 平均值 计数 個数 평균 개수",
    [LABEL_OF_GROUP] = "",
    [LABEL_TOTAL] =
        "total totals grandtotal sum sums σ ∑ summe gesamt insgesamt gesamtsumme gesamtergebnis "
        "ergebnis somme totaux suma soma totale somma totaal eindtotaal som summa totalt ialt "
        "yhteensä razem łącznie celkem součet összesen toplam σύνολο итог итого всего сумма разом "
        "المجموع 合计 总计 汇总 合計 總計 総計 합계 총계 총합계",
    [LABEL_SUBTOTAL] = "subtotal zwischensumme subtotale subtotaal 小计 小計 소계",
};

static enum label label_of_word(const char *word, size_t length)
{
    static GHashTable *labels;

    if (!labels) {
        labels = g_hash_table_new(g_str_hash, g_str_equal);
        for (enum label label = LABEL_FILLER; label <= LABEL_SUBTOTAL; label++) {
            g_autofree char **words = g_strsplit(WORDS[label], " ", -1);

            for (char **each = words; *each; each++)
                g_hash_table_insert(labels, *each, GINT_TO_POINTER(label));
        }
    }
    char ascii[32] = {0}; /* longer than any of the words */
    bool is_ascii = true, is_number = true;
    if (length >= sizeof ascii)
        return LABEL_NONE;
    for (size_t i = 0; i < length; i++) {
        ascii[i] = g_ascii_tolower(word[i]);
        is_ascii &= (guchar)word[i] < 0x80;
        is_number &= is_digit(word[i]);
    }

    g_autofree char *lower =
        !is_ascii && g_utf8_validate(ascii, -1, NULL) ? g_utf8_strdown(ascii, -1) : NULL;
    return is_number ? LABEL_FILLER
                     : GPOINTER_TO_INT(g_hash_table_lookup(labels, lower ? lower : ascii));
}

/* "Grand total:" is surely a total, "open Total" may be one, and "total_rain" is a name. */
static enum label label_of(const char *field)
{
    static const char marks[] = " \t:-()[]*=,\"";
    enum label most = LABEL_NONE, least = LABEL_TOTAL;

    while (*(field += strspn(field, marks))) {
        size_t length = strcspn(field, marks);
        enum label label = label_of_word(field, length);

        most = MAX(most, label);
        least = MIN(least, label);
        field += length;
    }
    if (most <= LABEL_FILLER)
        return LABEL_NONE;
    return least == LABEL_NONE ? MIN(most, LABEL_OF_GROUP) : most;
}

/* `text` gets the field that is most like a total's label, or else the first that is a name. */
static enum label label_of_row(const struct row *row, const char **text)
{
    enum label best = LABEL_NONE;

    *text = "";
    for (guint i = 0; i < row->fields->len; i++) {
        const char *field = row_field(row, i);
        if (!*field || g_ascii_isdigit(*field))
            continue;

        enum label label = label_of(field);
        if (label > best || !**text)
            *text = field;
        best = MAX(best, label);
    }
    return best;
}

/* Whether the numbers that are there, which must be one or both, are these after rounding. */
static bool agree(const double *numbers, const double *expected, double rounding)
{
    return !(isnan(numbers[RANGE_OFFSET]) && isnan(numbers[RANGE_LENGTH])) &&
           !(fabs(numbers[RANGE_OFFSET] - expected[RANGE_OFFSET]) > rounding) &&
           !(fabs(numbers[RANGE_LENGTH] - expected[RANGE_LENGTH]) > rounding);
}

static bool is_statistic(const struct statistics *of, enum label label, const double *numbers)
{
    const double mean[] = {of->sum[RANGE_OFFSET] / of->count, of->sum[RANGE_LENGTH] / of->count};

    if (label == LABEL_STATISTIC)
        return agree(numbers, mean, 0.5) || agree(numbers, (double[]){of->count, of->count}, 0);
    return (label == LABEL_LEAST && agree(numbers, of->least, 0)) ||
           (label == LABEL_MOST && agree(numbers, of->most, 0));
}

static enum row_role role_against(const struct statistics *of, enum label label,
                                  const double *numbers)
{
    if ((!label && numbers[RANGE_LENGTH] != MAX(of->sum[RANGE_LENGTH], 1)) ||
        of->count < (label >= LABEL_OF_GROUP ? 1 : 2))
        return ROW_RANGE;
    /* A read that is repeated is the sum of the one before it. */
    if (agree(numbers, of->sum, 0))
        return label == LABEL_TOTAL && of->count == 1  ? ROW_TOTAL_IF_LAST
               : label || isnan(numbers[RANGE_OFFSET]) ? ROW_TOTAL
                                                       : ROW_SUMS_AS_TOTAL;
    if (is_statistic(of, label, numbers))
        return ROW_TOTAL_IF_LAST;
    return label >= LABEL_TOTAL && of->count > 1 && numbers[RANGE_LENGTH] == of->sum[RANGE_LENGTH]
               ? ROW_PARTLY_AS_TOTAL
               : ROW_RANGE;
}

static enum row_role role_of(const struct totals *totals, enum label label, const double *numbers)
{
    const struct statistics *const spans[] = {&totals->group, &totals->undoubted, &totals->all};
    bool is_named = label >= LABEL_TOTAL || (label && totals->after_total);
    enum row_role role = ROW_RANGE;

    if (is_named && isnan(numbers[RANGE_OFFSET]))
        return ROW_TOTAL;
    for (size_t i = 0; i < G_N_ELEMENTS(spans); i++) {
        enum row_role found = role_against(spans[i], label, numbers);

        role = MAX(role, found);
    }
    return role == ROW_RANGE && is_named ? ROW_NAMED_AS_TOTAL : role;
}

static void add_row(struct statistics *to, const double *numbers)
{
    for (int i = 0; i < RANGE_NUMBER_COUNT; i++) {
        to->sum[i] += numbers[i];
        to->least[i] = to->count ? MIN(to->least[i], numbers[i]) : numbers[i];
        to->most[i] = MAX(to->most[i], numbers[i]);
    }
    to->count++;
}

enum row_role totals_judge(struct totals *totals, const struct row *row, const char *offset,
                           const double *numbers)
{
    const char *text;
    enum label label = label_of_row(row, &text);
    /* The label of the range just above is the name of a phase or a dataset. */
    bool goes_on = *text && !isnan(numbers[RANGE_OFFSET]) &&
                   strncmp(text, totals->last_label, sizeof totals->last_label - 1) == 0;
    /* No spreadsheet writes a total in hexadecimal, so that is how to say that a row is none. */
    bool is_hexadecimal = offset[0] == '0' && g_ascii_tolower(offset[1]) == 'x';
    enum row_role role = goes_on || is_hexadecimal ? ROW_RANGE : role_of(totals, label, numbers);

    if (role < ROW_TOTAL_IF_LAST && (*text || *totals->last_label))
        g_strlcpy(totals->last_label, text, sizeof totals->last_label);
    return role;
}

void totals_add(struct totals *totals, enum row_role role, uint64_t line, const double *numbers)
{
    if (role == ROW_RANGE) {
        totals->after_total = false;
        add_row(&totals->undoubted, numbers);
        add_row(&totals->group, numbers);
    } else {
        totals->group = (struct statistics){0};
    }
    if (role >= ROW_TOTAL_IF_LAST) {
        totals->after_total = true;
        if (totals->skipped++ == 0)
            totals->first_skipped_line = line;
        return;
    }
    add_row(&totals->all, numbers);
    totals->last_role = role;
    totals->last_line = line;
    if (role == ROW_NAMED_AS_TOTAL && !totals->first_named_line) {
        totals->first_named_line = line;
        totals->first_named_length = numbers[RANGE_LENGTH];
    }
}

#define AT "%s:%" PRIu64 ": "

bool totals_finish(const struct totals *totals, const char *name, char separator, GError **error)
{
    if (totals->last_role == ROW_NAMED_AS_TOTAL && totals->all.count > 1)
        return fail(error,
                    AT "is named like a total, but is not that of the rows above. " SETTLE_DOUBT,
                    name, totals->last_line);
    if (totals->first_named_line && totals->undoubted.count > 1 &&
        totals->first_named_length == totals->undoubted.sum[RANGE_LENGTH])
        return fail(error, AT "looks like the total of the other rows. " SETTLE_DOUBT, name,
                    totals->first_named_line);
    /* Spaces are the separator of programs, such as `hdf5 extents`, and not of spreadsheets. */
    if (totals->last_role == ROW_SUMS_AS_TOTAL && separator != ' ')
        return fail(error,
                    AT "holds the sums of the rows above, so it may be a total. " SETTLE_DOUBT,
                    name, totals->last_line);
    if (totals->last_role == ROW_SUMS_AS_TOTAL)
        print_warning(AT "holds the sums of the rows above, but is taken as a range", name,
                      totals->last_line);
    if (totals->first_named_line)
        print_warning(AT "is named like a total, but its numbers make it a range", name,
                      totals->first_named_line);
    if (totals->skipped)
        print_warning(AT "skipped as a total or a note (%" PRIu64 " in all)", name,
                      totals->first_skipped_line, totals->skipped);
    return true;
}
