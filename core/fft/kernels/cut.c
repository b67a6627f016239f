/* Stages on a long line, with half of the transform before them and half of the one after.
 *
 * In scratch memory the line is a matrix. Its columns are strands of the points. Transformed, and with element (i, j)
 * turned by i j / span, its rows transform into strands of the modes. So an outer kernel has the columns and the stages
 * in space, and an FFT_INNER one has the rows and the stages in modes.
 *
 * With FFT_CUT_CHIRP the matrix is the span of Bluestein's convolution (core/fft/chirp.h). Then all stages are in outer
 * kernels, between two factors of the chirp, and an inner kernel multiplies by the chirp's modes. */

enum { FFT_SPAN = FFT_STRANDS * FFT_LENGTH };

/* The strands of a line come in FFT_GROUPS groups of FFT_TOGETHER: alone, or each with the one that holds its mirrors.
 * Neighbours in a block are neighbours in the fields. */
NEAP_FN void fft_take_strand(const args *a, fft_thread *me, int *in_batch) {
  const unsigned index = (blockIdx.x * FFT_LINES + me->slot) / FFT_TOGETHER, is_second = me->slot % FFT_TOGETHER;
  const unsigned group = FFT_ROWS ? index % FFT_GROUPS : index / FFT_BATCH % FFT_GROUPS;
  *in_batch = (int)(FFT_ROWS ? index / FFT_GROUPS : index % FFT_BATCH);
  me->line = (NEAP_POSITION)(FFT_BATCHES > 1 ? a->fft_batch : 0) * FFT_BATCH + *in_batch;
  me->is_idle = index >= FFT_GROUPS * FFT_BATCH || me->line >= fft_complex_lines(a);
  me->strand = group;
  if (FFT_TOGETHER == 1) return;
  const unsigned sum = (unsigned)(fft_count(a, FFT_AXIS) % FFT_STRANDS); /* of a strand and its mirror, cyclically */
  const unsigned first = ((sum + 1) / 2 + group) % FFT_STRANDS, second = (FFT_STRANDS + sum - first) % FFT_STRANDS;
  me->strand = is_second ? second : first;
  me->to_mirror = first == second ? 0 : is_second ? -1 : 1;
  if (first == second && is_second) me->is_idle = true;
}

/* Between the thread and scratch memory, where rows lie one after another and columns side by side. */
NEAP_FN void fft_move(const args *a, fft_thread *me, int in_batch, bool reads) {
  if (me->is_idle) return;
  const int step = FFT_ROWS ? 1 : FFT_BATCH, along = step * (FFT_INNER ? 1 : FFT_STRANDS);
  cplx *first = a->fft_scratch + in_batch * (FFT_ROWS ? FFT_SPAN : 1) +
                me->strand * (step * (FFT_INNER ? FFT_LENGTH : 1)) + me->t * along;
  FOR_UNROLLED (r, FFT_POINTS) {
    if (!fft_holds(me->t, r, !FFT_INNER)) continue;
    FOR_UNROLLED (f, FFT_FIELDS) {
      cplx *place = first + r * fft_apart(!FFT_INNER) * along + (int64)f * FFT_BATCH * FFT_SPAN;
      if (reads)
        me->v[r][f] = *place;
      else
        *place = me->v[r][f];
    }
  }
}

#if FFT_INNER

NEAP_FN void fft_arrive(const args *a, fft_thread *me) { fft_transform_in_block(a, me, -1); }
NEAP_FN void fft_leave(const args *a, fft_thread *me) { fft_transform_in_block(a, me, 1); }

#else

/* The turn of the thread's first point, times a tabulated one for each of the others. */
NEAP_FN void fft_twiddle_columns(const args *a, fft_thread *me, int sign) {
  const cplx first = fft_half_turns(2 * (int)(me->strand * me->t), FFT_SPAN);
  FOR_UNROLLED (r, FFT_POINTS) {
    if (r * fft_apart(true) >= FFT_LENGTH) continue;
    const cplx turn = r ? cx_mul(first, a->fft_cut_twiddles[r * FFT_STRANDS + me->strand]) : first;
    FOR_UNROLLED (f, FFT_FIELDS) me->v[r][f] = fft_times_phase(me->v[r][f], turn, sign);
  }
}

/* It also clears the span beyond the line. */
NEAP_FN void fft_times_cut_chirp(const args *a, fft_thread *me, int sign) {
  const int n = (int)fft_count(a, FFT_AXIS);
  FOR_UNROLLED (r, FFT_POINTS) {
    const unsigned long long s = (unsigned)fft_position_of(a, me, r, false).s;
    const cplx chirp = fft_half_turns((int)((s * s + n) % (2 * n)) - n, n);
    FOR_UNROLLED (f, FFT_FIELDS)
      me->v[r][f] = fft_has_position(a, me, r, false) ? fft_times_phase(me->v[r][f], chirp, sign) : cx(0, 0);
  }
}

NEAP_FN void fft_arrive(const args *a, fft_thread *me) {
  fft_twiddle_columns(a, me, 1);
  fft_transform_in_block(a, me, 1);
  if (FFT_CUT_CHIRP) fft_times_cut_chirp(a, me, FFT_STARTS_IN_MODES ? -1 : 1);
}

NEAP_FN void fft_leave(const args *a, fft_thread *me) {
  if (FFT_CUT_CHIRP) fft_times_cut_chirp(a, me, FFT_STARTS_IN_MODES ? 1 : -1);
  fft_transform_in_block(a, me, -1);
  fft_twiddle_columns(a, me, -1);
}

#endif

#if FFT_INNER && FFT_CUT_CHIRP

/* A row past the middle is an earlier one backwards. */
NEAP_FN void fft_between_halves(const args *a, fft_thread *me) {
  const bool backwards = 2 * me->strand > FFT_STRANDS;
  const cplx *row = a->fft_cut_chirp_modes + (backwards ? FFT_STRANDS - me->strand : me->strand) * FFT_LENGTH;
  FOR_UNROLLED (r, FFT_POINTS) {
    if (!fft_holds(me->t, r, true)) continue;
    const int j = (int)me->t + r * fft_apart(true);
    const cplx mode = row[backwards ? FFT_LENGTH - 1 - j : j];
    FOR_UNROLLED (f, FFT_FIELDS) me->v[r][f] = fft_times_phase(me->v[r][f], mode, (int)a->fft_sign);
  }
}

#else

NEAP_FN void fft_between_halves(const args *a, fft_thread *me) {
  fft_between_transforms<0, FFT_STAGE_COUNT, FFT_STARTS_IN_MODES, FFT_INNER>(a, me, FFT_READS, FFT_WRITES);
}

#endif

NEAP_FN void fft_pass(const args *a) {
  if (fft_is_called_off(a)) return;
  fft_thread me;
  int in_batch;
  fft_start_thread(a, &me);
  fft_take_strand(a, &me, &in_batch);
  if (FFT_READS) fft_move(a, &me, in_batch, true), fft_arrive(a, &me);
  fft_between_halves(a, &me);
  if (FFT_WRITES) fft_leave(a, &me), fft_move(a, &me, in_batch, false);
  fft_finish(a, me.sums, (unsigned)a->fft_batch, FFT_BATCHES);
}
