/*
 * Notices when only its views still hold a large tensor. Autograd makes each view own its base, so the base does not
 * end when the program drops it, and nothing else announces that moment: reference counts have to be polled.
 */
#pragma once

#include "tracer/events.h"

enum { HOLDERS_LEAST_BYTES = 1 << 20 };

/* Call for each operand and result whose storage has at least HOLDERS_LEAST_BYTES. */
void holders_notice(const struct operand_record *operand);

void holders_forget(const char *tensor);
