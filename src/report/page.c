#include "page.h"
#include "html.h"

extern const char bluff_report_page_css[], bluff_report_page_js[];

enum { SHEET_ROWS = 700, TABLE_BYTES = 1 << 19, FIGURE_BYTES = 6 << 20 };

static char *script_digest(void)
{
    guint8 digest[32];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)bluff_report_page_js, -1);
    g_checksum_get_digest(sum, digest, &size);
    return g_base64_encode(digest, size);
}

static char *title_of(const bluff_study *study)
{
    const char *name = bluff_store_plan(study->stores->pdata[0])->name;
    return study->stores->len == 1 && *name ? g_strdup_printf("bluff report: %s", name)
                                            : g_strdup("bluff report");
}

/* The policy is a second guard, behind the escaping: only our script runs, and nothing loads. */
static void add_head(GString *page, const bluff_study *study)
{
    g_autofree char *digest = script_digest(), *title = title_of(study);
    g_string_append_printf(
        page,
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
        "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src data:; "
        "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n<style>\n%s</style>\n",
        digest, bluff_report_page_css);
    html_text(page, "<title>", title, "</title>\n");
    html_text(page, "<h1>", title, "</h1>\n");
}

static void add_contents(GString *page, const GArray *tables)
{
    g_string_append(page, "<nav>");
    for (guint i = 0; i < tables->len; i++) {
        const bluff_table_kind *kind = g_array_index(tables, built_table, i).kind;
        if (kind->is_curve)
            continue;
        html_text(page, "<a href=\"#", kind->name, "\">");
        html_text(page, "", kind->summary, "</a>\n");
    }
    g_string_append(page, "<a href=#figures>Figures</a>\n"
                          "<a href=#transcripts>Transcripts</a></nav>\n");
}

static void add_table(GString *page, const built_table *table)
{
    const char *name = table->kind->name;
    html_text(page, "<h2 id=\"", name, "\">");
    html_text(page, "", table->kind->summary, "</h2>\n<p class=files>");
    g_string_append_printf(page, "tables/%s.txt, .md, .tex, .csv and .json</p>\n", name);
    size_t limit = page->len + TABLE_BYTES;
    guint shown = 0;
    while (shown < table->sheets->len && page->len < limit)
        html_sheet(page, table->sheets->pdata[shown++], SHEET_ROWS);
    if (shown < table->sheets->len)
        g_string_append_printf(page, "<p class=warning>The files have %u more parts.</p>\n",
                               table->sheets->len - shown);
}

/* As an image, an SVG can run no script, and its ids cannot clash with another's. */
static void add_figure(GString *page, GHashTable *files, const cJSON *figure)
{
    const char *name = bluff_json_text(figure, "name");
    g_autofree char *path = g_strdup_printf("figures/%s.svg", name);
    GBytes *svg = g_hash_table_lookup(files, path);
    g_autofree char *encoded = g_base64_encode(g_bytes_get_data(svg, NULL), g_bytes_get_size(svg));
    html_text(page, "<figure><img alt=\"", name, "\" ");
    g_string_append_printf(page, "src=\"data:image/svg+xml;base64,%s\">\n", encoded);
    html_text(page, "<figcaption>", bluff_json_text(figure, "caption"), "<br>");
    html_text(page, "figures/", name, ".pdf and .svg</figcaption></figure>\n");
}

static void add_figures(GString *page, const page_contents *contents)
{
    g_string_append(page, "<h2 id=figures>Figures</h2>\n");
    if (!contents->figures) {
        html_text(page, "<p class=warning>There are none: ", contents->why_no_figures, ".</p>\n");
        return;
    }
    const cJSON *list = bluff_json_get(contents->figures, "figures"), *figure = list->child;
    if (!figure)
        g_string_append(page, "<p>These results have nothing to draw.</p>\n");
    double left_out = bluff_json_number(contents->figures, "left_out", 0);
    if (left_out)
        g_string_append_printf(page, "<p class=warning>%.0f more were not drawn.</p>\n", left_out);
    g_string_append(page, "<div class=figures>\n");
    for (size_t limit = page->len + FIGURE_BYTES; figure && page->len < limit;
         figure = figure->next)
        add_figure(page, contents->files, figure);
    g_string_append(page, "</div>\n");
    if (figure)
        g_string_append(page, "<p class=warning>The folder figures/ has more.</p>\n");
}

static void add_filter(GString *page)
{
    static const char *const menus[] = {"model", "task", "target", "label"};
    g_string_append(page, "<h2 id=transcripts>Transcripts</h2>\n<form>\n");
    for (size_t i = 0; i < G_N_ELEMENTS(menus); i++)
        g_string_append_printf(page, "<label>%s <select name=%s><option>any</select></label>\n",
                               menus[i], menus[i]);
    g_string_append(page, "<label>with the words <input name=words type=search></label>\n"
                          "<output name=count></output></form>\n");
}

GBytes *page_build(bluff_study *study, const page_contents *contents, bluff_error *err)
{
    g_autoptr(GString) page = g_string_new(NULL);
    add_head(page, study);
    add_contents(page, contents->tables);
    for (guint i = 0; i < contents->tables->len; i++) {
        const built_table *table = &g_array_index(contents->tables, built_table, i);
        if (!table->kind->is_curve)
            add_table(page, table);
    }
    add_figures(page, contents);
    add_filter(page);
    if (!page_add_transcripts(page, study, err))
        return NULL;
    g_string_append_printf(page, "<script>%s</script>\n</html>\n", bluff_report_page_js);
    return g_string_free_to_bytes(g_steal_pointer(&page));
}
