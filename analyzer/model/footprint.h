/*
 * A footprint is a short bound on the bytes of one layout or of many: it may hold more than they do, but never less.
 *
 * A span alone cannot tell the columns of a matrix apart, since each reaches from the first row to the last. What does
 * is the address modulo the length of a row. So a footprint also has bands: for a period, the remainders that occur.
 * Many columns together fill their band, yet may all be even ones. That shows in the grid: a band whose period divides
 * every distance between two runs of bytes.
 */
#pragma once

#include <stridescope/layout.h>

/* Enough for a patch of an image in a batch. With more, the narrowest are taken. */
enum { FOOTPRINT_BANDS = 2 };

/* The addresses `phase + n * period + i`, for any n and each i below `width`. A period of 0 stands for all. */
struct band {
    int64_t period, phase, width;
};

struct footprint {
    struct ss_span span;
    struct band bands[FOOTPRINT_BANDS];
    struct band grid; /* here a period of 0 stands for one run, and 1 for all addresses */
};

/* The bytes of `layout`, placed so that they fill `span`: its offset does not count. With no layout, all of `span`. */
struct region {
    struct ss_span span;
    const struct ss_layout *layout;
};

struct footprint footprint_of(struct region region);

/* Widens `footprint` to hold `other` too. */
void footprint_add(struct footprint *footprint, const struct footprint *other);

/* An order in which neighbours add up to a tight footprint. */
int footprint_compare(const struct footprint *a, const struct footprint *b);

/* A region that is about to be held against many footprints. */
struct probe {
    struct region region;
    struct footprint own;
    struct band folded[FOOTPRINT_BANDS]; /* by the periods that it met last */
};

struct probe probe_of(struct region region);

/* False only if they share no byte. */
bool probe_may_meet(struct probe *probe, const struct footprint *footprint);
