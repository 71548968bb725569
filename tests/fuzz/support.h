/* What the fuzzers share. Besides the sanitizers' checks, every result that they reach must agree with the schema. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "analyzer/result/result.h"
#include "analyzer/source/project.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Its root is an empty folder, which lasts as long as the process. */
const struct project *fuzz_project(void);

/* Saves the bytes in that folder. The file is removed when its path is freed. */
typedef char SavedFile;
SavedFile *fuzz_save(const char *name, const void *data, size_t size);
void fuzz_remove(SavedFile *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SavedFile, fuzz_remove)

/* Judges `result` and renders every report. `option` and its `value` may be NULL. */
void fuzz_conclude(struct result *result, char *option, char *value);
