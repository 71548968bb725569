/*
 * The analysis of one run: it takes the records of any number of processes (decoder.h), and gives a result
 * (result/result.h) with their findings, what went unchecked, and the alias graph.
 */
#pragma once

#include "analyzer/model/model.h"
#include "analyzer/result/result.h"

struct analysis {
    const struct project *project;
    struct sites *sites;
    GHashTable *operators;
    struct findings *findings;
    struct graph *graph;
    struct result *result;
    uint64_t process_count;
};

typedef struct analysis Analysis;

struct analysis *analysis_create(const struct project *project);
void analysis_destroy(struct analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_destroy)

const struct operator_info *analysis_operator(struct analysis *analysis, const char *name, const char *copy_function,
                                              unsigned traits, const char *const *parameters, size_t count);

RARE void analysis_unchecked(struct process *process, struct site *site, const struct blind_spot *spot);

/* The same for what belongs to no one process. */
void analysis_add_unchecked(struct analysis *analysis, struct site *site, const struct blind_spot *spot);

/* `hosts` holds struct host. `problem` is NULL, or says why events are missing. */
void analysis_add_process(const struct process *process, const GPtrArray *hosts, const char *problem);

/* For a process of which nothing could be read. */
void analysis_add_lost_process(struct analysis *analysis, const char *problem);

/* For a program that ran out of sight. */
void analysis_add_untraced(struct analysis *analysis, const char *message, const char *advice);

/* Once every process has been added. The caller takes it over, and the analysis can then only be destroyed. */
struct result *analysis_result(struct analysis *analysis);
