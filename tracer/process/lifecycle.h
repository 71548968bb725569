/* The life of a traced process: start, modules, fork and exit. hosts/host.h says what hosts see of it. */
#pragma once

#include "tracer/hook/modules.h"

/* The events that the tracer learns of from the loader and from Python. */
void lifecycle_module_loaded(const struct dl_phdr_info *module);
void lifecycle_extension_loaded(const char *name);
void lifecycle_exit(void);
