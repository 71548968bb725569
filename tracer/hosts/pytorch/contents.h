/*
 * Tells the `saved` rule whether writes have changed a storage.
 *
 * A write through `.data` often leaves a saved tensor as it was: a mask is applied again, or gradcheck puts back what
 * it perturbed. So a storage that can be written without autograd noticing gets a fingerprint, which is reported before
 * such writes and when backward reads the storage. The fingerprint is updated from the written bytes alone, so the cost
 * follows the writes. A training loop that writes only after backward hashes nothing large.
 */
#pragma once

#include "trace/format.h"

/* `.data` has been taken of `tensor`. */
void contents_follow_data(const char *tensor);
/* The operand is saved in such a way that autograd notices no write at all. */
void contents_follow_unchecked(const struct operand_record *saved);
/* An array now shares the bytes of `tensor`. */
void contents_share(const char *tensor);
void contents_forget(const char *storage);

/* Call each before reporting the event itself. */
void contents_notice_save(const struct operand_record *saved);
void contents_notice_write(const struct operand_record *written);
void contents_notice_unpack(const struct operand_record *saved);
