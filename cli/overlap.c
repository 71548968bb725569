/* `stridescope overlap`: the solver on views given as text. */
#include <argp.h>
#include <errno.h>
#include <error.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/status.h"
#include "core/solver/query.h"

enum { OPTION_BATCH = 256, OPTION_WORK };

struct request {
    const char *batch;
    guint64 work;
    struct query query;
};

/* A view with a negative offset looks like an option named by its first digit. */
#define NEGATIVE_VIEW(digit)                                     \
    {                                                            \
        NULL, digit, "REST", OPTION_HIDDEN | OPTION_ARG_OPTIONAL \
    }

static const struct argp_option OPTIONS[] = {
    {"batch", OPTION_BATCH, "FILE", 0, "Answer each line of FILE (- for standard input) with one word"},
    {"work", OPTION_WORK, "STEPS", 0, "Answer `undecided` after this many search steps (default 1000000)"},
    NEGATIVE_VIEW('0'),
    NEGATIVE_VIEW('1'),
    NEGATIVE_VIEW('2'),
    NEGATIVE_VIEW('3'),
    NEGATIVE_VIEW('4'),
    NEGATIVE_VIEW('5'),
    NEGATIVE_VIEW('6'),
    NEGATIVE_VIEW('7'),
    NEGATIVE_VIEW('8'),
    NEGATIVE_VIEW('9'),
    {0},
};

static void add_view(struct argp_state *state, struct query *query, const char *text)
{
    const char *problem =
        query->view_count == 2 ? "give at most two views" : ss_view_parse(text, &query->views[query->view_count++]);
    if (problem) {
        g_autofree char *printable = g_strescape(text, NULL);
        argp_error(state, "'%s': %s", printable, problem);
    }
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case OPTION_BATCH:
        request->batch = argument;
        return 0;
    case OPTION_WORK:
        if (!g_ascii_string_to_unsigned(argument, 10, 0, G_MAXUINT64, &request->work, NULL))
            argp_error(state, "--work takes a whole number from 0 to 2^64 - 1");
        return 0;
    case '0' ... '9':
    case ARGP_KEY_ARG:
        add_view(state, &request->query, state->argv[state->next - 1]);
        return 0;
    case ARGP_KEY_END:
        if ((request->batch != NULL) == (request->query.view_count > 0))
            argp_error(state, "give either one or two views, or --batch FILE");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static enum ss_verdict solve(const struct query *query, uint64_t work, struct ss_witness *witness)
{
    const struct ss_layout *first = &query->views[0].layout;
    return query->view_count == 2 ? ss_overlap(first, &query->views[1].layout, work, witness)
                                  : ss_self_overlap(first, work, witness);
}

static void print_element(const int64_t *index, int rank, const char *owner)
{
    printf("element [");
    for (int dim = 0; dim < rank; dim++)
        printf("%s%" PRId64, dim > 0 ? ", " : "", index[dim]);
    printf("]%s", owner);
}

static int answer_views(const struct query *query, uint64_t work)
{
    struct ss_witness witness;
    enum ss_verdict verdict = solve(query, work, &witness);
    puts(ss_verdict_name(verdict));
    if (verdict == SS_OVERLAP) {
        bool pair = query->view_count == 2;
        print_element(witness.first, query->views[0].layout.rank, pair ? " of the first view" : "");
        printf(" and ");
        print_element(witness.second, query->views[pair].layout.rank, pair ? " of the second" : "");
        printf(" share byte %" PRId64 "\n", witness.byte);
    }
    return verdict == SS_UNDECIDED ? STATUS_NO_VERDICT : EXIT_SUCCESS;
}

/* Reads a line that ends in LF, CRLF or CR. Returns false at the end of the input, and on an error. */
static bool read_line(FILE *input, GString *line)
{
    g_string_truncate(line, 0);
    int byte;
    while ((byte = getc_unlocked(input)) != EOF && byte != '\n' && byte != '\r') {
        g_string_append_c(line, byte);
        if (byte == '\0') /* binary input need not have line ends */
            return true;
    }
    if (byte == '\r' && (byte = getc_unlocked(input)) != '\n')
        ungetc(byte, input);
    return !ferror(input) && (byte != EOF || line->len > 0);
}

static int answer_lines(FILE *input, const char *name, uint64_t work)
{
    g_autoptr(GString) line = g_string_new(NULL);
    int status = EXIT_SUCCESS;
    for (size_t number = 1; read_line(input, line); number++) {
        struct query query;
        const char *problem = strlen(line->str) < line->len ? "not UTF-8 text" : ss_query_parse(line->str, &query);
        if (problem) {
            error(0, 0, "%s:%zu: %s", name, number, problem);
            return STATUS_BAD_INPUT;
        }
        if (!query.family)
            continue;
        enum ss_verdict verdict = solve(&query, work, NULL);
        puts(ss_verdict_name(verdict));
        if (verdict == SS_UNDECIDED)
            status = STATUS_NO_VERDICT;
    }
    if (feof(input))
        return status;
    error(0, errno, "cannot read %s", name);
    return STATUS_BAD_INPUT;
}

static int answer_file(const char *path, uint64_t work)
{
    if (strcmp(path, "-") == 0)
        return answer_lines(stdin, "standard input", work);
    g_autofree char *name = g_strescape(path, NULL);
    FILE *input = fopen(path, "re");
    if (!input) {
        error(0, errno, "cannot read %s", name);
        return STATUS_BAD_INPUT;
    }
    int status = answer_lines(input, name, work);
    fclose(input);
    return status;
}

int command_overlap(int argc, char **argv)
{
    static const struct argp PARSER = {
        OPTIONS,
        parse_option,
        "VIEW [VIEW]\n--batch FILE",
        "Tell exactly whether a view overlaps itself, or another view, and where.\v"
        "A VIEW is OFFSET:ITEMSIZE:SIZES:STRIDES, with the offset, item size and strides in bytes: a dense 2x3 float32 "
        "matrix is 0:4:2,3:12,4. A line of FILE is `NAME pair VIEW VIEW` or `NAME self VIEW -`.",
    };
    struct request request = {.work = SS_DEFAULT_WORK};
    argp_parse(&PARSER, argc, argv, ARGP_IN_ORDER, NULL, &request);

    int status = request.batch ? answer_file(request.batch, request.work) : answer_views(&request.query, request.work);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    error(0, errno, "cannot write the answer");
    return STATUS_CANNOT_WRITE;
}
