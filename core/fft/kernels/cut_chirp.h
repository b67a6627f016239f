/* Bluestein's chirp on a cut line of n points, and its modes over a span of M. Tables of them are each as long as the
 * line, so the chirp is worked out where it is needed, and so are its modes unless FFT_HAS_CHIRP_MODES.
 *
 * The endless chirp exp(i pi t² / n) has the transform sqrt(i n) exp(-i pi n f²), and its frequency at t is f = t / n.
 * Cut the transform off at some frequency, with an edge like erf(f sqrt(pi n)), and the chirp fades out around that t:
 * at a distance u on either side, it is within exp(-pi u² / 2n) of what it was, or of zero. So the edges lie a margin
 * of 4.75 sqrt(n) beyond the t that the convolution needs, and the span is two margins longer. Mode k of the span is
 * the sum of the transform at all f = k / M + m, of which about two lie between the edges. */

/* A fraction of a turn, times 2^128. */
typedef struct fft_turns {
  unsigned long long high, low;
} fft_turns;

/* `scale` exp(-2 pi i (k² rate - eighths / 8)). Whole turns overflow, so the phase is exact however many there are. */
NEAP_FN cplx fft_square_phase(unsigned FFT_INDEX k, fft_turns rate, unsigned long long eighths, real scale) {
  const fft_turns once = {rate.high * k + __umul64hi(rate.low, k), rate.low * k};
  const int64 turns = (int64)(once.high * k + __umul64hi(once.low, k) - (eighths << 61));
  cplx z;
  sincospi((real)turns * (real)-0x1p-63, &z.im, &z.re);
  return cx_scale(scale, z);
}

#ifdef FFT_HAS_CHIRP_MODES

/* A row past the middle is an earlier one backwards. */
NEAP_FN cplx fft_chirp_mode(const args *a, unsigned strand, int j) {
  const bool backwards = 2 * strand > FFT_STRANDS;
  const cplx *row = a->fft_cut_chirp_modes + (backwards ? FFT_STRANDS - strand : strand) * (FFT_INDEX)FFT_LENGTH;
  return row[backwards ? FFT_LENGTH - 1 - j : j];
}

#elif FFT_INNER

/* Few modes lie on an edge. */
static __device__ __noinline__ real fft_edge(FFT_INDEX depth) {
  return (real)0.5 + (real)0.5 * erf((real)depth * (real)FFT_EDGE_SLOPE);
}

/* Frequencies count in units of 1 / M. The edges are at FFT_LOW and FFT_HIGH, and reach FFT_EDGE to either side. */
NEAP_FN cplx fft_chirp_mode(const args *a, unsigned strand, int j) {
  const FFT_INDEX k = (FFT_INDEX)strand + j * (FFT_INDEX)FFT_STRANDS;
  const FFT_INDEX span = (FFT_INDEX)FFT_STRANDS * FFT_LENGTH, least = FFT_LOW - FFT_EDGE, above = k + -least % span;
  const fft_turns rate = {FFT_CHIRP_RATE};
  cplx mode = cx(0, 0);
  UNROLL(1)
  for (FFT_INDEX f = least + (above < span ? above : above - span); f < FFT_HIGH + FFT_EDGE; f += span) {
    const FFT_INDEX depth = min((FFT_INDEX)(f - FFT_LOW), (FFT_INDEX)(FFT_HIGH - f));
    const real size = (real)FFT_MODE_SIZE * (depth < FFT_EDGE ? fft_edge(depth) : 1);
    mode = cx_add(mode, fft_square_phase(f < 0 ? -f : f, rate, 1, size));
  }
  return mode;
}

#endif

#if FFT_INNER

NEAP_FN void fft_times_chirp_modes(const args *a, fft_thread *me, int sign) {
  FOR_UNROLLED (r, FFT_POINTS) {
    if (!fft_holds(me->t, r, true)) continue;
    const cplx mode = fft_chirp_mode(a, me->strand, (int)me->t + r * fft_apart(true));
    FOR_UNROLLED (f, FFT_FIELDS) me->v[r][f] = fft_times_phase(me->v[r][f], mode, sign);
  }
}

#else

/* It also clears the span beyond the line. */
NEAP_FN void fft_times_cut_chirp(const args *a, fft_thread *me, int sign) {
  const fft_turns rate = {FFT_CHIRP_RATE};
  FOR_UNROLLED (r, FFT_POINTS) {
    const cplx chirp = fft_square_phase(fft_position_of(a, me, r, false).s, rate, 0, 1);
    FOR_UNROLLED (f, FFT_FIELDS)
      me->v[r][f] = fft_has_position(a, me, r, false) ? fft_times_phase(me->v[r][f], chirp, sign) : cx(0, 0);
  }
}

#endif
