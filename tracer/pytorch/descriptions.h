/*
 * What ATen operators really do with their arguments, where their schemas say too little or mislead.
 *
 * From the schema alone, an argument is read; one marked `!` is written as well, or only written if it is an `out`;
 * and no overlap is tolerated. Every description that names an operator then corrects that, in order.
 */
#pragma once

#include <stddef.h>

struct description {
    /*
     * Names apart by spaces, without "aten::". "add" stands for every overload of add, add_ and their _foreach_ forms,
     * "add_" for the in-place ones, "max.other" for one overload. Other namespaces are spelt out.
     */
    const char *operators;
    /* Names apart by spaces, or "<read>" or "<written>" for those that the schema says so of. */
    const char *parameters;
    unsigned add, remove; /* uses */
    const char *only_if;  /* a bool parameter; `add` applies to calls in which it is true */
    unsigned traits;
};

extern const struct description descriptions[];
extern const size_t description_count;
