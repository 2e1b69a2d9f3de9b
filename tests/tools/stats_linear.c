/* Prints the coefficients of a logistic regression. The JSON file in argv[1] is a list of rows,
 * each a label, a weight, and the features. */
#include "bluff/learn.h"
#include <stdio.h>

int main(int argc, char **argv)
{
    bluff_error err;
    g_autoptr(cJSON) rows = argc == 2 ? bluff_json_load(argv[1], 1 << 28, &err) : NULL;
    if (!rows)
        return 2;
    size_t count = 0, width = cJSON_GetArraySize(rows->child) - 2;
    g_autofree bluff_sparse_example *examples =
        g_new(bluff_sparse_example, cJSON_GetArraySize(rows));
    g_autofree bluff_sparse_term *terms =
        g_new(bluff_sparse_term, cJSON_GetArraySize(rows) * width);
    for (const cJSON *row = rows->child; row; row = row->next, count++) {
        const cJSON *label = row->child, *weight = label->next;
        uint32_t index = 0;
        for (const cJSON *value = weight->next; value; value = value->next, index++)
            terms[count * width + index] = (bluff_sparse_term){index, (float)value->valuedouble};
        examples[count] = (bluff_sparse_example){terms + count * width, width, label->valueint,
                                                 (float)weight->valuedouble};
    }
    g_autofree float *coefficients = bluff_linear_fit(examples, count, width);
    for (size_t i = 0; i < width; i++)
        printf("%g\n", coefficients[i]);
    return 0;
}
