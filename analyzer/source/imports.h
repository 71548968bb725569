/* Libraries such as pandas and SciPy compute a little while they are imported. That is not yet a run of the program. */
#pragma once

#include "analyzer/source/sites.h"
#include "core/support/hot_paths.h"

/* Whether the site lies in the import of a module that is not the project's, with none of the project's code inside. */
RARE bool site_is_library_import(const struct project *project, const struct site *site);
