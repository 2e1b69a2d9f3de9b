/* The estimate is prediction-powered inference, stratum by stratum (Angelopoulos et al., arXiv
 * 2301.09633; Fisch et al., arXiv 2406.04291): the judge's mean, plus the sample's weighted mean of
 * the person's value less the judge's.
 *
 * Their normal interval fails where it matters most: a good judge makes no error in the sample, and
 * then seems to make none at all. So the interval is simulated, after Fay and Kim's mid-p interval
 * for weighted rates (Biometrical Journal 59, 2017). Each draw reweights the sample, after adding
 * half an answer that is as far off as can be, upwards in half the draws and else downwards. */
#include "bluff/correction.h"
#include <glib.h>
#include <math.h>

enum { V = BLUFF_VERDICTS };

/* As in Jeffreys' prior. With a whole answer, a good judge's intervals cover 98% of the time. */
#define OUTLIER_WEIGHT 0.5

double bluff_stratum_sample(const bluff_stratum *self)
{
    double count = self->unjudged;
    for (int judge = 0; judge < V; judge++) {
        count += self->unsure[judge];
        for (int person = 0; person < V; person++)
            count += self->pairs[judge][person];
    }
    return count;
}

void bluff_verdict_tally_add(bluff_verdict_tally *self, const double item[V])
{
    for (int a = 0; a < V; a++) {
        self->counts[a] += item[a];
        for (int b = 0; b < V; b++)
            self->products[a][b] += item[a] * item[b];
    }
}

/* Vigna's SplitMix64. GLib's generator would take most of the time. Never 0 or 1. */
static double draw_uniform(uint64_t *random)
{
    uint64_t z = *random += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return ((double)((z ^ z >> 31) >> 12) + 0.5) * 0x1p-52;
}

static double draw_normal(uint64_t *random)
{
    double radius = sqrt(-2 * log(draw_uniform(random)));
    return radius * cos(2 * G_PI * draw_uniform(random));
}

/* Marsaglia and Tsang's method. */
static double draw_gamma(uint64_t *random, double shape)
{
    if (shape <= 0)
        return 0;
    double boost = shape < 1 ? pow(draw_uniform(random), 1 / shape) : 1;
    for (double d = shape + (shape < 1) - 1.0 / 3;;) {
        double x = draw_normal(random), root = 1 + x / sqrt(9 * d), v = root * root * root;
        double lot = draw_uniform(random);
        if (v > 0 &&
            (lot < 1 - 0.0331 * x * x * x * x || log(lot) < x * x / 2 + d - d * v + d * log(v)))
            return boost * d * v;
    }
}

/* The answer that is added: where, and with which verdicts. */
typedef struct {
    ptrdiff_t stratum; /* Its index, or -1. */
    int judge, person;
} outlier;

typedef struct {
    const bluff_stratum *strata;
    size_t count;
    const double *value;
    double answers, shares[V]; /* The judge's, corrected. */
    int ends[2];               /* The verdicts of the least and the most value. */
    uint64_t *random;
} correction;

