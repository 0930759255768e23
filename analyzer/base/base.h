/* What any file of the analyzer may use without asking. */
#pragma once

#include "arch/libc.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analyzer/base/error.h"
#include "analyzer/base/escape.h"
#include "analyzer/base/progress.h"
#include "analyzer/base/terminal.h"
#include "analyzer/base/units.h"
#include "common/arrays.h"

#define MUTEX_HELD(mutex) g_autoptr(GMutexLocker) locker UNUSED = g_mutex_locker_new(mutex)
