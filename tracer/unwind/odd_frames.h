/* Steps over the frames that a frame_rule cannot describe, through libunwind. */
#pragma once

#include "tracer/unwind/code_module.h"
#include "tracer/unwind/stack_window.h"

/* Loads libunwind where the program cannot see it. Call it while the process has one thread. */
bool odd_frames_start(void);

struct odd_frame {
    const struct code_module *module;
    struct stack_window *window;
    struct frame_state state; /* its address lies within the frame's current instruction */
    bool stepped;             /* if so, `state` is the caller's, with a return address */
};

/* Takes a struct odd_frame. Uses vector registers and much stack, and one thread at a time. */
void odd_frame_step(void *argument);
