/*
 * An old result whose findings and unchecked places are accepted. Each of them accepts one finding with its
 * fingerprint's stem, so a copy of a known bad line is new. Among equal lines, the lines around them tell which is the
 * known one.
 *
 * A baseline of 0.1.0 does not tell findings apart by their victim or by the line inside a dependency, so each of its
 * entries accepts all the findings that were one then.
 */
#pragma once

#include <stdio.h>

#include "analyzer/result/result.h"

typedef struct baseline Baseline;

Baseline *baseline_load(const char *path, GError **error);
void baseline_destroy(Baseline *baseline);

/* Marks the quoted `entries` that it holds, and unmarks the others. Adds those that it held in vain to `gone`, unless
 * that is NULL. */
void baseline_apply(Baseline *baseline, const GPtrArray *entries, const json_t *sources, json_t *gone);

/* The least result that accepts what is not suppressed: a line each, with nothing of the run or the machine. */
void baseline_render(FILE *out, const struct result *result);
