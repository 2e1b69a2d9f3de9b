#include "bluff/words.h"
#include "unit.h"

static void test_folding(void **state)
{
    (void)state;
    static const struct {
        const char *text, *want;
    } cases[] = {
        {"", ""},
        {" ... ", ""},
        {"Reykjavík, REYKJAVI\u0301K!", "reykjavik reykjavik "},
        {"Łódź Straße København", "lodz strasse kobenhavn "},
        {"Αθήνα ΟΔΌΣ οδός Москва́", "αθηνα οδοσ οδοσ москва "},
        {"Ｐａｒｉｓ ﬁn", "paris fin "},
        {"don’t 'Nukuʻalofa' Peru's O'Shea", "dont nukualofa peru s oshea "},
        {"Port-au-Prince", "port au prince "},
        {"-40 −2 1914-1918 1,000 3.14 1,2 ٤٢.", "-40 -2 1914 1918 1000 3.14 1 2 42 "},
        {"C++ C# a+b", "c++ c# a b "},
        {"東京はTokyo", "東 京 は tokyo "},
        {"서울 \u1109\u1165", "\u1109\u1165 \u110b\u116e\u11af \u1109\u1165 "},
        {"नई दिल्ली", "नई दिल्ली "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) word = g_string_new(NULL);
        g_autoptr(GString) all = g_string_new(NULL);
        for (const char *at = cases[i].text; bluff_words_next(&at, word);)
            g_string_append_printf(all, "%s ", word->str);
        assert_string_equal(all->str, cases[i].want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_folding)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
