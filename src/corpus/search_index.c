#include "search_index.h"
#include "passages.h"
#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* So many are scored in no time. */
enum { FEW_PASSAGES = 1000 };

/* A passage's id is the hash of its text, which drops repeats and orders equal scores. FTS5 gets
 * words that are folded already, so it has only to stem them. */
static const char start_building[] =
    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -262144;"
    "BEGIN;"
    "CREATE TABLE passages(id INTEGER PRIMARY KEY, text TEXT, file INTEGER, line INTEGER);"
    "CREATE TABLE corpus(size INTEGER, checksum TEXT);"
    "CREATE VIRTUAL TABLE words USING fts5(folded, content = '',"
    "                                      tokenize = \"porter ascii tokenchars '.-+#'\");";
static const char add_passage[] = "INSERT OR IGNORE INTO passages VALUES (?, ?, ?, ?)";
static const char end_building[] =
    "INSERT INTO words(rowid, folded) SELECT id, fold(text) FROM passages ORDER BY id;"
    "INSERT INTO corpus VALUES (%lld, %Q);"
    "COMMIT;";
static const char count_passages[] = "SELECT count(*) FROM words WHERE words MATCH ?";
static const char find_best[] =
    "SELECT text, score, file, line FROM passages JOIN"
    "  (SELECT rowid AS id, -bm25(words) AS score FROM words WHERE words MATCH ?"
    "   ORDER BY score DESC, id LIMIT ?)"
    " USING (id) ORDER BY score DESC, id";

static bool fail_in_sqlite(sqlite3 *db, bluff_error *err)
{
    const char *cause = sqlite3_errmsg(db);
    if (strstr(cause, "no such module"))
        return bluff_fail(err, "this SQLite lacks FTS5; build bluff with one that has it");
    return bluff_fail(err,
                      "the search index %s: %s; delete it if it is there, and see that its disk "
                      "has room, or set BLUFF_CACHE to another folder",
                      sqlite3_db_filename(db, "main"), cause);
}

/* Without locks, which a finished index does not need, and which not every file system has. */
static bool open_index(const char *path, int mode, sqlite3 **db, bluff_error *err)
{
    return sqlite3_open_v2(path, db, mode, "unix-none") == SQLITE_OK ||
           bluff_fail(err, "cannot open the search index %s: %s; set BLUFF_CACHE to another folder",
                      path, sqlite3_errmsg(*db));
}

static bool execute(sqlite3 *db, const char *sql, bluff_error *err)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || fail_in_sqlite(db, err);
}

static bool prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement, bluff_error *err)
{
    return sqlite3_prepare_v2(db, sql, -1, statement, NULL) == SQLITE_OK || fail_in_sqlite(db, err);
}

typedef struct {
    sqlite3 *db;
    sqlite3_stmt *insert;
    long long size;
    bluff_hash checksum; /* A sum, so that the order does not count. */
} builder;

static bool insert(builder *self, const char *text, guint file, uint64_t line, bluff_error *err)
{
    bluff_hash hash = bluff_hash_text(text);
    sqlite3_reset(self->insert);
    sqlite3_bind_int64(self->insert, 1, hash.low >> 1);
    sqlite3_bind_int64(self->insert, 3, file);
    sqlite3_bind_int64(self->insert, 4, line);
    if (sqlite3_bind_text(self->insert, 2, text, -1, SQLITE_STATIC) != SQLITE_OK ||
        sqlite3_step(self->insert) != SQLITE_DONE)
        return fail_in_sqlite(self->db, err);
    if (sqlite3_changes(self->db)) {
        self->size++;
        self->checksum.high += hash.high;
        self->checksum.low += hash.low;
    }
    return true;
}

static bool insert_file(builder *self, const bluff_search *search, guint file, bluff_error *err)
{
    g_autoptr(bluff_documents) documents = bluff_documents_open(search->files->pdata[file], err);
    bluff_document document;
    while (documents && bluff_documents_next(documents, &document, err)) {
        if (!document.text)
            return true;
        g_auto(GStrv) parts = passages_cut(document.text, search->passage_words);
        for (char **part = parts; *part; part++)
            if (!insert(self, *part, file, document.line, err))
                return false;
    }
    return false;
}

static void fold(sqlite3_context *call, G_GNUC_UNUSED int count, sqlite3_value **arguments)
{
    const char *text = (const char *)sqlite3_value_text(arguments[0]);
    if (text)
        sqlite3_result_text(call, passages_fold(text), -1, g_free);
    else
        sqlite3_result_error_nomem(call);
}

bool search_index_build(const bluff_search *search, const char *path, bluff_error *err)
{
    g_autoptr(sqlite3) db = NULL;
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (!open_index(path, SQLITE_OPEN_READWRITE, &db, err) || !execute(db, start_building, err) ||
        !prepare(db, add_passage, &statement, err))
        return false;
    builder self = {.db = db, .insert = statement};
    for (guint file = 0; file < search->files->len; file++)
        if (!insert_file(&self, search, file, err))
            return false;
    if (!self.size)
        return bluff_refuse(err, "it has no words to search; give text or JSON Lines, with one "
                                 "document on each line");
    sqlite3_create_function(db, "fold", 1, SQLITE_UTF8, NULL, fold, NULL, NULL);
    char sql[sizeof end_building + 64];
    sqlite3_snprintf(sizeof sql, sql, end_building, self.size, bluff_hash_hex(self.checksum).text);
    return execute(db, sql, err);
}

