/*
 * A write through `.data` often leaves a saved tensor as it was: a mask is applied again, or gradcheck puts back what
 * it perturbed. So storages that have such an alias are hashed before the first such write after a save, and again
 * when backward reads them. A training loop that writes only after backward hashes nothing large. The same goes for
 * NumPy's writes, to the last few storages that it shares.
 */
#pragma once

#include "trace/format.h"

/* `.data` has been taken of `tensor`. */
void contents_follow(const char *tensor);
/* An array now shares the bytes of `tensor`. */
void contents_share(const char *tensor);
void contents_forget(const char *storage);

/* Call each before reporting the event itself. */
void contents_notice_save(const struct operand_record *saved);
void contents_notice_write(const struct operand_record *written);
void contents_notice_recall(const struct operand_record *saved);
