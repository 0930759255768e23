#include "analyzer/simulate/simulation.h"

#include "analyzer/ranges/ranges.h"

static const int PHASE_LIMIT = 100000;

struct table_reader {
    struct names *phases; /* numbered as their accounts are */
    GHashTable *plain_phases;
    struct simulation *simulation;
    struct remote_file file;
    uint32_t opening;
    uint64_t rows, clipped_rows, first_clipped_line;
};

/* Names are exact, as in a trace; but in a table that was typed, "Read." is probably "read". */
static void warn_of_near_twin(struct table_reader *reader, const char *phase)
{
    g_autofree char *valid = g_utf8_make_valid(phase, -1);
    g_autofree char *folded = g_utf8_casefold(valid, -1);
    char *plain = g_strchomp(g_strdelimit(g_utf8_normalize(folded, -1, G_NORMALIZE_ALL), ".", ' '));

    if (!g_hash_table_add(reader->plain_phases, plain))
        print_warning("the phase '%s' is counted apart from one that is spelt nearly alike", phase);
}

static bool find_account(struct table_reader *reader, const char *phase, uint32_t *account,
                         GError **error)
{
    uint32_t known = reader->phases->texts->len;
    if ((*account = names_number(reader->phases, phase)) < known)
        return true;
    if (known == PHASE_LIMIT)
        return fail(error, "more than the limit of %d phases", PHASE_LIMIT);
    warn_of_near_twin(reader, phase);
    simulation_add_account(reader->simulation, phase, NULL);
    return true;
}

static bool replay_row(void *context, const struct range_row *row, GError **error)
{
    struct table_reader *reader = context;
    uint64_t room = reader->file.size - MIN(row->offset, reader->file.size);
    struct replayed_reads access = {.offset = row->offset,
                                    .length = MIN(row->length, room),
                                    .count = 1,
                                    .opening = reader->opening};

    if (!find_account(reader, *row->phase ? row->phase : TRACE_DEFAULT_PHASE, &access.account,
                      error))
        return false;
    if (row->length > room && reader->clipped_rows++ == 0)
        reader->first_clipped_line = row->line;
    simulation_read(reader->simulation, &access);
    progress_update(++reader->rows);
    return true;
}

bool replay_ranges(struct simulation *simulation, struct input *input, uint64_t file_size,
                   GPtrArray *warnings, GError **error)
{
    if (!simulation_admits(simulation, "--size", file_size, error))
        return false;

    g_auto(Names) phases = names_new();
    g_autoptr(GHashTable) plain = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct table_reader reader = {&phases, plain, simulation, .file.size = file_size};
    reader.opening = simulation_open(simulation, &reader.file);
    traffic_add(&simulation->download, 1, file_size);
    progress_start("Replaying ranges", 0);

    bool replayed = ranges_read(input, RANGES_TABLE, replay_row, &reader, error) &&
                    (reader.rows || fail(error, "%s: holds no ranges", input_name(input)));
    if (!replayed)
        simulation->listener = NULL;
    simulation_close_all(simulation);
    progress_end();
    if (reader.clipped_rows)
        strings_add(warnings,
                    "%s: clipped %" PRIu64 " range%s to --size %" PRIu64 ", first on line %" PRIu64,
                    input_name(input), reader.clipped_rows, plural(reader.clipped_rows), file_size,
                    reader.first_clipped_line);
    return replayed;
}
