/* Waiting on a semaphore. */
#ifndef NEAP_BASE_SEMAPHORES_H
#define NEAP_BASE_SEMAPHORES_H

#include <semaphore.h>

/* Like sem_wait, but a signal does not end the wait. */
static inline void neap_semaphore_take(sem_t *count) {
  while (sem_wait(count) != 0) continue;
}

#endif
