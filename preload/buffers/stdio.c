/*
 * A large fread has the kernel fill most of its target, and copies the ends from the stream's own
 * buffer. They are watched with the rest: a file's end is where many formats keep their index.
 */
#include "preload/buffers/buffers.h"
#include "preload/buffers/stand_ins.h"

enum {
    PLAIN,
    UNLOCKED,
    CHECKED,
    CHECKED_UNLOCKED
};

static void begin(size_t wanted)
{
    if (session.buffer_threshold && wanted >= session.buffer_threshold)
        watching_forget_fills();
}

static void end(void *target, size_t filled)
{
    if (!session.buffer_threshold || filled < session.buffer_threshold)
        return;
    unsigned checks = hold_signals();
    watching_widen_fills((uintptr_t)target, (uintptr_t)target + filled);
    release_signals(checks);
}

static size_t read_through(int function, void *target, size_t size, size_t count, void *stream)
{
    size_t (*original)(void *, size_t, size_t, void *) =
        (size_t(*)(void *, size_t, size_t, void *))stdio_stand_ins[function].original;
    begin(size * count);
    count = original(target, size, count, stream);
    end(target, size * count);
    return count;
}

static size_t read_checked_through(int function, void *target, size_t room, size_t size,
                                   size_t count, void *stream)
{
    size_t (*original)(void *, size_t, size_t, size_t, void *) =
        (size_t(*)(void *, size_t, size_t, size_t, void *))stdio_stand_ins[function].original;
    begin(size * count);
    count = original(target, room, size, count, stream);
    end(target, size * count);
    return count;
}

static size_t read_plain(void *target, size_t size, size_t count, void *stream)
{
    return read_through(PLAIN, target, size, count, stream);
}

static size_t read_unlocked(void *target, size_t size, size_t count, void *stream)
{
    return read_through(UNLOCKED, target, size, count, stream);
}

static size_t read_checked(void *target, size_t room, size_t size, size_t count, void *stream)
{
    return read_checked_through(CHECKED, target, room, size, count, stream);
}

static size_t read_checked_unlocked(void *target, size_t room, size_t size, size_t count,
                                    void *stream)
{
    return read_checked_through(CHECKED_UNLOCKED, target, room, size, count, stream);
}

struct stand_in stdio_stand_ins[] = {
    [PLAIN] = STAND_IN("fread", read_plain),
    [UNLOCKED] = STAND_IN("fread_unlocked", read_unlocked),
    [CHECKED] = STAND_IN("__fread_chk", read_checked),
    [CHECKED_UNLOCKED] = STAND_IN("__fread_unlocked_chk", read_checked_unlocked),
    {0},
};
