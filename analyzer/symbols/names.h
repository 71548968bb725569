/* The names of C++ functions, which templates can make pages long. */
#pragma once

/*
 * A long name without its return type, template arguments and parameters, as in `ns::Block<...>::operator=`. Any other
 * comes back as it is. Both are interned, and may be NULL.
 */
const char *short_function_name(const char *name);
