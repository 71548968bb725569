/* Announces an operation to the observers, in the order that observer.h gives, and adds it to the model's history. */
#pragma once

#include "analyzer/model/model.h"

/* The part that can run while the program still waits to write. It runs once for each operation. */
void announce_before_write(struct operation *operation);

/* All of it, for an operation that has ended. */
void announce_operation(struct operation *operation);
