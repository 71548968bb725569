/* The gate, which `run` and `report` share: it takes their common options, judges a result, writes the reports and
 * gives the exit status.
 */
#pragma once

#include "analyzer/catalog.h"
#include "analyzer/source/project.h"

#include <argp.h>
#include <glib.h>
#include <jansson.h>

typedef struct gate Gate;

struct gate *gate_create(void);
void gate_destroy(struct gate *gate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gate, gate_destroy)

/* A child parser, whose input is the gate. */
extern const struct argp gate_argp;

/* Reads the settings file, the baseline and the suppressions, and finds out whether the reports can be written. */
bool gate_prepare(struct gate *gate, GError **error);

/* The rest needs a prepared gate. */

/* Fails if a report would replace the input at `path`. */
bool gate_protect(const struct gate *gate, const char *path, GError **error);

const struct project *gate_project(const struct gate *gate);

/* An option on the command line that acts only while events are analysed, or NULL. */
const char *gate_analysis_option(const struct gate *gate);

/* Whether one finding, fresh from the analyzer, would fail the gate. It is not changed. */
bool gate_would_fail(struct gate *gate, json_t *finding);

/* Whether findings of this level can fail the gate. */
bool gate_minds(const struct gate *gate, enum level level);

/* Quotes and judges an array of findings, fresh from the analyzer, as if the run had ended with only those. */
void gate_judge_early(const struct gate *gate, json_t *findings);

/* The user has been shown this finding in full, so the terminal report need only name it. */
void gate_note_explained(struct gate *gate, const json_t *finding);

/*
 * Completes `result`, writes every report, and returns the exit status. `command` is what ran, and `command_status`
 * its exit status; without a command the result must already be quoted (reports/result/sources.h).
 */
int gate_conclude(struct gate *gate, json_t *result, char *const *command, int command_status);

/* Prints the error, and returns the exit status that it leads to. */
int gate_complain(const GError *error);
