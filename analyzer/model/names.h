/*
 * The names by which the program reaches its views, such as `best['fc.weight']`. The tracer finds them for views that
 * are written or shared. A view that was cut from a named one just for an operation goes by that name.
 */
#pragma once

#include "analyzer/model/observer.h"

/* Takes names out of the trace. It must come before the observers that use them. */
extern const struct observer names_observer;

/* Interned, or NULL. A part of a named view is spelled `name[...]`. */
const char *view_variable(const struct view *view);
