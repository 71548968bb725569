/* Tells tracer/holders.h which tensor owns a large storage, and how to count those that hold that tensor. */
#pragma once

#include "tracer/events.h"

/* For an operand whose storage has at least HOLDERS_LEAST_BYTES. */
void bases_notice(const struct operand_record *operand);
