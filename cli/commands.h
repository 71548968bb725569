/* The subcommands. Each gets its own arguments, with "stridescope NAME" as argv[0], and returns the exit status. */
#pragma once

int command_run(int argc, char **argv);
int command_report(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_overlap(int argc, char **argv);
int command_preload(int argc, char **argv);
int command_dump(int argc, char **argv);
