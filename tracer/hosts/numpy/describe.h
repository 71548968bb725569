/* An array as an operand. Its address names the view, and its root's address names the storage. */
#pragma once

#include "tracer/hosts/numpy/abi.h"

/* `part` is NULL for all of the array. The operand's use and place among the parameters are left at zero. */
void describe_array(const struct array *array, const struct part *part, struct operand_record *operand);
