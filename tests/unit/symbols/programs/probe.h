/* Stands in for a traced library: each function prints its stack, one `address module` a line. */
#pragma once

void probe(void);
void other_probe(void);
/* Ends in a tail call to a function that the library does not export. */
void forwarding_probe(void);

void in_other_unit(void);
void in_cxx(void);

/* Work for after a call, so that it is no tail call, and for telling functions apart, so that none are merged. */
extern volatile int effect;
