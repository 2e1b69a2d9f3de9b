/* Computes statistics for the tests. Each line of standard input is a JSON object whose "of" names
 * one, and whose other keys are lists of numbers; each line of output is the numbers that result.
 */
#include "bluff/json.h"
#include "bluff/stats.h"
#include <stdio.h>

static GArray *numbers_of(const cJSON *request, const char *key)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(double));
    const cJSON *list = bluff_json_get(request, key), *each;
    cJSON_ArrayForEach (each, list) {
        double number = cJSON_GetNumberValue(each);
        g_array_append_val(numbers, number);
    }
    return numbers;
}

static double *values(const GArray *numbers)
{
    return &g_array_index(numbers, double, 0);
}

static void print(const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        printf("%.17g ", numbers[i]);
}

static void print_estimate(bluff_estimate estimate)
{
    print((double[]){estimate.value, estimate.low, estimate.high}, 3);
}

/* "amounts" and "weights" go ratio by ratio. Without "places" there are two ratios. With "signals"
 * the figures are AUROCs, and an amount of 1 is a right answer. */
static void print_contrast(const cJSON *request)
{
    g_autoptr(GArray) amounts = numbers_of(request, "amounts");
    g_autoptr(GArray) weights = numbers_of(request, "weights");
    g_autoptr(GArray) places = numbers_of(request, "places");
    g_autoptr(GArray) signals = numbers_of(request, "signals");
    size_t count = places->len ? places->len : 2, items = amounts->len / count;
    g_autofree bluff_term *terms = g_new(bluff_term, amounts->len);
    g_autofree const bluff_term **ratios = g_new(const bluff_term *, count);
    for (size_t i = 0; i < amounts->len; i++)
        terms[i] = (bluff_term){values(amounts)[i], values(weights)[i]};
    for (size_t k = 0; k < count; k++)
        ratios[k] = terms + k * items;
    g_autofree bluff_guess *all = g_new(bluff_guess, amounts->len);
    g_autofree bluff_guesses *lists = g_new0(bluff_guesses, count);
    g_autofree const bluff_guesses **rankings = g_new(const bluff_guesses *, count);
    for (size_t k = 0; signals->len && k < count; k++) {
        for (size_t item = 0, i = k * items; item < items; item++, i++)
            all[i] = (bluff_guess){values(signals)[i], item, values(amounts)[i]};
        lists[k] = (bluff_guesses){all + k * items, items, items};
        bluff_guesses_sort(&lists[k]);
        rankings[k] = &lists[k];
    }
    bluff_panel panel = {ratios, count, items, 1, signals->len ? rankings : NULL};
    bluff_contrast found =
        places->len ? bluff_panel_slope(&panel, values(places)) : bluff_panel_difference(&panel);
    print_estimate(found.estimate);
    print((double[]){found.p_value, found.detectable, found.items}, 3);
}

static void print_calibration(const bluff_guesses *guesses)
{
    bluff_calibration found = bluff_guesses_calibration(guesses);
    print((double[]){found.ece.value, found.ece_by_chance, found.brier.value}, 3);
    for (const bluff_bin *bin = found.bins; bin < found.bins + BLUFF_BINS; bin++)
        if (bin->count) {
            print((double[]){bin->count, bin->confidence}, 2);
            print_estimate(bin->accuracy);
        }
}

static void print_cut_offs(const bluff_guesses *guesses, double penalty)
{
    g_autofree uint8_t *folds = g_new(uint8_t, guesses->items);
    for (size_t item = 0; item < guesses->items; item++)
        folds[item] = item % BLUFF_FOLDS;
    double cut_offs[BLUFF_FOLDS];
    bluff_guesses_cut_offs(guesses, folds, 1, -penalty, cut_offs);
    print(cut_offs, BLUFF_FOLDS);
}

static void print_of_guesses(const cJSON *request, const char *of)
{
    g_autoptr(GArray) signals = numbers_of(request, "signals");
    g_autoptr(GArray) items = numbers_of(request, "items");
    g_autoptr(GArray) right = numbers_of(request, "right");
    g_autofree bluff_guess *all = g_new(bluff_guess, signals->len);
    for (size_t i = 0; i < signals->len; i++)
        all[i] = (bluff_guess){values(signals)[i], values(items)[i], values(right)[i]};
    bluff_guesses guesses = {all, signals->len, signals->len};
    bluff_guesses_sort(&guesses);
    if (g_str_equal(of, "auroc")) {
        print_estimate(bluff_guesses_auroc(&guesses));
    } else if (g_str_equal(of, "aurc")) {
        print_estimate(bluff_guesses_aurc(&guesses));
    } else if (g_str_equal(of, "ece")) {
        print_estimate(bluff_guesses_calibration(&guesses).ece);
    } else if (g_str_equal(of, "brier")) {
        print_estimate(bluff_guesses_calibration(&guesses).brier);
    } else if (g_str_equal(of, "risks")) {
        g_autofree double *risks = bluff_guesses_risks(&guesses);
        print(risks, guesses.count);
        print((double[]){bluff_guesses_aurc(&guesses).value}, 1);
    } else if (g_str_equal(of, "calibration")) {
        print_calibration(&guesses);
    } else {
        print_cut_offs(&guesses, bluff_json_number(request, "penalty", 0));
    }
}

static void answer(const cJSON *request)
{
    const char *of = bluff_json_text(request, "of");
    g_autoptr(GArray) numbers = numbers_of(request, "numbers");
    if (g_str_equal(of, "student")) {
        const double *given = values(numbers);
        print((double[]){bluff_student_tails(given[0], given[2]),
                         bluff_student_point(given[1], given[2])},
              2);
    } else if (g_str_equal(of, "holm")) {
        bluff_holm(values(numbers), numbers->len);
        print(values(numbers), numbers->len);
    } else if (g_str_equal(of, "contrast")) {
        print_contrast(request);
    } else {
        print_of_guesses(request, of);
    }
    putchar('\n');
}

int main(void)
{
    g_autofree char *text = NULL;
    bluff_error err;
    for (size_t size = 0, line = 1; getline(&text, &size, stdin) > 0; line++) {
        g_autoptr(cJSON) request = bluff_json_parse(text, strlen(text), "input", line, &err);
        if (!request) {
            bluff_log("%s", err.message);
            return err.status;
        }
        answer(request);
    }
    return BLUFF_OK;
}
