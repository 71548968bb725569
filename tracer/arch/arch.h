/* All that the tracer assumes of the processor and its calling convention. A port adds a folder like x86_64/. */
#pragma once

#include "tracer/arch/x86_64/arguments.h"
#include "tracer/arch/x86_64/machine.h"
