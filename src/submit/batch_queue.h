/* Slurm's commands, and RESULTS.job: the folder with a job's script, snapshot, id and log. */
#pragma once

#include "bluff/error.h"

/* `name` may be NULL. For g_free. */
char *batch_path(const char *results_path, const char *name);

typedef enum { BATCH_ENDED, BATCH_QUEUED, BATCH_RUNNING, BATCH_UNKNOWN } batch_phase;

typedef struct {
    char *id;     /* NULL if no job was ever submitted. */
    char *remark; /* Slurm's word for why it waits or how it ended, or NULL. */
    batch_phase phase;
} batch_job;

/* The last job that was submitted for these results. */
batch_job batch_look(const char *results_path);
void batch_job_clear(batch_job *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(batch_job, batch_job_clear)

/* Has Slurm check a script's requests, without queueing it. */
bool batch_try(const char *script, bluff_error *err);

/* Writes a script into the folder, submits it, and notes its id there. That is for g_free. */
char *batch_submit(const char *results_path, const char *script, bluff_error *err);

/* Makes the folder, and keeps other processes from submitting until the descriptor is closed. */
int batch_claim(const char *results_path, bluff_error *err);
bool batch_is_claimed(const char *results_path);
