/*
 * A large fread has the kernel fill most of its target, and copies the ends from the stream's own
 * buffer. They are watched with the rest: a file's end is where many formats keep their index.
 */
#include "common/each.h"
#include "preload/buffers/buffers.h"
#include "preload/buffers/stand_ins.h"

enum {
    PLAIN,
    UNLOCKED,
    CHECKED,
    CHECKED_UNLOCKED
};

static bool is_large(size_t size)
{
    return session.buffer_threshold && size >= session.buffer_threshold;
}

static size_t widen(void *target, size_t size, size_t count)
{
    if (is_large(size * count)) {
        SIGNALS_HELD;
        watching_widen_fills((uintptr_t)target, (uintptr_t)target + size * count);
    }
    return count;
}

/* The checked forms take the target's room after the target. */
#define READER(name, function, parameters, arguments)                                              \
    static size_t name(UNWRAP parameters, size_t size, size_t count, void *stream)                 \
    {                                                                                              \
        __typeof__(name) *original = (__typeof__(name) *)stdio_stand_ins[function].original;       \
        if (is_large(size * count))                                                                \
            watching_forget_fills();                                                               \
        return widen(target, size, original(UNWRAP arguments, size, count, stream));               \
    }
READER(read_plain, PLAIN, (void *target), (target))
READER(read_unlocked, UNLOCKED, (void *target), (target))
READER(read_checked, CHECKED, (void *target, size_t room), (target, room))
READER(read_checked_unlocked, CHECKED_UNLOCKED, (void *target, size_t room), (target, room))

struct stand_in stdio_stand_ins[] = {
    STAND_IN(PLAIN, "fread", read_plain),
    STAND_IN(UNLOCKED, "fread_unlocked", read_unlocked),
    STAND_IN(CHECKED, "__fread_chk", read_checked),
    STAND_IN(CHECKED_UNLOCKED, "__fread_unlocked_chk", read_checked_unlocked),
    {0},
};
