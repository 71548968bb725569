/* stridescope dump: the records of a trace, one to a line. */
#include <argp.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/gate/gate.h"
#include "trace/error.h"
#include "trace/print.h"
#include "trace/reader.h"

static error_t parse_argument(int key, char *value, struct argp_state *state)
{
    if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name a trace folder, or a file in one");
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    g_ptr_array_add(state->input, value);
    return 0;
}

static const struct argp parser = {
    .parser = parse_argument,
    .args_doc = "INPUT...",
    .doc = "Print the records of a trace. An INPUT is a trace folder, or one process's file in it."
           "\vEach line has the record's number, its thread, its kind and its fields. Operands follow, indented. The "
           "output is for people, and may change.",
};

static bool dump(const char *input, GError **error)
{
    if (!g_file_test(input, G_FILE_TEST_IS_DIR))
        return trace_print(input, stdout, error);
    g_autoptr(GPtrArray) paths = trace_list(input, error);
    if (!paths)
        return false;
    if (!paths->len)
        g_set_error(error, STRIDESCOPE_ERROR, ERROR_BAD_INPUT, "%s holds no trace", input);
    for (guint i = 0; !*error && i < paths->len; i++)
        trace_print(paths->pdata[i], stdout, error);
    return !*error;
}

int command_dump(int argc, char **argv)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    argp_parse(&parser, argc, argv, 0, NULL, inputs);
    g_autoptr(GError) error = NULL;
    for (guint i = 0; i < inputs->len && dump(inputs->pdata[i], &error); i++)
        continue;
    if ((fflush(stdout) || ferror(stdout)) && !error)
        g_set_error(&error, STRIDESCOPE_ERROR, ERROR_CANNOT_WRITE, "cannot write to standard output");
    return error ? gate_complain(error) : 0;
}
