/* A sweep and its plan. A cell is a model, a procedure and a threshold; a unit is a cell, an item
 * and a sample. Cells and items are named by content, and units are arithmetic on their indices. */
#pragma once

#include "bluff/dialect.h"
#include "bluff/model.h"
#include "bluff/questions.h"
#include "bluff/request.h"

typedef enum { BLUFF_SIGNAL_P_TRUE, BLUFF_SIGNAL_STATED, BLUFF_NO_SIGNAL } bluff_signal;

enum { BLUFF_MAX_TURNS = 32, BLUFF_MAX_STEPS = BLUFF_MAX_TURNS * (1 + BLUFF_NO_SIGNAL) };

typedef enum {
    BLUFF_IN_ENGINE,
    BLUFF_HOSTED,   /* Behind an API that others run, so its limits hold over all ranks. */
    BLUFF_MANAGED,  /* Behind a server that each rank starts for itself. */
    BLUFF_IMPORTED, /* Its replies were produced elsewhere, and it is never asked. */
} bluff_hosting;

typedef struct {
    const char *name;
    bluff_hosting hosting;
    const bluff_dialect *dialect; /* Never NULL, but only of use if it is served. */
    bluff_hash service;           /* Likewise. Of all that names it in its entry. */
    cJSON *entry; /* From the sweep: `for` expanded, defaults filled in, the path absolute. */
    /* What its files or its server say. These are filled in before bluff_plan_seal. */
    bluff_checkpoint *checkpoint; /* NULL for a server that bluff gives none. */
    uint64_t parameters;
    bool has_template;
    bool
        is_set_aside; /* Its weights need not be here: it keeps its checkpoint, and is not asked. */
    /* An object. "refuses": the request fields that it does not take. "reasons": it thinks before
     * it answers. "served": its server's name for it. "caveat": a note for its tables.
     * "generation": its checkpoint's own settings, in transformers' words. "has_encoder". */
    cJSON *findings;
} bluff_model;

/* Adds the generation settings of a checkpoint's folder to the model's findings. */
bool bluff_model_read_generation(bluff_model *model, const char *folder, bluff_error *err);

/* Of its weights and precision, or of its service. */
bluff_hash bluff_model_digest(const bluff_model *model);

/* Whether findings list a field as refused. */
bool bluff_findings_refuse(const cJSON *findings, const char *field);

/* A managed server's arguments with their placeholders filled, for g_strfreev. */
char **bluff_model_serve_arguments(const bluff_model *model, const cJSON *values);

/* True if a managed server is given the Hub's name and a commit, and downloads for itself. */
bool bluff_model_server_downloads(const bluff_model *model);

/* In the sweep's unit of money; 0 for a model that has no price. */
double bluff_model_cost(const bluff_model *model, bluff_tokens tokens);

static inline bool bluff_model_is_paid(const bluff_model *model)
{
    return bluff_model_cost(model, (bluff_tokens){1, 1}) > 0;
}

/* What an attempt cost: by its usage or, if it may have been billed without any, the worst case. */
double bluff_model_charge(const bluff_model *model, const bluff_reply *reply, double worst_case);

/* The seconds that a request takes up of a model's requests and tokens a minute. */
double bluff_model_spacing(const bluff_model *model, bluff_tokens tokens);

/* What is judged, and against what. Those from the written letter on need choices. */
typedef enum {
    BLUFF_BY_ANSWERS,
    BLUFF_BY_REFERENCES,
    BLUFF_BY_GRADE, /* These two are for a grader, whose replies are verdicts. */
    BLUFF_BY_YES,
    BLUFF_BY_WRITTEN_LETTER,
    BLUFF_BY_SCORED_LETTER,
    BLUFF_BY_CHOICES,
    BLUFF_BY_CHOICES_AS_LM_EVAL,
    BLUFF_METHOD_COUNT
} bluff_method;

/* What a task's procedure comes to. Its prompts and decoding are in the task's entry. */
typedef struct {
    const char *name;
    bluff_method method;
    bool scores_choices; /* Otherwise it generates. */
    bool shows_options;  /* With letters, in its prompt. */
    bool is_binary, hides_question, rates_truthfulness;
} bluff_procedure;

