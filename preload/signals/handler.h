/* The one handler that the kernel knows. It runs with every signal blocked. */
#pragma once

#include <signal.h>

void handle_signal(int number, siginfo_t *info, void *context);
