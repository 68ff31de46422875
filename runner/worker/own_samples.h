/* A remote worker's sample files, which it makes only when a probe needs them. */
#ifndef CALLCOST_WORKER_OWN_SAMPLES_H
#define CALLCOST_WORKER_OWN_SAMPLES_H

/* Chooses their folder. It comes before the supervisor forks, so that both can remove it. */
void own_samples_plan(const char *program);
/* Returns NULL, or why there can be none. */
const char *own_samples_provide(void);
void own_samples_remove(void);

#endif
