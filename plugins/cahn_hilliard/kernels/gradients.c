/* Preconditioned conjugate gradients on Newton's equation, divided by the reach to make it symmetric:
 *
 *   S = P + N,   P = 1 / reach + κ q² + c  (diagonal in modes),   N = f''(u) - c  (diagonal in space).
 *
 * This is the form of Chronopoulos and Gear, in which S acts on z = P⁻¹r and not on the direction p. z·Sz is then r·z
 * plus a sum in space, so the step length is known before the modes are reached, and one pass over them does the rest.
 * The vectors are z, p, t = P⁻¹Sp and the correction x. `real` may be float in a run in double. */

#if defined ITERATE || RANK == 1
/* The next t, from the modes of N z. */
NEAP_FN cplx next_t(const args *a, cplx z, cplx t, cplx bent, real beta, preconditioner at) {
  return cx_add_scaled(cx_add_scaled(z, beta, t), a->per_point * at.gain, bent);
}
#endif

#ifdef CURVE
/* N z. `force` has left N in u's memory. */
NEAP_FN void curve(const args *a, point p, cplx *v, double *part) {
  const real z = v[0].re;
  v[0].re = ((const real *)a->u)[p.i] * z;
  part[0] = v[0].re * z;
}

#if RANK == 1 /* t needs no step length, so this pass goes on to the modes, and hands nothing over in a work field */
NEAP_FN void load_z(const args *a, point p, cplx *v) { v[0] = fft_load(a->z, p.i); }

NEAP_FN void keep_t(const args *a, point p, cplx *v) {
  const real beta = (real)a->ledger[BETA];
  const cplx t = OR_ZERO(beta > 0, fft_load((fft_mode *)a->t, p.i));
  fft_store((fft_mode *)a->t, p.i, next_t(a, fft_load(a->z, p.i), t, v[0], beta, preconditioner_at(a, p)));
}
#endif

/* One thread, after the totals. */
NEAP_FN void choose_length(const args *a) {
  double *ledger = a->ledger;
  ledger[P_DOT_SP] += a->per_point * ledger[BENDING];
  ledger[ALPHA] = ledger[LAST_R_DOT_Z] / ledger[P_DOT_SP];
  ledger[ITERATIONS] += 1;
  if (ledger[P_DOT_SP] <= 0) ledger[VERDICT] = CG_NOT_CONVEX;
  ledger[UNDER_WAY] = ledger[VERDICT] == CG_GOES_ON;
}
#endif

#ifdef ITERATE
NEAP_FN void iterate(const args *a, point p, cplx *v, double *part) {
  const real alpha = (real)FETCH(a->ledger[ALPHA]), beta = (real)FETCH(a->ledger[BETA]);
  const int64 place = place_of(a, p);
  fft_mode *stored_t = (fft_mode *)a->t; /* it may borrow the memory of another type */
  cplx z = fetch_mode(a->z, place), x = OR_ZERO(FETCH(a->ledger[CORRECTED]) != 0, fetch_mode(a->x, place));
  cplx direction = OR_ZERO(beta > 0, fetch_mode(a->p, place)),
       t = OR_ZERO(RANK == 1 || beta > 0, fetch_mode(stored_t, place));
  const preconditioner at = preconditioner_at(a, p);

  direction = cx_add_scaled(z, beta, direction);
  if (RANK > 1) t = next_t(a, z, t, v[0], beta, at);
  x = cx_add_scaled(x, alpha, direction);
  z = cx_add_scaled(z, -alpha, t);

  fft_store(a->x, place, x);
  fft_store(a->z, place, z);
  fft_store(a->p, place, direction);
  if (RANK > 1) fft_store(stored_t, place, t);
  v[0] = z;
  const real weight = fft_weight(a, p);
  part[0] = weight * cx_norm(x);
  part[1] = dot(weight * (at.inertia + at.stiffness), z, z);
  part[2] = weight * cx_norm(z);
}

/* A solve lowers the residual at least `fall`-fold. It goes on to where Newton's method would stop, which saves a
 * Newton iteration, but not beyond MOST_FALL, where the linearisation is in doubt. */
enum { MOST_FALL = 1000, MOST_ITERATIONS = 250 };

/* One thread, after the totals. */
NEAP_FN void choose_direction(const args *a) {
  double *ledger = a->ledger, r_dot_z = ledger[R_DOT_Z], beta = r_dot_z / ledger[LAST_R_DOT_Z];
  double left = r_dot_z / ledger[FIRST_R_DOT_Z];
  bool is_enough = ledger[Z_DOT_Z] <= a->enough * a->enough || left * MOST_FALL * MOST_FALL <= 1;
  if (ledger[Z_DOT_Z] <= a->negligible * a->negligible || (left * a->fall * a->fall <= 1 && is_enough))
    ledger[VERDICT] = CG_CONVERGED;
  else if (!(left < NEAP_INFINITY) || ledger[ITERATIONS] >= MOST_ITERATIONS)
    ledger[VERDICT] = CG_STALLED;
  ledger[UNDER_WAY] = ledger[VERDICT] == CG_GOES_ON;
  ledger[CORRECTED] = 1;
  ledger[BETA] = beta;
  ledger[LAST_R_DOT_Z] = r_dot_z;
  ledger[P_DOT_SP] = r_dot_z - beta * beta * ledger[P_DOT_SP];
}
#endif
