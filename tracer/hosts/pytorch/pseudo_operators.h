/* What PyTorch does to one tensor or storage outside its dispatcher, reported as an operation all the same. */
#pragma once

#include <stdint.h>

struct pseudo_operator {
    const char *name;
    unsigned use, traits;
};

/* Defines it in the trace, if that has not been done. */
uint64_t pseudo_operator_id(const struct pseudo_operator *meaning);

/* `view` is NULL, or a view of `tensor` that it made. */
void report_pseudo_operation(const struct pseudo_operator *meaning, const char *tensor, const char *view);

void report_storage_operation(const struct pseudo_operator *meaning, const char *storage);
