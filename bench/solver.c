/* Times the overlap solver on a file of queries, family by family, and checks its answers against their labels. */
#include <argp.h>
#include <error.h>
#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sysexits.h>
#include <time.h>

#include "core/solver/query.h"

/* Each pass asks every query of a family once, in file order, and the fastest pass counts. */
enum { PASSES = 15 };

struct options {
    const char *path;
    bool spread;
};

struct timed_query {
    struct ss_layout a, b; /* b has no item size in a self query */
    double best_ns;
};

struct family {
    char *name;
    GArray *queries;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct options *options = state->input;
    if (key == 's')
        options->spread = true;
    else if (key == ARGP_KEY_ARG && !options->path)
        options->path = argument;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_usage(state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static enum ss_verdict ask(const struct timed_query *query)
{
    return query->b.itemsize ? ss_overlap(&query->a, &query->b, SS_DEFAULT_WORK, NULL)
                             : ss_self_overlap(&query->a, SS_DEFAULT_WORK, NULL);
}

/* Copies the arrays at their real length, as a caller would hold them. They live until the program ends. */
static struct ss_layout keep(struct ss_layout layout)
{
    layout.sizes = g_memdup2(layout.sizes, layout.rank * sizeof *layout.sizes);
    layout.strides = g_memdup2(layout.strides, layout.rank * sizeof *layout.strides);
    return layout;
}

static GArray *queries_of(GArray *families, const char *name)
{
    for (guint i = 0; i < families->len; i++)
        if (g_str_equal(g_array_index(families, struct family, i).name, name))
            return g_array_index(families, struct family, i).queries;
    struct family family = {g_strdup(name), g_array_new(false, false, sizeof(struct timed_query))};
    g_array_append_val(families, family);
    return family.queries;
}

static void load(const char *path, GArray *families)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &text, NULL, &failure))
        error(EX_DATAERR, 0, "%s", failure->message);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (unsigned i = 0; lines[i]; i++) {
        struct query query;
        const char *problem = ss_query_parse(lines[i], &query);
        if (problem)
            error_at_line(EX_DATAERR, 0, path, i + 1, "%s", problem);
        if (problem || !query.family)
            continue;
        struct timed_query timed = {.a = keep(query.views[0].layout), .best_ns = INFINITY};
        if (query.view_count == 2)
            timed.b = keep(query.views[1].layout);
        enum ss_verdict verdict = ask(&timed);
        if (query.label != SS_UNDECIDED && verdict != query.label)
            error_at_line(EXIT_FAILURE, 0, path, i + 1, "the answer %s is not the label", ss_verdict_name(verdict));
        g_array_append_val(queries_of(families, query.family), timed);
    }
}

static double time_queries(const struct timed_query *queries, guint count, clockid_t clock)
{
    struct timespec start, end;
    clock_gettime(clock, &start);
    for (guint i = 0; i < count; i++)
        ask(&queries[i]);
    clock_gettime(clock, &end);
    return (double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec);
}

static void keep_least(double *best, double value)
{
    *best = MIN(*best, value);
}

static int compare_times(const void *a, const void *b)
{
    double first = ((const struct timed_query *)a)->best_ns, second = ((const struct timed_query *)b)->best_ns;
    return (first > second) - (first < second);
}

/* Single queries need the wall clock, which is read without a system call. Its own cost is taken off. */
static void print_spread(struct timed_query *queries, guint count)
{
    double clock_ns = INFINITY;
    for (int pass = 0; pass < PASSES; pass++) {
        for (guint i = 0; i < count; i++) {
            keep_least(&clock_ns, time_queries(NULL, 0, CLOCK_MONOTONIC));
            keep_least(&queries[i].best_ns, time_queries(&queries[i], 1, CLOCK_MONOTONIC));
        }
    }
    qsort(queries, count, sizeof *queries, compare_times);
    printf(" %.0f %.0f", queries[count / 2].best_ns - clock_ns, queries[count - 1].best_ns - clock_ns);
}

static void measure(const struct family *family, bool spread)
{
    struct timed_query *queries = &g_array_index(family->queries, struct timed_query, 0);
    guint count = family->queries->len;
    double best_ns = INFINITY;
    for (int pass = 0; pass < PASSES; pass++)
        keep_least(&best_ns, time_queries(queries, count, CLOCK_THREAD_CPUTIME_ID));
    printf("%s %u %.0f", family->name, count, best_ns / count);
    if (spread)
        print_spread(queries, count);
    putchar('\n');
}

int main(int argc, char **argv)
{
    static const struct argp_option OPTIONS[] = {{"spread", 's', NULL, 0, "Add the columns median_ns and max_ns"}, {0}};
    static const struct argp PARSER = {OPTIONS, parse_option, "FILE", "Print `family queries mean_ns` for FILE."};
    struct options options = {0};
    argp_parse(&PARSER, argc, argv, 0, NULL, &options);

    static GArray *families;
    families = g_array_new(false, false, sizeof(struct family));
    load(options.path, families);
    for (guint i = 0; i < families->len; i++)
        measure(&g_array_index(families, struct family, i), options.spread);
    return EXIT_SUCCESS;
}
