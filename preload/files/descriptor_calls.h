/* The calls that open, close, duplicate and pass descriptors. */
#pragma once

#include "preload/call.h"

long descriptor_open(struct call *call);
long descriptor_open_pair(struct call *call);
long descriptor_receive(struct call *call);
long descriptor_send(struct call *call);
long descriptor_close(struct call *call);
long descriptor_close_range(struct call *call);
long descriptor_duplicate(struct call *call);
long descriptor_control(struct call *call);
long descriptor_unshare(struct call *call);
