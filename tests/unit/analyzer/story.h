/*
 * Builds a trace in memory, so that a test of a rule reads like the program that it stands for:
 *
 *     Test(overlap, a_shift_reads_what_it_has_written)
 *     {
 *         struct tensor x = ZEROS(4, 6);
 *         COPY(ROWS(x, 1, 4), ROWS(x, 0, 3)), FINDS(overlap, ERROR);
 *         THE_END();
 *     }
 *
 * Each macro writes the records that a host would, with its own line of the test as the user's line. The records go
 * through the real decoder. THE_END() fails unless the findings are exactly those that FINDS() has marked. Notes
 * count only in a story that marks one.
 */
#pragma once

#include <criterion/criterion.h>

#include "analyzer/analysis.h"
#include "analyzer/catalog.h"

enum { STORY_RANK = 2, STORY_ITEMSIZE = 4 };

/* A matrix of floats. Change a field of `record`, such as `storage_flags`, and later operations report it so. */
struct tensor {
    struct operand_record record;
    int64_t sizes[STORY_RANK], strides[STORY_RANK];
};

/* ---- Operands ---- */

struct tensor with_use(struct tensor tensor, unsigned use);
#define READS(tensor) with_use(tensor, STRIDESCOPE_READ)
#define WRITES(tensor) with_use(tensor, STRIDESCOPE_WRITE)
#define UPDATES(tensor) with_use(tensor, STRIDESCOPE_READ | STRIDESCOPE_WRITE)
#define ELEMENTWISE(tensor) with_use(tensor, STRIDESCOPE_READ | STRIDESCOPE_MAY_BE_OUTPUT)

/* ---- Operations ---- */

void story_operation(int line, const char *name, unsigned traits, const struct tensor *operands, size_t count);
#define OPERATION(name, traits, ...)                                        \
    story_operation(__LINE__, name, traits, (struct tensor[]){__VA_ARGS__}, \
                    sizeof((struct tensor[]){__VA_ARGS__}) / sizeof(struct tensor))

#define READ(tensor) OPERATION("sum", 0, READS(tensor))
#define FILL(tensor) OPERATION("fill", 0, with_use(tensor, STRIDESCOPE_WRITE | STRIDESCOPE_MAY_REPEAT))
#define SCALE(tensor) OPERATION("scale", 0, UPDATES(tensor))
#define COPY(to, from) OPERATION("copy", STRIDESCOPE_COPIES, WRITES(to), ELEMENTWISE(from))

/* Reports `result` as made by an operation, from `source` unless that is NULL. Returns `result`. */
struct tensor story_make(int line, const char *name, unsigned traits, const struct tensor *source,
                         struct tensor result);

/* These only describe. `flags` are enum storage_flag. */
struct tensor new_storage(int64_t rows, int64_t columns, unsigned flags);
struct tensor new_view(struct tensor of, int64_t first_row, int64_t rows, int64_t first_column, int64_t columns);

struct tensor story_slice(int line, struct tensor of, int dim, int64_t from, int64_t to);
struct tensor story_expand(int line, struct tensor row, int64_t rows);
struct tensor story_borrow(int line, struct tensor owner, unsigned flags);
struct tensor story_reshape(int line, struct tensor of);

#define ZEROS(rows, columns) story_make(__LINE__, "zeros", 0, NULL, new_storage(rows, columns, STORAGE_COUNTED))
/* One that untraced code can read and write. */
#define EXPOSED(rows, columns) \
    story_make(__LINE__, "zeros", 0, NULL, new_storage(rows, columns, STORAGE_COUNTED | STORAGE_EXPOSED))
#define ROWS(of, from, to) story_slice(__LINE__, of, 0, from, to)
#define COLUMNS(of, from, to) story_slice(__LINE__, of, 1, from, to)
#define ROW(of, index) ROWS(of, index, (index) + 1)
#define COLUMN(of, index) COLUMNS(of, index, (index) + 1)
#define ALIAS(of) ROWS(of, 0, (of).sizes[0])
#define EXPAND(row, rows) story_expand(__LINE__, row, rows)
/* Another storage over the same bytes. */
#define BORROW(owner, flags) story_borrow(__LINE__, owner, flags)
/* A copy that can pass for a view. */
#define RESHAPE(of) story_reshape(__LINE__, of)

/* ---- Other records ---- */

void story_mark(int line, enum mark_kind kind, uint64_t value, struct tensor tensor);
#define MARK(kind, value, tensor) story_mark(__LINE__, kind, value, tensor)

void release_view(struct tensor tensor);
/* The view and then its storage. */
void release(struct tensor tensor);

/* The thread that writes the records from here on. The first is 1. */
void on_thread(uint32_t thread);
void sync_record(enum sync_kind kind, uint32_t thread, uint64_t object);

/* Any record. */
void story_record(enum record_kind kind, unsigned flags, const void *body, size_t bytes);
#define RECORD(kind, ...) story_record(kind, 0, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

/* Ids for such records. A stack has one frame, whose position is its line. */
uint64_t story_stack(int line);
uint64_t story_operator(const char *name, unsigned traits);
#define HERE story_stack(__LINE__)

/* ---- The outcome ---- */

void story_expect(int line, const char *rule, enum level level);
#define FINDS(rule, level) story_expect(__LINE__, #rule, LEVEL_##level)

/* `unchecked` is how many places must be listed as unchecked. */
void story_end(size_t unchecked);
#define THE_END() story_end(0)
