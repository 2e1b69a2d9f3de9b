/* The journal: a folder of segments of checksummed records. Each run creates one segment and only
 * appends to it, so whatever kills the run can harm no more than that segment's tail. */
#pragma once

#include "bluff/error.h"
#include "schema.h"

typedef struct {
    uint64_t segment : 16, offset : 48;
} journal_place;

typedef struct {
    char *name;
    int fd;
    bool folded; /* The results file already holds it. */
} segment;

typedef struct {
    char *folder;
    GArray *segments; /* In order. This run's is last, once it exists. */
    unsigned last_number;
    int own_fd; /* -1 until the first append. Atomic, for the thread that syncs. */
    GByteArray *pending;
    _Atomic uint64_t written, synced;
    uint64_t noted; /* What the segment itself says has been synced. */
    int write_error;
    bool is_removed;
} journal;

typedef bool record_fn(table_id table, bluff_reader record, journal_place place, void *context,
                       bluff_error *err);

/* Opens the segments that exist now. After a failure too, `self` needs journal_close. */
bool journal_open(journal *self, const char *folder, bluff_error *err);
void journal_close(journal *self);

/* Notes that the results file holds the segment of this name, which need not exist any more. */
void journal_mark_folded(journal *self, const char *name);

/* Visits the records of the other segments. A torn tail is dropped; other damage is an error. */
bool journal_scan(journal *self, record_fn *visit, void *context, bluff_error *err);

/* Once it has been flushed, a record can be read, replacing the contents of `out`. */
bool journal_append(journal *self, table_id table, bluff_reader record, journal_place *place,
                    bluff_error *err);
bool journal_flush(journal *self, bluff_error *err);
bool journal_read(const journal *self, journal_place place, GByteArray *out, bluff_error *err);

/* Safe to call from another thread. */
bool journal_sync(journal *self, bluff_error *err);

/* Where to write the next results file, for g_free. No other run has that name, so one that lost
 * its lock cannot write into its successor's file. Deletes earlier drafts. */
char *journal_new_draft(const journal *self);

/* Deletes the segments, which the results file now holds. Their records stay readable. */
void journal_remove(journal *self);
