/* Turns paths, which may hold %BUSID, into the metric files of devices. */
#pragma once

#include <glib.h>

#define SPYRE_BUS_ID "%BUSID"

struct spyre_device {
    char *path;
    char *name; /* unique: the bus id where it is known, else the file's name or path */
};

/* SPYRE_METRIC_PATH, or else where the runtime writes. */
const char *spyre_default_path(void);

/*
 * The files, as struct spyre_device: a new array, or `known` with the new ones added. Only those
 * that were found by searching surely exist.
 */
GPtrArray *spyre_find_devices(const char *const *paths, GPtrArray *known);
