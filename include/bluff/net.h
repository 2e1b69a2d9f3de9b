/* HTTP, one request at a time over kept connections. Messages hold no address or token, so callers
 * prefix what they were fetching. */
#pragma once

#include "bluff/error.h"
#include <stdint.h>

typedef struct {
    const char *token; /* A bearer token, or NULL. */
    const char *home;  /* The token goes only to this address's scheme, host and port. */
    long head_timeout_s;
    long stall_timeout_s; /* How long a download may stay under 1 KiB/s. */
} bluff_net_options;

/* Whether HF_HUB_OFFLINE, or else TRANSFORMERS_OFFLINE, forbids all downloads. */
bool bluff_net_is_offline(void);

/* From now on, every request fails soon after `is_due` says so. Any thread may call that. Set it
 * while no request is under way. */
void bluff_net_set_interrupt(bool (*is_due)(void));

typedef struct bluff_net bluff_net;

/* Borrows the options' strings. */
bluff_net *bluff_net_open(bluff_net_options options);

/* Sends HEAD and follows redirects to bare paths; any other redirect is the reply. Fails if no
 * reply comes but "try later", which without `patient` means one try of a few seconds. */
bool bluff_net_head(bluff_net *self, const char *url, bool patient, bluff_error *err);

/* Of the latest reply. `name` is in lower case, and an absent header gives NULL. */
long bluff_net_status(const bluff_net *self);
const char *bluff_net_header(const bluff_net *self, const char *name);

/* Fills a file up to `size` bytes, resuming after what it holds. The caller checks the content. */
bool bluff_net_download(bluff_net *self, const char *url, int fd, uint64_t size, bluff_error *err);

/* The same for a file whose size is not known, but is at most `max_size`. */
bool bluff_net_download_whole(bluff_net *self, const char *url, int fd, uint64_t max_size,
                              bluff_error *err);

void bluff_net_close(bluff_net *self); /* Accepts NULL. */
