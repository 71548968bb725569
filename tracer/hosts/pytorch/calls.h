/* Turns the boxed arguments and results of an operator call into events. */
#pragma once

#include "tracer/hosts/pytorch/abi.h"
#include "tracer/hosts/pytorch/operators.h"

/* `arguments` has one value for each of the operator's parameters. Returns whether one is a wrapper. */
bool call_begin(const struct torch_operator *op, const struct ivalue *arguments, uint64_t stack);
void call_end(const struct torch_operator *op, struct ivalues results);