typedef struct {
    sqlite3_stmt *best, *count;
    double most_passages;  /* That have a word, before it is too common to search for. */
    GHashTable *is_common; /* By quoted word, for those counted so far. */
} searcher;

/* If the count fails, the search that follows does too, and says why. */
static bool is_common(searcher *self, const char *quoted)
{
    gpointer known;
    if (g_hash_table_lookup_extended(self->is_common, quoted, NULL, &known))
        return known != NULL;
    sqlite3_bind_text(self->count, 1, quoted, -1, SQLITE_TRANSIENT);
    bool common = sqlite3_step(self->count) == SQLITE_ROW &&
                  sqlite3_column_double(self->count, 0) > self->most_passages;
    sqlite3_reset(self->count);
    g_hash_table_insert(self->is_common, g_strdup(quoted), GINT_TO_POINTER(common));
    return common;
}

/* Each distinct word goes in quotes, where FTS5 sees no operator but a quote. Empty without any.
 * Common words are left out if there are others: they weigh next to nothing, yet would have nearly
 * every passage scored. */
static char *any_word_of(searcher *self, const char *query)
{
    g_autofree char *folded = g_strdelimit(passages_fold(query), "\"", ' ');
    g_auto(GStrv) words = g_strsplit(folded, " ", 0);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) rare = g_string_new(NULL), common = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        if (!**word || !g_hash_table_add(seen, *word))
            continue;
        g_autofree char *quoted = g_strdup_printf("\"%s\"", *word);
        GString *match = is_common(self, quoted) ? common : rare;
        g_string_append_printf(match, "%s%s", match->len ? " OR " : "", quoted);
    }
    return g_strdup(rare->len ? rare->str : common->str);
}

static cJSON *read_hit(sqlite3_stmt *row)
{
    cJSON *hit = cJSON_CreateObject();
    bluff_json_add_text(hit, "text", (const char *)sqlite3_column_text(row, 0));
    cJSON_AddNumberToObject(hit, "score", sqlite3_column_double(row, 1));
    cJSON_AddNumberToObject(hit, "file", sqlite3_column_double(row, 2));
    cJSON_AddNumberToObject(hit, "line", sqlite3_column_double(row, 3));
    return hit;
}

static bool add_hits(searcher *self, const char *query, cJSON *hits, bluff_error *err)
{
    sqlite3_stmt *select = self->best;
    g_autofree char *match = any_word_of(self, query);
    if (!*match)
        return true;
    int status = sqlite3_bind_text(select, 1, match, -1, SQLITE_TRANSIENT);
    while (status == SQLITE_OK || status == SQLITE_ROW)
        if ((status = sqlite3_step(select)) == SQLITE_ROW)
            cJSON_AddItemToArray(hits, read_hit(select));
    bool is_done = status == SQLITE_DONE || fail_in_sqlite(sqlite3_db_handle(select), err);
    sqlite3_reset(select);
    return is_done;
}

static bool describe_corpus(sqlite3 *db, cJSON *found, bluff_error *err)
{
    g_autoptr(sqlite3_stmt) select = NULL;
    if (!prepare(db, "SELECT size, checksum FROM corpus", &select, err))
        return false;
    if (sqlite3_step(select) != SQLITE_ROW)
        return fail_in_sqlite(db, err);
    cJSON_AddNumberToObject(found, "size", sqlite3_column_double(select, 0));
    bluff_json_add_text(found, "checksum", (const char *)sqlite3_column_text(select, 1));
    return true;
}

cJSON *search_index_query(const char *path, const char *const *queries, int passages,
                          bluff_error *err)
{
    g_autoptr(sqlite3) db = NULL;
    g_autoptr(sqlite3_stmt) best = NULL, count = NULL;
    g_autoptr(cJSON) found = cJSON_CreateObject();
    if (!open_index(path, SQLITE_OPEN_READONLY, &db, err) ||
        !execute(db, "PRAGMA cache_size = -262144; BEGIN;", err) ||
        !describe_corpus(db, found, err) || !prepare(db, find_best, &best, err) ||
        !prepare(db, count_passages, &count, err))
        return NULL;
    sqlite3_bind_int(best, 2, passages);
    g_autoptr(GHashTable) counted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    searcher self = {best, count, MAX(bluff_json_number(found, "size", 0) / 2, FEW_PASSAGES),
                     counted};
    cJSON *lists = cJSON_AddArrayToObject(found, "hits");
    for (; *queries; queries++) {
        cJSON *hits = cJSON_CreateArray();
        cJSON_AddItemToArray(lists, hits);
        if (!add_hits(&self, *queries, hits, err))
            return NULL;
    }
    return g_steal_pointer(&found);
}
