/* The numbers that the implicit solver keeps on the device, as places in one field of doubles. The host includes this
 * file too. Norms of corrections are mean squares over the grid, in the kernels' `unit`. */
enum {
  /* From `force`: sums over the grid. */
  SUM_F,
  SUM_DOUBT, /* of f, from round-off */
  SUM_ABS_SLOPE,
  SUM_CURVATURE,
  /* From `iterate`: x is u less its prediction. */
  X_DOT_X,
  /* From `residual`, and the first two from `iterate` as well. z is the preconditioned residual r. */
  R_DOT_Z,
  Z_DOT_Z,
  D_DOT_D,      /* d = û - b is the motion, h û_t */
  SIZE_SQUARED, /* of u, less its mean if that is conserved */
  TENSION,      /* the mean of κ |∇u|² */
  R_DOT_D,
  DISSIPATION, /* d·d / reach */
  /* From `curve`: the sum over the grid of (f'' - c) z², or in 1D of (f'' - c) p². */
  BENDING,
  /* The scalars of conjugate gradients. */
  VERDICT,
  ITERATIONS,
  UNDER_WAY,    /* from the first iteration to the verdict */
  CORRECTED,    /* x holds a correction to this step's prediction, and not what an earlier step left */
  PAST_VERDICT, /* of the solve before the last residual */
  PAST_ITERATIONS,
  FIRST_R_DOT_Z,
  LAST_R_DOT_Z,
  ALPHA,
  BETA,
  P_DOT_SP, /* until `curve` has run, without its part */
  LEDGER_SIZE
};

enum { CG_GOES_ON, CG_CONVERGED, CG_NOT_CONVEX, CG_STALLED };
