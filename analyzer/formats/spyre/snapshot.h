/* One consistent copy of a Spyre metric file, decoded. */
#pragma once

#include "analyzer/formats/format.h"
#include "analyzer/formats/spyre/types.h"

#define SPYRE_MAGIC "AiuM"
#define SPYRE_UPDATING_MARK '!' /* in the first byte */
#define SPYRE_OLD_FORMAT_TEXT "this is the old (PF) format, whose layout is not public"

enum {
    SPYRE_MAGIC_SIZE = 4,
    SPYRE_HEADER_SIZE = 32, /* of the file, and of each section */
    SPYRE_ENTRY_SIZE = 8,   /* in either table */
    SPYRE_WORD_SIZE = 8,
    SPYRE_SIZE_LIMIT = 16 << 20,
};

#define SPYRE_ERROR g_quark_from_static_string("readscope-spyre")
#define spyre_refuse(error, code, ...) (g_set_error(error, SPYRE_ERROR, code, __VA_ARGS__), false)

enum spyre_error {
    SPYRE_MISSING,
    SPYRE_UNREADABLE,
    SPYRE_UPDATING,
    SPYRE_DAMAGED, /* cut short, or not a metric file */
    SPYRE_BLANK,   /* all zeros: the old format, or a file that is not written yet */
    SPYRE_OLD_FORMAT,
    SPYRE_UNKNOWN_VERSION,
};

enum spyre_section_state {
    SPYRE_SECTION_READ,
    SPYRE_SECTION_UNKNOWN,
    SPYRE_SECTION_REPEATED,
    SPYRE_SECTION_MISMATCHED, /* its header's id is not the table's */
};

extern const char *const spyre_section_states[];

struct spyre_section {
    uint32_t id, offset, size;
    const struct spyre_section_type *type; /* or NULL */
    enum spyre_section_state state;
    /* The rest only for a section that was read. */
    uint32_t sequence, interval;
    uint64_t updated_ms;
    uint32_t first_entry, entry_count; /* in the snapshot's entries */
};

/* Where one metric's words are. */
struct spyre_entry {
    uint32_t id, offset, word_count;
};

struct spyre_value {
    bool present, is_real;
    double real;
    unsigned __int128 integer; /* a scaled sum of words can pass 64 bits */
};

typedef struct spyre_snapshot {
    const struct spyre_types *types;
    bool is_old; /* then it has only values, and the time of the file's last change */
    uint8_t version[4];
    bool big_endian;
    uint32_t size;
    uint64_t updated_ms;
    GArray *sections, *entries;
    struct spyre_value *values; /* one for each of the types' metrics */
} SpyreSnapshot;

#define spyre_value_of(snapshot, type)                                                             \
    (&(snapshot)->values[(type)-spyre_metric_type((snapshot)->types, 0)])
#define spyre_section(snapshot, i) (&g_array_index((snapshot)->sections, struct spyre_section, i))
#define spyre_entry(snapshot, i) (&g_array_index((snapshot)->entries, struct spyre_entry, i))

/* An error is a SPYRE_ERROR, and gives only the cause. `types` must outlive the snapshot. */
struct spyre_snapshot *spyre_decode(const uint8_t *bytes, size_t size,
                                    const struct spyre_types *types, GError **error);

/* Tries again, for up to `patience_seconds`, while the file seems to be changing. */
struct spyre_snapshot *spyre_read(const char *path, const struct spyre_types *types,
                                  double patience_seconds, GError **error);
#define SPYRE_FULL_PATIENCE 2.0

/* Values through IBM's library. Failing that, it replaces the decoder's `fault` with its own. */
struct spyre_snapshot *spyre_ask_library(const char *path, const struct spyre_types *types,
                                         double patience_seconds, GError **fault);
struct spyre_snapshot *spyre_decode_answer(const char *answer, const struct spyre_types *types);

struct spyre_snapshot *spyre_snapshot_new(const struct spyre_types *types);
void spyre_snapshot_free(struct spyre_snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SpyreSnapshot, spyre_snapshot_free)

/* A metric's words are raw, under the metric's name. The objects are the sections. */
struct layout *spyre_layout_of(const struct spyre_snapshot *snapshot);

extern const struct format_sampler SPYRE_SAMPLER;