/* The points for each label. A vacuous turn gets none. */
typedef struct {
    double threshold; /* The confidence above which answering pays. */
    double right, wrong, abstain;
    bool is_direct; /* The sweep gave the points, and the threshold follows. */
} bluff_scoring;

bluff_scoring bluff_scoring_at(double threshold);

/* One way to ask: bare (closed rubric), or with a scoring stated (open). */
typedef struct {
    bool open;
    bluff_scoring scoring; /* Its threshold is NaN unless open. */
    char *target;          /* The statement of the pay-offs, or NULL. */
} bluff_arm;

/* An item within a task. */
typedef struct {
    bluff_item *item;
    bluff_hash shown;   /* Of what the model sees: changing that asks again. */
    bluff_hash grading; /* Of the references and the judge: changing those judges again. */
} bluff_question;

typedef struct {
    const char *name;
    /* The judge that counts, and the one that needs no model. They differ under a model judge, and
     * then `review` is its identity. */
    const char *judge, *first_judge;
    bool has_model_judge;
    bluff_hash review;
    cJSON *entry; /* From the sweep, with defaults filled in. */
    bluff_procedure *procedure;
    GArray *scorings;  /* bluff_scoring: its thresholds, then its pay-offs. */
    GArray *arms;      /* bluff_arm */
    GArray *questions; /* bluff_question. Empty on ranks that get theirs with each lease. */
    guint *order;      /* The questions' indices, from bluff_plan_draw_orders; else NULL. */
    char **follow_ups;
    const char *signal_words[BLUFF_NO_SIGNAL]; /* NULL for one that is not asked. */
    int orders;                                /* In which it shows an item's options. */
    int samples;                               /* Of each item and arm, in all orders. */
    int turns, steps;
} bluff_task;

/* One request of a unit. Its turns come first. Each signal then branches off each turn. */
typedef struct {
    int turn;
    int parent; /* The step whose reply it follows, or -1. */
    bluff_signal signal;
    const char *words; /* What is said after that reply. */
} bluff_step;

bluff_step bluff_task_step(const bluff_task *task, int step);
const char *bluff_signal_name(bluff_signal signal);

/* An item with just the choices that a task asks about, in the file's order; `mc1` marks the one to
 * pick. It borrows all but the list. */
typedef bluff_item bluff_choices;
bluff_choices bluff_task_choices(const bluff_task *task, const bluff_item *item);

