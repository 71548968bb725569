/* JUnit XML, for the test tab of a CI service: a test case for each finding, and one for the run being fully seen. */
#pragma once

#include "reports/result/result.h"

GString *junit_render(const json_t *result);
