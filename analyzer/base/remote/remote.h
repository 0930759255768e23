/*
 * A regular file that is a URL. What regular_file_read asks of it is fetched by range requests,
 * and kept until it is closed.
 */
#pragma once

#include "analyzer/base/regular_file.h"
#include "analyzer/base/url.h"

/*
 * For a name that the user gave: a URL, or else as regular_file_open_or_disk. A URL costs one
 * request, and its file's `path` is its url_name. The error of status 404 is G_FILE_ERROR_NOENT.
 */
struct regular_file regular_file_open_path_or_url(const char *name, GError **error);

/*
 * Makes a reader's requests few and parallel. For a URL, it calls `rehearse` again and again: a
 * read of what has not come yet fails at once, with EAGAIN, and all such are fetched together
 * before the next call. `rehearse` should go on past a failed read where it can, and drop its
 * result. A read into NULL only asks for its bytes. Then read the file in earnest. For any other
 * file it does nothing.
 */
void regular_file_gather(const struct regular_file *file,
                         void (*rehearse)(const struct regular_file *file, void *context),
                         void *context);

/* Whether a read of this rehearsal has failed, so that what seems to be absent may not be. */
bool regular_file_is_awaited(const struct regular_file *file);

/* Fails if a request has. All reads fail from then on, which must not be taken for damage. */
bool regular_file_check(const struct regular_file *file, GError **error);

/* Makes a sparse file of a URL's size, which holds what has been fetched. */
bool regular_file_save_fetched(const struct regular_file *file, const char *path, GError **error);
