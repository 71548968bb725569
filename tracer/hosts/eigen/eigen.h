/* The tracer's side of <stridescope/eigen.h>. Only an assignment that may be wrong gets here, and fewer are reported.
 */
#pragma once

#include <stridescope/eigen/abi.h>

#include "tracer/record/operation.h"

typedef struct stridescope_eigen_matrix eigen_matrix;

/* ---- host.c ---- */

enum eigen_parameter { EIGEN_DESTINATION, EIGEN_SOURCE };

/* `use` is the header's; `traits` is a set of enum stridescope_trait. */
uint64_t eigen_operator(unsigned use, unsigned traits);

/* Adds it to the batch as plain memory. */
struct operand_record *eigen_add(struct batch *batch, const eigen_matrix *matrix, enum eigen_parameter parameter,
                                 unsigned use);

/* ---- overlaps.c and dangling.c: the functions of struct stridescope_eigen_tracer ---- */

void eigen_spans_meet(unsigned use, const eigen_matrix *destination, const eigen_matrix *source,
                      const struct stridescope_eigen_step *last);
void eigen_list_reads(const eigen_matrix *destination, const eigen_matrix *source, int64_t row, int64_t column,
                      int64_t rows_begun);

extern struct stridescope_eigen_tables eigen_tables;

/* The module that holds this code was built with the header. */
void eigen_know_module(const void *code);
void eigen_follow_releases(void);
void eigen_forget_releases(void);
void eigen_maps_stack(uintptr_t data);
int eigen_uses_view(unsigned use, const eigen_matrix *operand, uintptr_t start);
void eigen_destroys(const void *object, const void *outer_address);
int eigen_uses_object(unsigned use, const eigen_matrix *operand, const void *object, const void *expression);
