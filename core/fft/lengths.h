/* How the GPU transforms a length: which route it takes, and in which pieces. docs/fft.md describes the routes. */
#ifndef NEAP_FFT_LENGTHS_H
#define NEAP_FFT_LENGTHS_H

#include "base/run.h"

enum { FFT_MOST_THREADS = 1024 }; /* in a block */

typedef enum fft_route { FFT_WHOLE, FFT_CUT, FFT_LIBRARY } fft_route;

/* A transform of `points` within a block, by butterflies over `span` points. A longer span is Bluestein's. */
typedef struct fft_length {
  int64_t points, span;
} fft_length;

/* How a cut line gets the modes of Bluestein's chirp, if it needs them. */
typedef enum fft_chirp {
  FFT_TABULATED, /* fastest, but the table is as long as the line, and the CPU makes it in each call */
  FFT_COMPUTED,
  FFT_UNPAIRED /* computed; and real lines go one at a time, over a span that only holds half of their modes */
} fft_chirp;

/* A whole line is `inner`. A cut one is a matrix with columns of the outer length and rows of the inner; or, if the
 * middle length is above 1, each of its rows is such a matrix again. If it has more points than the line, it is
 * Bluestein's span. */
typedef struct fft_method {
  fft_route route;
  fft_length outer, middle, inner;
  fft_chirp chirp;
} fft_method;

fft_method neap_fft_choose_method(const neap_run *run, int64_t count, fft_chirp chirp);

static inline int64_t neap_fft_span(const fft_method *method) {
  return method->outer.points * method->middle.points * method->inner.points;
}

/* A computed chirp fades out over twice so many points: see kernels/cut_chirp.h. */
int64_t neap_fft_chirp_margin(int64_t count);
/* Whether a block has room for so many complex elements in shared memory. */
bool neap_fft_fits(const neap_run *run, int64_t elements);

#endif
