/* Hooks on the instructions that make system calls, and how a hooked call looks to the shim. */
#pragma once

#include "arch/context.h"

/*
 * What the way in has saved of the program. Its neutral members are `number`, `arguments[6]` and
 * `return_address`, which is just after the original instruction.
 */
struct hook_frame;

/* The program's registers at the original instruction. */
static inline struct frame_state hook_frame_state(const struct hook_frame *frame);
static inline void hook_frame_set_result(struct hook_frame *frame, long result);

/* Has the stub make the call itself, on the program's own stack, as clone and vfork need. */
static inline void hook_frame_go_native(struct hook_frame *frame);

/* In dispatch_after_native: what that call returned. */
static inline long hook_frame_result(const struct hook_frame *frame);

#include "native/hooks.h"

/* The shim defines these, which the hooks call. */
void dispatch(struct hook_frame *frame);
void dispatch_with_guests(struct hook_frame *frame);
void dispatch_after_native(struct hook_frame *frame);

/*
 * No other thread may be running the module's code. Uses vector registers. False if some of its
 * calls stay unhooked. `may_trap` is asked before a call that has no room for a jump is made a
 * breakpoint. What it finds out is kept in `cache`, a folder, for the next process; `identity`
 * differs between any two builds of a module.
 */
struct elf_image;
bool hooks_install(const struct elf_image *image, const char *cache, uint64_t identity,
                   bool (*may_trap)(void));

/*
 * The same for libc, but for the calls that have no role, if a jump can take the place of one whole
 * instruction: copying their pages is a tenth of a process's start. Those wait for `rest`, which
 * needs the process to have one thread still.
 */
bool hooks_install_most(const struct elf_image *image, const char *cache, uint64_t identity,
                        bool (*may_trap)(void));
bool hooks_install_rest(void);

/* Frees what was made for the modules that lay in this range. */
void hooks_forget(uintptr_t start, size_t size);

/* The rest is for signal handlers. Where a hook that is a breakpoint at `address` goes on, or 0. */
uintptr_t hooks_after_breakpoint(uintptr_t address);

/* Whether a thread at this instruction is on its way in, and does not hold its signals yet. */
bool hooks_are_entering(uintptr_t instruction);

/* Makes a context that is in a stub look to an unwinder as the program's own; leaves any other. */
void hooks_show_original(ucontext_t *context);

/* Makes the context look to an unwinder as the program did before or after the hooked call. */
void hook_frame_show(const struct hook_frame *frame, bool completed, ucontext_t *context);
