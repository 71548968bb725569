/* Calls into the tracer at moments in an interpreter's life, with the GIL held. */
#pragma once

/*
 * Calls `callback` once, at the first import after `module` has got the global `name`. Call it with the GIL held, or
 * before the interpreter starts.
 */
void python_when_defined(const char *module, const char *name, void (*callback)(void));

/* Calls `callback` when the program is done, but before its modules are torn down. Each host may add one. */
void python_before_exit(void (*callback)(void));
