#pragma once

#include <stdbool.h>
#include <string.h>

/* Hosts put every import of a module to this test, and the first letter settles most. `prefix` must not be empty. */
static inline bool starts_with(const char *text, const char *prefix)
{
    return *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}
