/* MAP(MACRO, FIRST, A, B...) gives MACRO(FIRST, A), MACRO(FIRST, B)..., for up to 28 of them. */
#pragma once

#define MAP(...) RESCAN_OFTEN(RESCAN_OFTEN(RESCAN_OFTEN(RESCAN_OFTEN(MAP_NEXT(__VA_ARGS__)))))
#define MAP_NEXT(macro, first, item, ...)                                                          \
    macro(first, item) __VA_OPT__(, MAP_LATER NO_ARGUMENTS(macro, first, __VA_ARGS__))
#define MAP_LATER() MAP_NEXT
#define NO_ARGUMENTS ()
#define RESCAN_OFTEN(...) RESCAN(RESCAN(RESCAN(RESCAN(RESCAN(RESCAN(RESCAN(__VA_ARGS__)))))))
#define RESCAN(...) __VA_ARGS__
#define UNWRAP(...) __VA_ARGS__

/* In a table by call number, FOR_CALLS((ENTRY), NUMBER...) gives those calls the same entry. */
#define FOR_CALLS(entry, ...) MAP(CALL_ENTRY, entry, __VA_ARGS__)
#define CALL_ENTRY(entry, number) [number] = UNWRAP entry
