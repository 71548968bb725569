/* What PyTorch does to one tensor or storage outside its dispatcher, reported as an operation all the same. */
#pragma once

struct pseudo_operator {
    const char *name;
    unsigned use, traits;
};

/* `view` is NULL, or a view of `tensor` that it made. */
void report_pseudo_operation(const struct pseudo_operator *meaning, const char *tensor, const char *view);

void report_storage_operation(const struct pseudo_operator *meaning, const char *storage);
