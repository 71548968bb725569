/* Calls into the tracer at moments in an interpreter's life, with the GIL held. */
#pragma once

/*
 * Calls `callback` once, at the first import or exec() after `module` has got the global `name`. Call it with the GIL
 * held, or before the interpreter starts.
 */
void python_when_defined(const char *module, const char *name, void (*callback)(void));

/* Has each host's before_exit() called before modules are torn down. A host calls it when it attaches. */
void python_follow_exit(void);
