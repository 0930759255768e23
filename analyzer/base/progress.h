/* One line of progress on standard error: only on a terminal, and only after a second's work. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* `total` is in any unit; with 0, the line shows `done` as a count. A later start takes over. */
void progress_start(const char *label, uint64_t total);

/* From any thread. */
void progress_update(uint64_t done);
void progress_end(void);

/* Wipes the line before other output. The next update draws it again. */
void progress_clear(void);

/* From now on, the time so far shows whenever a second passes with no update. */
void progress_show_time(void);

/* Call it before writing results to `out`. Nothing is drawn over them, or over their pager. */
void progress_give_way(FILE *out);

/* Wipes the line for good. */
void progress_stop(void);
