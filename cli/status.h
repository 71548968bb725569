/* The exit statuses of the command, other than 0 and those of the program that it runs. docs/gate.md explains them. */
#pragma once

enum exit_status {
    STATUS_USAGE = 64,
    STATUS_BAD_INPUT = 65,
    STATUS_FINDINGS = 66,
    STATUS_NO_VERDICT = 69,
    STATUS_CANNOT_WRITE = 73,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
};
