/* Chooses the subcommand. */
#include <argp.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/status.h"

const char *argp_program_version = "stridescope " STRIDESCOPE_VERSION;

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"run", command_run},         {"report", command_report},   {"doctor", command_doctor},
    {"overlap", command_overlap}, {"preload", command_preload}, {"dump", command_dump},
};

static error_t parse_argument(int key, char *value, struct argp_state *state)
{
    if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name a command: run, report, doctor, overlap, preload or dump");
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    for (const struct command *command = commands; command < commands + G_N_ELEMENTS(commands); command++) {
        if (strcmp(command->name, value) != 0)
            continue;
        g_autofree char *name = g_strconcat("stridescope ", value, NULL);
        char **arguments = state->argv + state->next - 1;
        arguments[0] = name;
        *(int *)state->input = command->run(state->argc - state->next + 1, arguments);
        arguments[0] = value;
        state->next = state->argc;
        return 0;
    }
    argp_error(state, "'%s' is no command; to check a program, use: stridescope run -- %s", value, value);
    return 0;
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {.doc = "Commands:"},
            {"run", .flags = OPTION_DOC | OPTION_NO_USAGE, .doc = "Trace a program and its children, analyse, report"},
            {"report", .flags = OPTION_DOC | OPTION_NO_USAGE, .doc = "The same from trace folders and JSON results"},
            {"doctor", .flags = OPTION_DOC | OPTION_NO_USAGE, .doc = "Can a program's tensor libraries be checked?"},
            {"overlap", .flags = OPTION_DOC | OPTION_NO_USAGE, .doc = "Does a view overlap itself, or another?"},
            {"preload", .flags = OPTION_DOC | OPTION_NO_USAGE, .doc = "Print the tracer's path, for LD_PRELOAD"},
            {"dump", .flags = OPTION_DOC | OPTION_NO_USAGE, .doc = "Print the records of a trace"},
            {.doc = "Options:", .group = -1},
            {0},
        },
    .parser = parse_argument,
    .args_doc = "COMMAND [ARGUMENT...]",
    .doc = "Find unsafe writes through tensors that share memory, in an unmodified program."
           "\vEach command has its own --help. To begin: stridescope run -- python train.py",
};

int main(int argc, char **argv)
{
    argp_err_exit_status = STATUS_USAGE;
    int status = 0;
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &status);
    return status;
}
