#include "fft/lengths.h"

#include "device/device.h"
#include "fft/rounds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  LONGEST = 4096,
  MOST_HELD = 8192,     /* points in a block's registers, counting those of the threads that wait */
  USUAL_POINTS = 16,    /* in a thread */
  STRANDS_A_BLOCK = 2,  /* at least: a strand of a cut line, and its mirror */
  SHARED_RESERVE = 4096 /* bytes, for totals */
};

/* `cost` is in rounds of butterflies for each point, and infinite if no block can take the length. */
typedef struct choice {
  fft_length length;
  double cost;
} choice;

bool neap_fft_fits(const neap_run *run, int64_t elements) {
  size_t bytes = (size_t)elements * neap_type_size(neap_complex_type(run));
  return bytes + SHARED_RESERVE <= run->context->device->shared_limit;
}

/* For a block with so many `lines`. A power of two has cheaper butterflies than the others. */
static choice by_butterflies(const neap_run *run, int64_t span, int lines) {
  choice c = {{span, span}, INFINITY};
  if (span > LONGEST || !neap_fft_fits(run, lines * neap_fft_most_pitch(span))) return c;
  fft_rounds rounds = neap_fft_choose_rounds((int)span, USUAL_POINTS, FFT_MOST_THREADS / lines);
  if (rounds.count && lines * span * rounds.most <= (int64_t)MOST_HELD * rounds.fewest)
    c.cost = neap_fft_rounds_cost(&rounds) * (span & (span - 1) ? 1 : 0.8);
  return c;
}

/* The least number from `least` up with no prime factor above 5. */
static int64_t next_smooth(int64_t least) {
  int64_t best = INT64_MAX;
  for (int64_t fives = 1; fives < 5 * least; fives *= 5)
    for (int64_t odd = fives; odd < 5 * least; odd *= 3) {
      int64_t number = odd;
      while (number < least) number *= 2;
      if (number < best) best = number;
    }
  return best;
}

/* The chirp is even, so the two ends of Bluestein's convolution may meet. */
static choice in_one_block(const neap_run *run, int64_t points, int lines) {
  choice best = by_butterflies(run, points, lines);
  if (best.cost < INFINITY) return best;
  for (int64_t span = next_smooth(2 * points - 2); span <= LONGEST && span < 4 * points; span = next_smooth(span + 1)) {
    double cost = 2 * by_butterflies(run, span, lines).cost * (double)span / (double)points;
    if (cost < best.cost) best = (choice){{points, span}, cost};
  }
  return best;
}

typedef struct best_cut {
  fft_method method;
  double cost;
} best_cut;

static const choice no_middle = {{1, 1}, 0};

/* Besides the rounds there are the passes over memory. Long strands make them dearer, as few lie side by side. */
static void consider(best_cut *best, choice outer, choice middle, choice inner) {
  const fft_method method = {FFT_CUT, outer.length, middle.length, inner.length};
  double passes = 4 + (double)(outer.length.span + middle.length.span + inner.length.span) / 512;
  double cost = (double)neap_fft_span(&method) * (outer.cost + middle.cost + inner.cost + passes);
  if (cost < best->cost) *best = (best_cut){method, cost};
}

/* Into factors of the length itself, in rising order. A third one adds a pass to each transform, which never pays. */
static void cut_into_factors(const neap_run *run, best_cut *best, int64_t count) {
  for (int64_t outer = 2; outer <= LONGEST && outer * outer <= count; outer++)
    if (count % outer == 0)
      consider(best, in_one_block(run, outer, STRANDS_A_BLOCK), no_middle,
               in_one_block(run, count / outer, STRANDS_A_BLOCK));
  if (best->cost < INFINITY) return;
  for (int64_t outer = 2; outer <= LONGEST; outer++) {
    const int64_t rest = count / outer;
    for (int64_t middle = outer; count % outer == 0 && middle <= LONGEST && middle * middle <= rest; middle++)
      if (rest % middle == 0 && rest / middle <= LONGEST)
        consider(best, in_one_block(run, outer, STRANDS_A_BLOCK), in_one_block(run, middle, STRANDS_A_BLOCK),
                 in_one_block(run, rest / middle, STRANDS_A_BLOCK));
  }
}

static void consider_span(const neap_run *run, best_cut *best, int64_t least, int64_t outer, choice middle) {
  const int64_t inner = next_smooth(neap_divide_up(least, outer * middle.length.points));
  consider(best, by_butterflies(run, outer, STRANDS_A_BLOCK), middle, by_butterflies(run, inner, STRANDS_A_BLOCK));
}

/* Three factors are only tried where they are about equal. */
static void cut_span(const neap_run *run, best_cut *best, int64_t least) {
  for (int64_t outer = 2; outer <= LONGEST; outer = next_smooth(outer + 1))
    consider_span(run, best, least, outer, no_middle);
  if (best->cost < INFINITY) return;
  const int64_t side = (int64_t)cbrt((double)least);
  for (int64_t outer = next_smooth(side / 2); outer <= 2 * side; outer = next_smooth(outer + 1))
    for (int64_t middle = next_smooth(side / 2); middle <= 2 * side; middle = next_smooth(middle + 1))
      consider_span(run, best, least, outer, by_butterflies(run, middle, STRANDS_A_BLOCK));
}

int64_t neap_fft_chirp_margin(int64_t count) { return (int64_t)ceil(4.75 * sqrt((double)count)); }

fft_method neap_fft_choose_method(const neap_run *run, int64_t count, fft_chirp chirp) {
  const char *route = getenv("NEAP_FFT");
  best_cut best = {{FFT_LIBRARY}, INFINITY};
  if (route && !strcmp(route, "library")) return best.method;
  choice whole = in_one_block(run, count, 1);
  if (whole.cost < INFINITY) return (fft_method){FFT_WHOLE, {1, 1}, {1, 1}, whole.length};
  cut_into_factors(run, &best, count);
  if (best.cost < INFINITY) return best.method;
  const int64_t modes = chirp == FFT_UNPAIRED ? count / 2 + 1 : count;
  cut_span(run, &best, count + modes + (chirp == FFT_TABULATED ? -2 : 2 * neap_fft_chirp_margin(count)));
  if (best.cost < INFINITY) best.method.chirp = chirp;
  return best.method;
}
