/* Reports calls of the functions in functions.h. */
#pragma once

#include "tracer/hook/intercept.h"
#include "tracer/hosts/opencv/functions.h"

void hook_function(const struct dl_phdr_info *module, const struct import *import, const struct function *function);
