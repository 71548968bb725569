#pragma once

#include "analyzer/model/observer.h"

/* The alias graph, then every rule of list.h, then NULL. */
extern const struct observer *const all_observers[];
