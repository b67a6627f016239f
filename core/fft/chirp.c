#include "fft/chirp.h"

#include <math.h>

NEAP_EMBED(cut_chirp_source, "fft/kernels/cut_chirp.h");

enum { ALIGNMENT = 64 }; /* of a line on the CPU */

typedef struct chirp {
  neap_run *run;
  int64_t points, rows, columns;
} chirp;

static double chirp_turns(int64_t j, const void *points) {
  const int64_t period = 2 * *(const int64_t *)points;
  return (double)(j * j % period) / (double)period;
}

/* By the CPU's transform, in double for either precision. */
static void fill_modes(const void *data, void *table, int64_t count, bool single) {
  const chirp *c = data;
  const int64_t span = c->rows * c->columns, pitch = neap_fft_line_pitch(span * (int64_t)sizeof(fft_complex));
  c->run->single = false;
  fft_line line = neap_fft_periodic_line(c->run, span, true);
  c->run->single = single;
  char *memory = neap_allocate(c->run, (size_t)(2 * pitch + ALIGNMENT), 1);
  if (!memory || !line.plan) return;
  fft_complex *values = (fft_complex *)(memory + ALIGNMENT - (uintptr_t)memory % ALIGNMENT);
  fft_complex *modes = (fft_complex *)((char *)values + pitch);
  for (int64_t j = 0; j < c->points; j++) {
    fft_complex z = neap_fft_phase(-chirp_turns(j, &c->points));
    values[j] = values[(span - j) % span] = (fft_complex){z.re / (double)span, z.im / (double)span};
  }
  line.execute(line.plan, FFT_FORWARD, values, modes);
  for (int64_t k = 0; k < count; k++)
    neap_fft_write_complex(table, k, modes[k / c->columns + k % c->columns * c->rows], single);
  neap_release(c->run, memory);
}

/* The device's table of the modes of conj(c) over a span of `rows` times `columns`, divided by the span. Row i holds
 * the modes i + j rows. They are even, so the rows past the middle are left out. */
static const void *table_of_modes(const neap_fft *fft, int64_t points, int64_t rows, int64_t columns) {
  const char *name = neap_format(fft->run, "modes of the chirp of %lld in %lld", (long long)points, (long long)rows);
  return neap_fft_device_table(fft, name, (rows / 2 + 1) * columns, fill_modes,
                               &(chirp){fft->run, points, rows, columns});
}

void neap_fft_add_chirp(const neap_fft *fft, fft_length length, neap_kernel *kernel) {
  if (length.span == length.points) return;
  neap_kernel_pointer(kernel, "const cplx *", "fft_chirp",
                      neap_fft_phases(fft, "chirp", length.points, chirp_turns, &length.points));
  neap_kernel_pointer(kernel, "const cplx *", "fft_chirp_modes", table_of_modes(fft, length.points, 1, length.span));
}

/* The first 128 bits of a fraction below 1, by long division. */
static void define_rate(neap_kernel *kernel, int64_t numerator, int64_t factor, int64_t other_factor) {
  __extension__ unsigned __int128 rest = (uint64_t)numerator, denominator = (uint64_t)factor;
  unsigned long long bits[2] = {0};
  denominator *= (uint64_t)other_factor;
  for (int bit = 0; bit < 128; bit++) {
    rest *= 2;
    bits[bit / 64] = 2 * bits[bit / 64] + (rest >= denominator);
    rest %= denominator;
  }
  neap_kernel_define(kernel, "FFT_CHIRP_RATE", "%#llxULL, %#llxULL", bits[0], bits[1]);
}

void neap_fft_add_cut_chirp(const neap_fft *fft, int axis, bool is_inner, neap_kernel *kernel) {
  const fft_method *method = &fft->methods[axis];
  const int64_t n = fft->grid->axes[axis].count, span = neap_fft_span(method), margin = neap_fft_chirp_margin(n);
  neap_kernel_include(kernel, &cut_chirp_source);
  if (!is_inner) {
    define_rate(kernel, 1, 2, n);
    return;
  }
  if (method->chirp == FFT_TABULATED) {
    neap_kernel_define(kernel, "FFT_HAS_CHIRP_MODES", "1");
    neap_kernel_pointer(kernel, "const cplx *", "fft_cut_chirp_modes",
                        table_of_modes(fft, n, span / method->inner.points, method->inner.points));
    return;
  }
  const int64_t last_mode = method->chirp == FFT_UNPAIRED ? n / 2 : n - 1;
  const double per_point = (double)span / (double)n, width = (double)span / sqrt(M_PI * (double)n);
  define_rate(kernel, n, 2 * span, span);
  neap_kernel_define(kernel, "FFT_LOW", "(%lld)", llround(-(double)(n - 1 + margin) * per_point));
  neap_kernel_define(kernel, "FFT_HIGH", "%lld", llround((double)(last_mode + margin) * per_point));
  neap_kernel_define(kernel, "FFT_EDGE", "%lld", llround(6 * width)); /* erf(6) is 1, to round-off */
  neap_kernel_define(kernel, "FFT_EDGE_SLOPE", "%a", 1 / width);
  neap_kernel_define(kernel, "FFT_MODE_SIZE", "%a", sqrt((double)n) / (double)span);
}
