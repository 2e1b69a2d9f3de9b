/* Messages between ranks, and from a rank to itself. No call blocks, so a frozen rank holds up
 * nobody. Messages from one rank arrive in order. */
#pragma once

#include "bluff/bytes.h"
#include "bluff/schedule.h"

typedef enum {
    /* To a worker. */
    MESSAGE_BRIEF,
    MESSAGE_LEASE,
    MESSAGE_STOP,
    MESSAGE_BLAME, /* Its stall has ended the job. Its rank's main thread takes this. */
    MESSAGE_LEAVE,
    /* To the coordinator. */
    MESSAGE_REPORT,
    MESSAGE_GIVE_UP,
    MESSAGE_SIGNAL,
    MESSAGE_STOPPED,
} message_kind;

typedef struct {
    message_kind kind;
    int rank;        /* The other end. */
    bluff_lane lane; /* Of the worker that it is to or from. */
    int phase;       /* Which of the cluster's jobs it belongs to. */
    GByteArray *bytes;
} message;

/* Takes a reference to `bytes`, which may be NULL for none. */
message *message_new(message_kind kind, int rank, bluff_lane lane, int phase, GByteArray *bytes);
void message_free(message *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(message, message_free)

typedef struct cluster_link {
    GQueue sending, receiving;
    GAsyncQueue *outbox; /* Messages from other threads, which link_wait sends. */
    int pause_us, phase;
    bool told_to_leave;
} cluster_link;

cluster_link *link_new(void);
void link_free(cluster_link *self);

void link_send(cluster_link *self, message_kind kind, int rank, bluff_lane lane, GByteArray *bytes);

/* The next message that has arrived whole, or NULL. */
message *link_receive(cluster_link *self);

/* Makes a message the next one to be received. */
void link_put_back(cluster_link *self, message *early);

/* Later messages belong to the next job. */
void link_next_phase(cluster_link *self);

void link_send_outbox(cluster_link *self);

/* Sends the outbox, first sleeping if it is empty: briefly after traffic, and longer when all is
 * quiet. MPI's own waits would spin on a core. */
void link_wait(cluster_link *self);

bool link_all_sent(cluster_link *self);
