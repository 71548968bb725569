/*
 * Lists the files that the process has loaded, so that the analyzer can look for libraries linked into them statically.
 * That matters most in a process that never opens a trace, so the list is a file of its own.
 */
#pragma once

#include "tracer/hook/modules.h"

/* One thread at a time. */
void module_list_add(const struct dl_phdr_info *module);
