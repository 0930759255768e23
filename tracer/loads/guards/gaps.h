/* Tells the trace which loads it will not have. */
#pragma once

/* Loads from a mapping of this file are no longer seen. */
void gap_unguarded(const char *path);

/* Loads from a buffer of this file, or of some file if `path` is NULL, are not seen. */
void gap_unwatched(const char *path, const char *reason);

extern const char *gap_stop_reason;
void gap_stopped(void);
void gap_near_limit(const char *limit);
void gap_unsized_read(void);
void gap_remote_copy(void);
