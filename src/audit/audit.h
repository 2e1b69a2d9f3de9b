/* What the files of `bluff judge audit` share. */
#pragma once

#include "bluff/audit.h"
#include "bluff/labelling.h"

/* An answer that waits for its label. */
typedef struct {
    uint64_t lot; /* Its place in the shuffle. */
    const bluff_population *population;
    bluff_member member;
} audit_case;

typedef struct {
    bluff_store *store;
    bluff_audit *audit;
    GArray *cases;
} audit_session;

/* cases.c: what a person sees of an answer, as texts by their headings. It is nothing that
 * shows the model, the verdict or the stakes. */
cJSON *audit_case_describe(bluff_store *store, const audit_case *self, bluff_error *err);

/* forms.c */
bool audit_ask(const audit_session *self, FILE *in, FILE *out, bluff_error *err);
bool audit_write_sheet(const audit_session *self, const char *path, bluff_error *err);
bool audit_read_sheet(const audit_session *self, const char *path, bluff_error *err);

/* sheet.c: the labels in a spreadsheet's bytes, as a map from ids; `name` is for messages. */
GHashTable *audit_parse_sheet(GString *bytes, const char *name, bluff_error *err);
