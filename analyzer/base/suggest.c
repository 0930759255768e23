#include "analyzer/base/base.h"

enum {
    LONGEST_WORD = 63,
    MOST_LISTED = 20,
};

/* Counts insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b);
    if (a_length > LONGEST_WORD || b_length > LONGEST_WORD)
        return G_MAXSIZE;
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

const char *suggest_word(const char *typed, const char *const *candidates)
{
    const char *best = NULL;
    size_t length = strlen(typed), limit = 1 + length / 5, best_distance = limit + 1;
    for (; *candidates; candidates++) {
        size_t distance = edit_distance(typed, *candidates);
        if (length >= 3 && g_str_has_prefix(*candidates, typed))
            distance = MIN(distance, limit);
        if (distance < best_distance) {
            best = *candidates;
            best_distance = distance;
        }
    }
    return best;
}

char *suggest_ending(const char *typed, const char *const *candidates)
{
    const char *guess = suggest_word(typed, candidates);
    if (guess)
        return g_strdup_printf("; did you mean '%s'?", guess);
    GString *list = g_string_new(NULL);
    for (size_t i = 0; candidates[i] && i <= MOST_LISTED; i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "; choose from ",
                               i < MOST_LISTED ? candidates[i] : "...");
    return g_string_free(list, FALSE);
}