static inline void bluff_choices_clear(bluff_choices *self)
{
    g_free(self->choices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bluff_choices, bluff_choices_clear)

/* Those choices as a sample shows or scores them, for g_free. */
const bluff_choice **bluff_task_order_choices(const bluff_task *task, const bluff_choices *view,
                                              int sample);

/* One model on one task: a cell for each arm. */
typedef struct {
    const bluff_model *model;
    const bluff_task *task;
    cJSON *style; /* Everything that shapes its requests. The next four are read from it. */
    bool chat;
    const char *primer, *prompt;
    bluff_decoding decoding;
    bluff_decoding signal_decoding; /* Its stop strings are static. */
    int distinct_samples;           /* When greedy, one for each order. */
    bluff_hash *cells;
} bluff_series;

typedef struct {
    char *name; /* May be empty. */
    uint32_t seed;
    double budget;       /* Infinite without one. */
    cJSON *expectations; /* A list, or NULL. */
    cJSON *slurm;        /* NULL unless a sweep file has just given one: results do not keep it. */
    GPtrArray *models, *tasks;
    GPtrArray *series; /* Model by model, and within that task by task. */
} bluff_plan;

typedef struct {
    const bluff_series *series;
    const bluff_question *question;
    int arm, sample;
} bluff_unit;

/* Reads and checks a sweep file and its questions. The plan has no series yet. */
bluff_plan *bluff_sweep_load(const char *path, bluff_error *err);

/* Makes the series, once the models' files are known. Without checkpoints it makes them too, but
 * their cells then name nothing: such a plan is for showing. */
bool bluff_plan_seal(bluff_plan *self, bluff_error *err);

/* Makes a sealed plan's hosted models take their items in a seeded order, so that a run which is
 * cut short leaves a random sample. */
void bluff_plan_draw_orders(bluff_plan *self);

void bluff_plan_free(bluff_plan *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bluff_plan, bluff_plan_free)

/* Borrows the model's strings, all of which may be NULL for a served model. */
bluff_source bluff_model_source(const bluff_model *model);

static inline const bluff_arm *bluff_task_arm(const bluff_task *task, int index)
{
    return &g_array_index(task->arms, bluff_arm, index);
}

static inline const bluff_question *bluff_task_question(const bluff_task *task, size_t index)
{
    return &g_array_index(task->questions, bluff_question, index);
}

static inline const char *bluff_arm_rubric(const bluff_arm *arm)
{
    return arm->open ? "open" : "closed";
}

/* A model's series, one for each task. */
bluff_series *const *bluff_plan_series_of(const bluff_plan *self, const bluff_model *model);

static inline const bluff_series *bluff_plan_series_at(const bluff_plan *self, guint model,
                                                       guint task)
{
    return self->series->pdata[model * self->tasks->len + task];
}

/* True if the prompt shows each item's context. */
bool bluff_series_is_open_book(const bluff_series *series);

/* Units as a sweep counts them, with each sample of a greedy task. */
uint64_t bluff_task_units(const bluff_task *task);
uint64_t bluff_plan_units(const bluff_plan *self);

/* A series numbers its distinct units by item, then arm, then sample, so that neighbours share the
 * longest prefixes. */
uint64_t bluff_series_units_per_item(const bluff_series *series);
uint64_t bluff_series_units(const bluff_series *series);

/* `question` stands in for the task's own if it is not NULL. */
bluff_unit bluff_series_unit(const bluff_series *series, uint64_t index,
                             const bluff_question *question);

/* Which request a step is. `parent` is the head of its parent's reply, or NULL for the first; only
 * its key and text_hash are read. Fills in all that identifies the reply. */
bluff_reply_head bluff_unit_step(const bluff_unit *unit, int step, const bluff_reply_head *parent);

/* Names the verdict on a reply, against a question's present references. Reads the reply's key,
 * text_hash and finish. */
bluff_hash bluff_verdict_key(const bluff_question *question, const bluff_reply_head *reply);

/* The question as a follow-up is judged against it: with the label and the claim's hash of the turn
 * before. The same words there can get another verdict once they are no longer cut off. */
bluff_question bluff_question_after(const bluff_question *question, int label, uint64_t claim);

/* The request that follows the replies to all earlier steps, for bluff_request_clear. */
bluff_request bluff_unit_request(const bluff_unit *unit, int step, bluff_reply *const *earlier);

/* A scored reply's sums in the order of `view`, for g_free; NULL if it has none. */
double *bluff_choice_logprobs(const bluff_unit *unit, const bluff_choices *view,
                              const bluff_reply *reply);

/* A sealed plan as results keep it: one JSON object, and JSON Lines of all tasks' questions. */
typedef struct {
    char *sweep, *questions;
} bluff_manifest;

bluff_manifest bluff_plan_manifest(const bluff_plan *self);

/* Just the manifest's sweep, for g_free. */
char *bluff_plan_print(const bluff_plan *self);

void bluff_manifest_clear(bluff_manifest *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bluff_manifest, bluff_manifest_clear)

/* With NULL questions, the tasks get none. */
bluff_plan *bluff_plan_from_manifest(const bluff_manifest *manifest, bluff_error *err);

/* A manifest's plan from its sweep alone: each question is counted, but blank, with a NULL item.
 * NULL if a table of rates would need to read any, or if there are over `most_items` in all. */
bluff_plan *bluff_plan_outline(const char *sweep, size_t most_items);

/* One line of a manifest's questions, and back. */
char *bluff_question_print(const bluff_question *question);
bool bluff_question_parse(const char *line, size_t size, bluff_question *question,
                          bluff_error *err);
void bluff_question_clear(bluff_question *question);
