/* The parts of the result document that findings and the graph have in common. */
#pragma once

#include "analyzer/model/model.h"

/* These add keys to `object`. */
void describe_layout(json_t *object, const struct shape *shape, int64_t offset, uint8_t kind);
void describe_origin(json_t *object, const struct moment *origin);
void describe_device(json_t *object, uint16_t device, bool is_borrowed);

json_t *describe_integers(const int64_t *values, int count);

/* "float32". Interned. */
const char *dtype_name(uint8_t kind, int64_t itemsize);

/* "src", or "tensors[2]". To be freed. */
char *describe_parameter(const struct operation *operation, const struct access *access);
