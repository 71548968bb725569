/* The gate, which `run` and `report` share: it takes their common options, judges a result, writes the reports and
 * gives the exit status.
 */
#pragma once

#include "analyzer/source/project.h"
#include "reports/gate/verdict.h"

#include <argp.h>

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

/* Whether findings of this level can fail the gate. */
bool gate_minds(const struct gate *gate, enum level level);

/* While the program runs: a quoted copy of the finding if it would fail the gate, and otherwise NULL. */
struct finding *gate_judge_early(struct gate *gate, const struct result *so_far, const struct finding *finding);

/* The user has been shown this finding in full, so the terminal report need only name it. */
void gate_note_explained(struct gate *gate, const struct finding *finding);

/* Marks what is accepted in a quoted result (reports/result/sources.h), and decides its verdict. */
enum verdict gate_judge(const struct gate *gate, struct result *result);

/* Also writes every report, and returns the exit status. `command_status` is that of the command that ran, or 0. */
int gate_conclude(struct gate *gate, struct result *result, int command_status);

/* Prints the error, and returns the exit status that it leads to. */
int gate_complain(const GError *error);
