/* The GPU's methods for every length, on cards with much shared memory and with little. */
#include "support.h"

#include "fft/lengths.h"

enum { LARGE_CARD = 227 << 10, SMALL_CARD = 48 << 10 };

static fft_method method_on(size_t shared, int64_t count, fft_chirp chirp) {
  neap_device card = {.processors = 100, .shared_limit = shared};
  neap_context context = {.device = &card};
  return neap_fft_choose_method(&(neap_run){.context = &context}, count, chirp);
}

static bool is_smooth(int64_t count, int largest) {
  for (int factor = 2; factor <= largest; factor++)
    while (count % factor == 0) count /= factor;
  return count == 1;
}

/* Bluestein's convolution must not wrap round. */
static bool covers(int64_t span, int64_t points) { return span == points || span >= 2 * points - 2; }

static void check_method(size_t shared, int64_t count, fft_chirp chirp) {
  fft_method method = method_on(shared, count, chirp);
  const int64_t span = neap_fft_span(&method), modes = chirp == FFT_UNPAIRED ? count / 2 + 1 : count;
  assert_int_not_equal(method.route, FFT_LIBRARY);
  assert_int_equal(method.chirp == FFT_UNPAIRED, chirp == FFT_UNPAIRED && span > count);
  if (span != count) {
    const int64_t least = chirp == FFT_TABULATED ? 2 * count - 2 : count + modes + 2 * neap_fft_chirp_margin(count);
    assert_in_range(span, least, least + least / 4); /* the manual's limits on memory count on that */
  }
  for (int k = 0; k < 3; k++) {
    fft_length part = (fft_length[]){method.outer, method.middle, method.inner}[k];
    assert_true(covers(part.span, part.points) && is_smooth(part.span, 31));
    assert_true(span == count || part.span == part.points);
    assert_true((size_t)part.span * 16 * (method.route == FFT_CUT ? 2 : 1) < shared);
  }
}

static void every_length_has_a_method_that_fits(void **state) {
  (void)state;
  for (int64_t count = 1; count < 1000000; count += 1 + count / 1500 * (count / 1500)) {
    check_method(LARGE_CARD, count, (fft_chirp)(count % 3));
    check_method(SMALL_CARD, count, (fft_chirp)(count / 3 % 3));
  }
  for (int64_t count = 1000000; count < 1LL << 34; count += count / 7) {
    check_method(LARGE_CARD, count, (fft_chirp)(count % 3));
    if (count < 1 << 28) check_method(SMALL_CARD, count, (fft_chirp)(count / 3 % 3));
  }
}

static void the_routes_reach_as_far_as_the_manual_says(void **state) {
  (void)state;
  for (int64_t count = 1; count <= 4096; count++)
    if (count <= 2049 || is_smooth(count, 7))
      assert_int_equal(method_on(LARGE_CARD, count, FFT_COMPUTED).route, FFT_WHOLE);
  check_method(LARGE_CARD, (1LL << 34) - 41, FFT_COMPUTED); /* a prime */
  assert_int_equal(method_on(LARGE_CARD, 1LL << 37, FFT_COMPUTED).route, FFT_LIBRARY);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_length_has_a_method_that_fits),
                                     cmocka_unit_test(the_routes_reach_as_far_as_the_manual_says)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
