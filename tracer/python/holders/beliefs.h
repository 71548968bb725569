/* The reads by which a program shows that it takes a bystander (bystanders.h) for the old value. */
#pragma once

#include "tracer/python/holders/evidence.h"

void beliefs_notice_read(const struct use *use);
