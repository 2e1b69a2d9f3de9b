/* Sharing a node's GPUs and ports among the ranks on it. A claim is a named socket, so it needs no
 * file and ends with its process. */
#pragma once

#include "bluff/error.h"

/* An empty set of claims. Freeing it gives them all up. */
GArray *claims_new(void);

/* The GPUs that this process may use, as CUDA_VISIBLE_DEVICES names them. For g_strfreev. */
char **gpus_visible(void);

/* Claims `count` of them or none. Gives their names with commas between (for g_free), or NULL. Each
 * rank looks at its own share first, so that a model which one rank gives up does not get the same
 * bad GPU on the next. */
char *gpus_claim(GArray *claims, char *const *visible, guint count, guint rank);

/* A port that is free on every address, or 0. */
int port_claim(GArray *claims);

/* True if something listens on the port beyond the loopback address. */
bool port_is_public(int port);

/* The same for one table in the format of /proc/net/tcp or tcp6. */
bool table_has_public_port(const char *path, int port);
