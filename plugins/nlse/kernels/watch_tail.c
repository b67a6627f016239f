/* |ψ|² after a high-pass filter along one axis, at every THINNING-th of its `count` points, which lie `stride` apart.
 * The kernel's own axes are the points before that one, its samples, and the points after it in groups of `width`,
 * which is WIDE or 1; if there are none after it, the last two swap. `taps` has each of the filter's twice, for Re and
 * Im. */

/* A line goes on periodically, or by its images in the walls. Places count through one period of that. */
NEAP_FN int64 period_of(const args *a) { return a->parity == 0 ? a->count : 2 * a->count; }

NEAP_FN int64 first_place(const args *a, int64 at) {
  int64 k = at - TAPS;
  UNROLL(1) while (k < 0) k += period_of(a);
  return k;
}

NEAP_FN int64 next_place(const args *a, int64 k) { return k + 1 < period_of(a) ? k + 1 : 0; }

NEAP_FN const cplx *value_at(const args *a, const cplx *u, int64 k) {
  return &u[(k < a->count ? k : period_of(a) - 1 - k) * a->stride];
}

NEAP_FN real tap_at(const args *a, int m, int64 k) { return a->taps[2 * m] * (k < a->count ? 1 : a->parity); }

/* For the line that starts at u. */
NEAP_FN real filtered(const args *a, const cplx *u, int64 at) {
  cplx sum = cx(0, 0);
  int64 k = first_place(a, at);
  UNROLL(3) for (int m = 0; m <= 2 * TAPS; m++) {
    sum = cx_add_scaled(sum, tap_at(a, m, k), *value_at(a, u, k));
    k = next_place(a, k);
  }
  return cx_norm(sum);
}

#if !NEAP_GPU

/* The compiler's vector types, since it leaves such short sums scalar. */
enum { VECTOR = 4 };
typedef real reals __attribute__((vector_size(VECTOR * sizeof(real)), aligned(sizeof(real)), may_alias));

/* The same for WIDE neighbouring lines, of which the first `skipped` do not count. */
NEAP_FN real filtered_side_by_side(const args *a, const cplx *u, int64 at, int skipped) {
  reals sums[2 * WIDE / VECTOR] = {0};
  real total = 0;
  int64 k = first_place(a, at);
  UNROLL(1) for (int m = 0; m <= 2 * TAPS; m++) {
    FOR_UNROLLED (j, 2 * WIDE / VECTOR) sums[j] += tap_at(a, m, k) * ((const reals *)value_at(a, u, k))[j];
    k = next_place(a, k);
  }
  FOR_UNROLLED (j, 2 * WIDE) total += j < 2 * skipped ? 0 : sums[j / VECTOR][j % VECTOR] * sums[j / VECTOR][j % VECTOR];
  return total;
}

/* The same for one contiguous line, far from its ends. */
NEAP_FN real filtered_in_row(const args *a, const cplx *first) {
  const reals *taps = (const reals *)a->taps, *values = (const reals *)first;
  reals sums[4] = {0};
  FOR_UNROLLED (k, 4 * TAPS / VECTOR) sums[k % 4] += taps[k] * values[k];
  const reals sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  return cx_norm(cx_add_scaled(cx(sum[0] + sum[2], sum[1] + sum[3]), a->taps[4 * TAPS], first[2 * TAPS]));
}

#endif

/* Walls that hold values have no images, and are kept clear of. */
NEAP_FN void high_pass(const args *a, point p, double *part) {
  const int64 stride = a->stride, at = (int64)(stride == 1 ? p.at[2] : p.at[1]) * THINNING;
  const int64 first = stride == 1 ? 0 : p.at[2] * a->width;
  const cplx *u = a->psi + (p.at[0] * a->count * stride + first);
  const bool is_inside = at >= TAPS && at + TAPS < a->count;
  part[0] = 0;
  if (a->on_walls && !is_inside) return;
#if !NEAP_GPU
  const int64 beyond = first + WIDE > stride ? first + WIDE - stride : 0;
  if (a->width == WIDE)
    part[0] = filtered_side_by_side(a, u - beyond, at, (int)beyond);
  else
    part[0] = stride == 1 && is_inside ? filtered_in_row(a, &u[at - TAPS]) : filtered(a, u, at);
#else
  part[0] = filtered(a, u, at);
#endif
}
