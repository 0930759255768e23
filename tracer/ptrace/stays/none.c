/* For a processor with no runtime, where every load and read is a stop. */
#include "tracer/ptrace/process/stay.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

// clang-format off
bool stays_are_possible(const struct engine_settings *settings) { return false; }
size_t stays_code_size(const struct engine_settings *settings) { return 0; }
bool stay_for_load(struct task *task) { return false; }
bool stay_before_call(struct task *task) { return false; }
void stay_after_call(struct task *task, long result, bool used_data_file) {}
bool stay_begin_if_due(struct task *task, int signal) { return false; }
bool stay_takes_stop(struct task *task, int status) { return false; }
uintptr_t stay_state_address(const struct task *task) { return 0; }
void stays_guards_changed(struct task *task) {}
void stays_modules_changed(struct space *space) {}
void stays_phase_changed(void) {}
void stays_forget_files(const GHashTable *files, unsigned first, unsigned last) {}
bool stay_yields_position(struct task *task, int fd) { return true; }
void stays_copy_records(void) {}
void stays_halt(void) {}
void stay_forget_task(struct task *task) {}
void stays_free(struct space *space) {}
// clang-format on
