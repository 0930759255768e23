#include "tracer/ptrace/engine.h"

void ptrace_engine_filter_calls(G_GNUC_UNUSED const struct engine_settings *settings)
{
}
