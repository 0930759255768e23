/*
 * Runs are not merged key by key. Samples of them cut the order into slices that fit in a core's
 * cache; a core unpacks one slice from all runs and sorts it, at a cost that is the same for any
 * number of runs.
 */
#include "analyzer/scan/sorter.h"

#include "analyzer/base/cores.h"
#include "analyzer/scan/packing.h"
#include "analyzer/scan/scan.h"

enum {
    RUN_SIZE = 64 << 10, /* keys */
    SLICE_SIZE = 16 << 10,
    KEYS_FROM_EACH_RUN = 16, /* with very many runs, a slice grows to take this many */
    SAMPLE_STEP = 512,
    LARGEST_WINDOW = 64 << 10,
    SMALLEST_WINDOW = 1 << 10,
    ALL_WINDOWS = 32 << 20,
};

struct run {
    struct sort_key next;
    size_t left;             /* keys, with `next` */
    uint8_t *bytes;          /* all of it; or for a spilled run, a window */
    const uint8_t *at, *end; /* what is still packed there */
    uint64_t spill_offset, spill_left;
};

struct sorter {
    GMutex lock;
    GArray *runs, *samples;
    uint64_t held; /* its part of held_by_all */
    int spill;     /* or -1 */
    uint64_t spill_size;
    _Atomic int failure; /* an errno */

    /* While it drains. */
    sorted_fn *take;
    void *context;
    size_t window_size, samples_per_slice, slices_made;
    struct turns turns;
    _Atomic bool stopped;
};

static _Atomic uint64_t held_by_all;

struct sorter *sorter_new(void)
{
    return on_heap((struct sorter){
        .runs = array_of(struct run), .samples = array_of(struct sort_key), .spill = -1});
}

void sorter_free(struct sorter *sorter)
{
    FOR_EACH(struct run, run, sorter->runs)
        g_free(run->bytes);
    held_by_all -= sorter->held;
    if (sorter->spill >= 0)
        close(sorter->spill);
    free_all(sorter->runs, sorter->samples, sorter);
}

static bool spill(struct sorter *sorter, const uint8_t *bytes, size_t size)
{
    if (sorter->spill < 0) {
        signal(SIGXFSZ, SIG_IGN); /* so that ulimit -f is an error like a full disk */
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), "readscope-XXXXXX", NULL);
        if ((sorter->spill = g_mkstemp(path)) < 0 || unlink(path) != 0)
            return false;
    }
    for (ssize_t count; size > 0; bytes += count, size -= count, sorter->spill_size += count)
        if ((count = write(sorter->spill, bytes, size)) < 0)
            return false;
    return true;
}

static void keep_run(struct sorter *sorter, const struct sort_key *keys, size_t count,
                     const uint8_t *packed, size_t size)
{
    struct run run = {.next = keys[0], .left = count};
    bool fits = !size || held_by_all + size <= scan_memory_limit();
    if (fits) {
        held_by_all += size;
        run.at = run.bytes = g_memdup2(packed, size + PACKED_WINDOW);
        run.end = run.at + size;
    }

    MUTEX_HELD(&sorter->lock);
    run.spill_offset = sorter->spill_size;
    run.spill_left = fits ? 0 : size;
    sorter->held += fits ? size : 0;
    if (!fits && !sorter->failure && !spill(sorter, packed, size))
        sorter->failure = errno;
    /* Runs of like keys would all have their samples at the same places. */
    for (size_t i = sorter->runs->len * 317 % SAMPLE_STEP; i < count; i += SAMPLE_STEP)
        g_array_append_val(sorter->samples, keys[i]);
    g_array_append_val(sorter->runs, run);
}

/* Beyond its capacity an inlet has room for twice as much, to sort and to pack in. */
static void make_run(struct sorter_inlet *inlet)
{
    struct sort_key *keys = inlet->keys, *scratch = keys + inlet->capacity;
    size_t count = 1, all = inlet->count;
    inlet->count = 0;
    if (!all || inlet->sorter->failure)
        return;
    keys_sort(keys, all, scratch);
    uint8_t *at = (uint8_t *)scratch;
    struct sort_key last = keys[0];
    for (size_t i = 1; i < all; i++) {
        struct sort_key key = keys[i];
        if (count > 1 && key.major == keys[count - 2].major && key.minor == keys[count - 2].minor)
            continue;
        at = key_pack(at, last, key);
        last = keys[count++] = key;
    }
    keep_run(inlet->sorter, keys, count, (uint8_t *)scratch, at - (uint8_t *)scratch);
}

void sorter_inlet_make_room(struct sorter_inlet *inlet)
{
    if (inlet->capacity == RUN_SIZE) {
        make_run(inlet);
        return;
    }
    inlet->capacity = MAX(4 * inlet->capacity, 16);
    inlet->keys = g_renew(struct sort_key, inlet->keys, 3 * inlet->capacity);
}

