/*
 * What the tracer assumes of the processor: entry stubs, argument registers, relocations and return addresses. A port
 * adds a folder like x86_64/. It must also look at the hooks on C++ functions that return an object: the hosts declare
 * the result's address as a first argument, which is where the System V ABI passes it.
 */
#pragma once

#include "tracer/arch/x86_64/arguments.h"
#include "tracer/arch/x86_64/machine.h"
