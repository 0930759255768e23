#pragma once

/* -1, 0 or 1, for a sort's comparison function. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
