/* Finds the operands of one operation that may collide, without comparing each with every other. */
#pragma once

#include "analyzer/model/model.h"

/* Calls the observers' `on_pair` for each two operands that may share a byte, and of which one is written. */
void pairs_notify(const struct operation *operation);
