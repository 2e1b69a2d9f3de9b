/* Inside the supervisor: starting its children, and making sure that they end. */
#pragma once

#include "bluff/error.h"

typedef struct {
    GPid owner;      /* Children get its cores. */
    GArray *helpers; /* GPid */
    GPid server;     /* 0 for none. */
    int lifeline;    /* When this closes, the kernel kills the server's process group. */
} children;

/* Also makes this process the parent of its children's orphans. */
children children_adopt(GPid owner);

/* `fd` becomes a helper's stdin and stdout, or a server's stdout and stderr. */
bool children_start_helper(children *self, char **argv, int fd, bluff_error *err);
bool children_start_server(children *self, char **argv, int fd, bluff_error *err);

bool children_check_server(const children *self, bluff_error *err);
void children_stop_server(children *self);
void children_kill_all(children *self);
