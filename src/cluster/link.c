#include "link.h"
#include <mpi.h>

enum { SHORTEST_PAUSE_US = 100, LONGEST_PAUSE_US = 10000 };

/* A tag holds a message's lane, kind and phase, and MPI promises only 15 bits for it. */
enum { KINDS = MESSAGE_STOPPED + 1, PHASES = 32768 / KINDS / BLUFF_LANES };

typedef struct {
    message *message;
    MPI_Request request;
} transfer;

message *message_new(message_kind kind, int rank, bluff_lane lane, int phase, GByteArray *bytes)
{
    message *self = g_new(message, 1);
    *self =
        (message){kind, rank, lane, phase, bytes ? g_byte_array_ref(bytes) : g_byte_array_new()};
    return self;
}

void message_free(message *self)
{
    g_byte_array_unref(self->bytes);
    g_free(self);
}

cluster_link *link_new(void)
{
    cluster_link *self = g_new0(cluster_link, 1);
    self->outbox = g_async_queue_new_full((GDestroyNotify)message_free);
    return self;
}

void link_free(cluster_link *self)
{
    g_async_queue_unref(self->outbox);
    g_free(self);
}

static transfer *add_transfer(GQueue *queue, message *carried)
{
    transfer *added = g_new(transfer, 1);
    added->message = carried;
    g_queue_push_tail(queue, added);
    return added;
}

/* Gives the message of a transfer that is complete, and removes the transfer. */
static message *take_if_complete(GQueue *queue, GList *link)
{
    transfer *each = link->data;
    int complete = false;
    MPI_Test(&each->request, &complete, MPI_STATUS_IGNORE);
    if (!complete)
        return NULL;
    message *carried = each->message;
    g_free(each);
    g_queue_delete_link(queue, link);
    return carried;
}

static void start_sending(cluster_link *self, message *sent)
{
    MPI_Isend(sent->bytes->data, sent->bytes->len, MPI_BYTE, sent->rank,
              (sent->phase * KINDS + sent->kind) * BLUFF_LANES + sent->lane, MPI_COMM_WORLD,
              &add_transfer(&self->sending, sent)->request);
    self->pause_us = 0;
}

void link_send(cluster_link *self, message_kind kind, int rank, bluff_lane lane, GByteArray *bytes)
{
    start_sending(self, message_new(kind, rank, lane, self->phase, bytes));
}

bool link_all_sent(cluster_link *self)
{
    for (GList *link = self->sending.head, *next; link; link = next) {
        next = link->next;
        message *sent = take_if_complete(&self->sending, link);
        if (sent)
            message_free(sent);
    }
    return self->sending.length == 0;
}

static bool start_receiving(cluster_link *self)
{
    int found = false, size = 0;
    MPI_Message handle;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &handle, &status);
    if (!found)
        return false;
    MPI_Get_count(&status, MPI_BYTE, &size);
    message *coming =
        message_new(status.MPI_TAG / BLUFF_LANES % KINDS, status.MPI_SOURCE,
                    status.MPI_TAG % BLUFF_LANES, status.MPI_TAG / BLUFF_LANES / KINDS, NULL);
    g_byte_array_set_size(coming->bytes, size);
    MPI_Imrecv(coming->bytes->data, size, MPI_BYTE, &handle,
               &add_transfer(&self->receiving, coming)->request);
    self->pause_us = 0;
    return true;
}

static bool follows_same_sender(const GList *link)
{
    int rank = ((transfer *)link->data)->message->rank;
    while ((link = link->prev))
        if (((transfer *)link->data)->message->rank == rank)
            return true;
    return false;
}

message *link_receive(cluster_link *self)
{
    do {
        for (GList *link = self->receiving.head; link; link = link->next) {
            message *whole =
                follows_same_sender(link) ? NULL : take_if_complete(&self->receiving, link);
            if (whole) {
                self->told_to_leave |= whole->kind == MESSAGE_LEAVE;
                return whole;
            }
        }
    } while (start_receiving(self));
    return NULL;
}

void link_put_back(cluster_link *self, message *early)
{
    g_queue_push_head(&self->receiving,
                      g_memdup2(&(transfer){early, MPI_REQUEST_NULL}, sizeof(transfer)));
}

void link_next_phase(cluster_link *self)
{
    self->phase = (self->phase + 1) % PHASES;
}

void link_send_outbox(cluster_link *self)
{
    for (message *next; (next = g_async_queue_try_pop(self->outbox));)
        start_sending(self, next);
    link_all_sent(self);
}

void link_wait(cluster_link *self)
{
    self->pause_us =
        CLAMP(self->pause_us + self->pause_us / 4, SHORTEST_PAUSE_US, LONGEST_PAUSE_US);
    message *next = g_async_queue_timeout_pop(self->outbox, self->pause_us);
    if (next)
        start_sending(self, next);
    link_send_outbox(self);
}
