/* The HTML report: one self-contained page that opens offline.
 *
 * The page is the HTML, CSS and JavaScript files of this folder, embedded at build time, plus the result as inert data.
 */
#pragma once

#include <stdio.h>

#include "analyzer/result/result.h"

/* The whole page, always under 10 MB: of a larger result it keeps what matters most and says what it left out. */
void html_render(FILE *out, const struct result *result);
