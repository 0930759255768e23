#pragma once

/* The one copy of `name`, which lasts as long as the process. NULL gives NULL. */
const char *intern_name(const char *name);
