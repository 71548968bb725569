/*
 * JUnit XML, for the test tab of a CI service: a test case for each finding and unchecked place, and one for the run
 * being fully seen. It keeps to the strictest schema in use, the junit-10.xsd of Jenkins.
 */
#pragma once

#include "reports/formats/text.h"

void junit_render(FILE *out, const struct result *result);
