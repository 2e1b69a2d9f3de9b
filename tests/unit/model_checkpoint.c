#include "bluff/chat.h"
#include "bluff/model.h"
#include "unit.h"

static void put(const char *name, const char *text)
{
    g_free(scratch_file(name, text, -1));
}

static void drop(const char *name)
{
    g_autofree char *path = g_build_filename(scratch_folder(), name, NULL);
    assert_int_equal(remove(path), 0);
}

static bluff_checkpoint *read_scratch(const bluff_checkpoint *earlier)
{
    bluff_checkpoint *self =
        bluff_checkpoint_read(scratch_folder(), "c", earlier, &(bluff_error){0});
    assert_non_null(self);
    return self;
}

static bluff_checkpoint *make_checkpoint(void)
{
    put("config.json", "{}");
    put("tokenizer.json", "{ }");
    put("model.safetensors", "weights");
    return read_scratch(NULL);
}

static bool same(const bluff_checkpoint *a, const bluff_checkpoint *b)
{
    return bluff_hash_equal(bluff_checkpoint_digest(a), bluff_checkpoint_digest(b));
}

static void test_identity_is_the_content_that_matters(void **state)
{
    (void)state;
    static const struct {
        const char *name, *text;
        bool matters;
    } edits[] = {
        {"README.md", "words", false},
        {"model.safetensors", "weights", false},
        {"model.safetensors.index.json", "unused beside the single file", false},
        {"model.safetensors", "weighty", true},
        {"tokenizer.json", "{}", true},
        {"chat_template.jinja", "", true},
        {"generation_config.json", "{}", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        bluff_error err = {0};
        g_autoptr(bluff_checkpoint) before = make_checkpoint();
        put(edits[i].name, edits[i].text);
        /* An edit within one tick of the clock may keep the stamp. */
        for (size_t j = 0; j < before->file_count; j++)
            before->files[j].stamp[0] = '\0';
        g_autoptr(bluff_checkpoint) after = read_scratch(before);
        assert_int_equal(same(before, after), !edits[i].matters);
        assert_int_equal(bluff_checkpoint_verify(before, NULL, &err), !edits[i].matters);
        if (edits[i].matters)
            assert_contains(err.message, edits[i].name);
        drop(edits[i].name);
        assert_true(!edits[i].matters || !bluff_checkpoint_verify(after, NULL, &err));
    }
}

static void test_equal_stamp_saves_reading(void **state)
{
    (void)state;
    g_autoptr(bluff_checkpoint) earlier = make_checkpoint();
    earlier->files[0].digest.low++;
    g_autoptr(bluff_checkpoint) trusting = read_scratch(earlier);
    assert_true(same(earlier, trusting));
    put("config.json", "{}\n");
    g_autoptr(bluff_checkpoint) later = read_scratch(earlier);
    assert_true(bluff_hash_equal(later->files[0].digest, bluff_hash_text("{}\n")));
}

static void test_record_reads_back(void **state)
{
    (void)state;
    bluff_error err = {0};
    g_autoptr(bluff_checkpoint) written = make_checkpoint();
    written->files[1].size = 50000000001;
    g_autoptr(cJSON) json = bluff_checkpoint_to_json(written);
    g_autofree char *text = bluff_json_print(json);
    g_autoptr(cJSON) parsed = cJSON_Parse(text);
    g_autoptr(bluff_checkpoint) read = bluff_checkpoint_from_json(parsed, &err);
    assert_true(same(written, read));
    assert_string_equal(read->commit, "c");
    assert_int_equal(read->files[1].size, 50000000001);
    assert_string_equal(read->files[1].stamp, written->files[1].stamp);

    cJSON_DeleteItemFromObject(bluff_json_get(parsed, "files")->child, "digest");
    assert_null(bluff_checkpoint_from_json(parsed, &err));
    assert_int_equal(err.status, BLUFF_BAD_INPUT);
}

static void test_opening_a_chat_needs_no_supervisor(void **state)
{
    (void)state;
    bluff_error err = {0};
    g_autoptr(bluff_chat) base = bluff_chat_open(scratch_folder(), NULL, "2024-01-01", NULL, &err);
    assert_false(bluff_chat_has_template(base));
    put("tokenizer_config.json", "{\"chat_template\": \"x\"}");
    g_autoptr(bluff_chat) tuned = bluff_chat_open(scratch_folder(), NULL, "2024-01-01", NULL, &err);
    assert_true(bluff_chat_has_template(tuned));
    put("tokenizer_config.json", "{\"chat_template\": [{\"name\": \"rag\", \"template\": \"x\"}]}");
    assert_null(bluff_chat_open(scratch_folder(), NULL, "2024-01-01", NULL, &err));
    assert_contains(err.message, "\"default\"");
    drop("tokenizer_config.json");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_identity_is_the_content_that_matters),
        cmocka_unit_test(test_equal_stamp_saves_reading),
        cmocka_unit_test(test_record_reads_back),
        cmocka_unit_test(test_opening_a_chat_needs_no_supervisor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
