/* Which headers went into the compilation units of an ELF file, as its debug information says. */
#pragma once

#include <glib.h>
#include <libelf.h>

/* The source files that included a path with `present` in it, and none with `absent`. */
GPtrArray *units_that_lack(Elf *elf, const char *present, const char *absent);