void sorter_inlet_close(struct sorter_inlet *inlet)
{
    make_run(inlet);
    g_clear_pointer(&inlet->keys, g_free);
    inlet->capacity = 0;
}

static void refill(struct sorter *sorter, struct run *run)
{
    size_t held = run->end - run->at, size = MIN(run->spill_left, sorter->window_size - held);
    if (!run->bytes)
        run->at = run->bytes = g_malloc0(sorter->window_size + PACKED_WINDOW);
    memmove(run->bytes, run->at, held);
    ssize_t count = pread(sorter->spill, run->bytes + held, size, (off_t)run->spill_offset);
    if (count != (ssize_t)size)
        sorter->failure = count < 0 ? errno : EIO;
    run->spill_offset += size;
    run->spill_left -= size;
    run->at = run->bytes;
    run->end = run->bytes + held + size;
}

/* Moves a run's keys up to `last` to an inlet, which stands in for a growing array. */
static void take_from_run(struct sorter *sorter, struct run *run, struct sort_key last,
                          struct sorter_inlet *slice)
{
    while (run->left && !key_precedes(last, run->next)) {
        if (run->spill_left && run->end - run->at < PACKED_WINDOW)
            refill(sorter, run);
        if (sorter->failure)
            return;
        if (slice->count == slice->capacity) {
            slice->capacity = 2 * slice->capacity + SAMPLE_STEP;
            slice->keys = g_renew(struct sort_key, slice->keys, 2 * slice->capacity);
        }
        size_t safe = run->spill_left ? (size_t)(run->end - run->at) / PACKED_WINDOW : run->left;
        struct sort_key key = run->next, *start = slice->keys + slice->count, *to = start;
        const struct sort_key *end = to + MIN(safe, slice->capacity - slice->count);
        const uint8_t *at = run->at;
        do {
            *to++ = key;
            at = key_unpack(at, &key);
        } while (to < end && key.major < last.major);
        run->next = key;
        run->at = at;
        run->left -= to - start;
        slice->count += to - start;
    }
}

/* Returns false once there are no more. */
static bool make_slice(struct sorter *sorter, struct sorter_inlet *slice, size_t *number)
{
    MUTEX_HELD(&sorter->lock);
    size_t sample = sorter->slices_made * sorter->samples_per_slice;
    if (sample > sorter->samples->len || sorter->stopped || sorter->failure)
        return false;
    *number = sorter->slices_made++;
    sample += sorter->samples_per_slice;
    struct sort_key last = sample > sorter->samples->len
                               ? (struct sort_key){UINT64_MAX, UINT64_MAX}
                               : g_array_index(sorter->samples, struct sort_key, sample - 1);
    slice->count = 0;
    FOR_EACH(struct run, run, sorter->runs)
        take_from_run(sorter, run, last, slice);
    return true;
}

static void drain_slices(void *context, unsigned core)
{
    struct sorter *sorter = context;
    struct sorter_inlet slice = {0};
    for (size_t number; make_slice(sorter, &slice, &number);) {
        if (slice.count)
            keys_sort(slice.keys, slice.count, slice.keys + slice.capacity);
        turn_await(&sorter->turns, number);
        if (!sorter->stopped && !sorter->failure)
            sorter->stopped = !sorter->take(sorter->context, slice.keys, slice.count);
        turn_pass(&sorter->turns);
        if (core == 0)
            progress_update(number * sorter->samples_per_slice);
    }
    g_free(slice.keys);
}

bool sorter_drain(struct sorter *sorter, sorted_fn *take, void *context, GError **error)
{
    size_t runs = sorter->runs->len, samples = sorter->samples->len;
    g_autofree struct sort_key *scratch = g_new(struct sort_key, samples);
    keys_sort((struct sort_key *)sorter->samples->data, samples, scratch);
    sorter->take = take;
    sorter->context = context;
    sorter->window_size = CLAMP(ALL_WINDOWS / (runs + 1), SMALLEST_WINDOW, LARGEST_WINDOW);
    sorter->samples_per_slice = MAX(SLICE_SIZE, KEYS_FROM_EACH_RUN * runs) / SAMPLE_STEP;

    progress_start("Merging ranges", samples + 1);
    on_cores(MIN(core_count(), samples / sorter->samples_per_slice + 1), drain_slices, sorter);
    progress_end();
    return !sorter->failure || fail(error,
                                    "%s: cannot keep a temporary file for counting: %s; set TMPDIR "
                                    "to a folder with room, or raise READSCOPE_MEMORY",
                                    g_get_tmp_dir(), g_strerror(sorter->failure));
}
