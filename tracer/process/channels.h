/*
 * Pipes and sockets as things that order threads: a read comes after the writes to its other end. What no thread of
 * this process has written to is fed from outside, perhaps in answer to any write, so a read from it comes after them
 * all. A descriptor of -1 counts as that. Callers must take turns, as they do under the GIL.
 */
#pragma once

/* Call the first just before a write, and the second just after a read. */
void channel_send(int fd);
void channel_receive(int fd);

/* The two ends of a new socketpair(). */
void channel_connect(int one, int other);

void channels_after_fork(void);
