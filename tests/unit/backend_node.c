#include "backend/node.h"
#include "unit.h"

static void test_only_a_listener_beyond_loopback_is_public(void **state)
{
    (void)state;
    if (G_BYTE_ORDER != G_LITTLE_ENDIAN)
        skip();
    static const struct {
        const char *local, *state;
        bool is_public;
    } sockets[] = {
        {"0100007F:4E20", "0A", false},                         /* 127.0.0.1:20000 */
        {"00000000:4E20", "0A", true},                          /* 0.0.0.0 */
        {"7F0200C0:4E20", "0A", true},                          /* 192.0.2.127 */
        {"00000000:4E21", "0A", false},                         /* Another port. */
        {"7F0200C0:4E20", "01", false},                         /* A connection. */
        {"00000000000000000000000001000000:4E20", "0A", false}, /* ::1 */
        {"0000000000000000FFFF00000100007F:4E20", "0A", false}, /* ::ffff:127.0.0.1 */
        {"00000000000000000000000000000000:4E20", "0A", true},  /* :: */
        {"B80D012000000000000000000100007F:4E20", "0A", true},  /* 2001:db8::7f00:1 */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sockets); i++) {
        g_autofree char *table = g_strdup_printf("  sl  local_address rem_address   st\n"
                                                 "   0: 00000000:0016 00000000:0000 0A 0:0\n"
                                                 "   1: %s 00000000:0000 %s 0:0\n",
                                                 sockets[i].local, sockets[i].state);
        g_autofree char *path = scratch_file("tcp", table, -1);
        assert_int_equal(table_has_public_port(path, 20000), sockets[i].is_public);
    }
}

static void test_the_list_of_gpus_ends_at_the_first_that_is_none(void **state)
{
    (void)state;
    static const char *const lists[][2] = {
        {"", ""},        {"-1", ""},      {"NoDevFiles", ""}, {"2, 0", "2 0"},
        {"0,1,", "0 1"}, {"0,-1,1", "0"}, {"0,0", "0"},       {"GPU-a,MIG-b", "GPU-a MIG-b"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_setenv("CUDA_VISIBLE_DEVICES", lists[i][0], TRUE);
        g_auto(GStrv) names = gpus_visible();
        g_autofree char *joined = g_strjoinv(" ", names);
        assert_string_equal(joined, lists[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_a_listener_beyond_loopback_is_public),
        cmocka_unit_test(test_the_list_of_gpus_ends_at_the_first_that_is_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
