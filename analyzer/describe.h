/* The words that findings and the graph use for devices, element types and operands. */
#pragma once

#include "analyzer/model/model.h"

/* "cpu" or "cuda:0". Interned. */
const char *device_name(uint16_t device);

/* "float32". Interned. */
const char *dtype_name(uint8_t kind, int64_t itemsize);

/* "src", or "tensors[2]". To be freed. */
char *describe_parameter(const struct operation *operation, const struct access *access);