static double dot(const double *a, const double *b)
{
    double sum = 0;
    for (int i = 0; i < V; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Scales a reweighted sample's spread to that of a new one. A whole stratum leaves no doubt. */
static double doubt(const bluff_stratum *stratum)
{
    double sample = bluff_stratum_sample(stratum);
    return sqrt(fmax(1 - sample / stratum->size, 0) * (sample + 1) / fmax(sample - 1, 2));
}

static int usual_verdict(const bluff_stratum *stratum)
{
    int usual = 0;
    const double ones[V] = {1, 1, 1, 1};
    for (int judge = 1; judge < V; judge++)
        if (dot(stratum->pairs[judge], ones) + stratum->unsure[judge] >
            dot(stratum->pairs[usual], ones) + stratum->unsure[usual])
            usual = judge;
    return usual;
}

static outlier worst_outlier(const correction *self, int person)
{
    outlier worst = {.stratum = -1};
    double most = 0;
    for (const bluff_stratum *each = self->strata; each < self->strata + self->count; each++) {
        double sample = bluff_stratum_sample(each);
        int judge = usual_verdict(each);
        double pull = each->size / (sample + 1) * doubt(each) *
                      fabs(self->value[person] - self->value[judge]);
        if (sample > 0 && pull > most) {
            most = pull;
            worst = (outlier){each - self->strata, judge, person};
        }
    }
    return worst;
}

static void move(double *shares, int from, int to, double amount)
{
    shares[from] -= amount;
    shares[to] += amount;
}

static void rectify(const bluff_stratum *stratum, double scale, double *shares)
{
    double sample = bluff_stratum_sample(stratum);
    for (int judge = 0; sample > 0 && judge < V; judge++)
        for (int person = 0; person < V; person++)
            move(shares, judge, person, scale * stratum->pairs[judge][person] / sample);
}

/* Moves the shares by what a reweighted sample would correct, less what the real one does. */
static void perturb(const correction *self, const bluff_stratum *stratum, outlier added,
                    double *shares)
{
    double agreeing = bluff_stratum_sample(stratum), total = 0, moved[V] = {0};
    if (agreeing == 0)
        return;
    for (int judge = 0; judge < V; judge++)
        for (int person = 0; person < V; person++) {
            double count = judge == person ? 0 : stratum->pairs[judge][person];
            bool is_added = added.stratum == stratum - self->strata && added.judge == judge &&
                            added.person == person;
            double weight = draw_gamma(self->random, count + is_added * OUTLIER_WEIGHT);
            agreeing -= count;
            total += weight;
            move(moved, judge, person, weight);
        }
    if (total == 0)
        return;
    total += draw_gamma(self->random, agreeing);
    double scale = stratum->size / self->answers * doubt(stratum);
    for (int i = 0; i < V; i++)
        shares[i] += scale * moved[i] / total;
    rectify(stratum, -scale, shares);
}

/* The number of independent answers that the items are worth. The judge's verdicts show how alike
 * an item's samples are; where they do not vary, each item counts once. */
static double independent_answers(const bluff_verdict_tally *judged, const double *value,
                                  double answers)
{
    double mean = dot(judged->counts, value) / answers, apart = 0, together = 0, squares = 0;
    for (int a = 0; a < V; a++) {
        apart += judged->counts[a] * (value[a] - mean) * (value[a] - mean);
        for (int b = 0; b < V; b++) {
            together += judged->products[a][b] * (value[a] - mean) * (value[b] - mean);
            squares += judged->products[a][b];
        }
    }
    double most = squares / answers;
    return answers / (apart > 1e-9 ? CLAMP(together / apart, 1, most) : most);
}

/* The mean on other items: the end, at a random level, of bluff_ratio_estimate's interval. */
static double draw_over_items(const correction *self, const double *shares, double independent)
{
    double least = self->value[self->ends[0]], most = self->value[self->ends[1]];
    double mean = CLAMP(dot(shares, self->value), least, most), variance = 0;
    for (int i = 0; i < V; i++)
        variance += fmax(shares[i], 0) * (self->value[i] - mean) * (self->value[i] - mean);
    double z = draw_normal(self->random), room = z > 0 ? most - mean : mean - least;
    if (room <= 0)
        return mean;
    double pull = z * z / independent, b = pull * (variance / room - room);
    double reach = (sqrt(b * b + 4 * (1 + pull) * pull * variance) - b) / (2 * (1 + pull));
    return mean + copysign(reach, z);
}

/* How far the mean would move if all that nobody could check had the verdict `end`. */
static double unchecked_pull(const correction *self, int end, int other_end)
{
    double pull = 0;
    for (const bluff_stratum *each = self->strata; each < self->strata + self->count; each++) {
        double sample = bluff_stratum_sample(each);
        if (sample == 0)
            pull += each->size * (self->value[end] - self->value[other_end]);
        for (int judge = 0; sample > 0 && judge < V; judge++)
            pull +=
                each->size * each->unsure[judge] / sample * (self->value[end] - self->value[judge]);
    }
    return pull / self->answers;
}

static int ascending(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static double *draw_means(const correction *self, double independent, int draws)
{
    const outlier added[2] = {worst_outlier(self, self->ends[0]),
                              worst_outlier(self, self->ends[1])};
    double *means = g_new(double, draws);
    for (int draw = 0; draw < draws; draw++) {
        double shares[V];
        memcpy(shares, self->shares, sizeof shares);
        for (size_t i = 0; i < self->count; i++)
            perturb(self, &self->strata[i], added[draw % 2], shares);
        means[draw] = draw_over_items(self, shares, independent);
    }
    qsort(means, draws, sizeof *means, ascending);
    return means;
}

bluff_estimate bluff_corrected_mean(const bluff_verdict_tally *judged, const bluff_stratum *strata,
                                    size_t count, const double value[V], int draws)
{
    correction self = {strata, count, value, dot(judged->counts, (double[V]){1, 1, 1, 1}),
                       .random = &(uint64_t){0}};
    if (self.answers == 0)
        return (bluff_estimate){NAN, NAN, NAN};
    for (int i = 0; i < V; i++) {
        self.shares[i] = judged->counts[i] / self.answers;
        self.ends[0] = value[i] < value[self.ends[0]] ? i : self.ends[0];
        self.ends[1] = value[i] > value[self.ends[1]] ? i : self.ends[1];
    }
    for (size_t i = 0; i < count; i++)
        rectify(&strata[i], strata[i].size / self.answers, self.shares);
    g_autofree double *means =
        draw_means(&self, independent_answers(judged, value, self.answers), draws);
    double least = value[self.ends[0]], most = value[self.ends[1]];
    double mean = CLAMP(dot(self.shares, value), least, most);
    double low = means[draws / 40] + unchecked_pull(&self, self.ends[0], self.ends[1]);
    double high = means[draws - 1 - draws / 40] + unchecked_pull(&self, self.ends[1], self.ends[0]);
    return (bluff_estimate){mean, CLAMP(low, least, mean), CLAMP(high, mean, most)};
}

/* In proportion to the roots of the sizes, which lies between proportional and equal shares: a rare
 * verdict gets enough labels to be checked, and a common one enough to weigh what it hides. */
void bluff_allocate(const uint64_t *sizes, size_t count, uint64_t total, uint64_t *taken)
{
    memset(taken, 0, count * sizeof *taken);
    for (uint64_t given = 0; given < total; given++) {
        size_t best = count;
        double most = 0;
        for (size_t i = 0; i < count; i++) {
            double claim = sqrt((double)sizes[i]) / ((double)taken[i] + 1e-9);
            if (taken[i] < sizes[i] && claim > most) {
                best = i;
                most = claim;
            }
        }
        if (best == count)
            return;
        taken[best]++;
    }
}
