/* What a program's file says about whether the dynamic loader will put the tracer into it. */
#pragma once

/* Why it will not and what to do, or NULL if nothing in the file speaks against it. `program` is looked for in PATH. */
const char *executable_obstacle(const char *program);
