/*
 * For ThreadSanitizer. A word of a ring passes from one thread to the next by way of the analyzer, which is another
 * process and so out of the sanitizer's sight. The ring's header, and everything in a stream that grows, stay checked.
 */
#include "scene.h"

void AnnotateBenignRaceSized(const char *file, int line, const void *address, size_t bytes, const char *why);

enum { HEADER_BYTES = 4096 };

__attribute__((constructor)) static void excuse_ring(void)
{
    if (!getenv("STRIDESCOPE_LIVE"))
        return;
    work(1);
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096], *start, *end;
    while (fgets(line, sizeof line, maps))
        if (strstr(line, ".events") && sscanf(line, "%p-%p", (void **)&start, (void **)&end) == 2)
            AnnotateBenignRaceSized(__FILE__, __LINE__, start + HEADER_BYTES, end - start - HEADER_BYTES, "ring");
    fclose(maps);
}
