/* What the processor is, and what it runs under. Text is NULL when unknown; the caller frees it. */
#ifndef CALLCOST_MACHINE_PROCESSOR_H
#define CALLCOST_MACHINE_PROCESSOR_H

#include "identity.h"

char *processor_model(const struct identity *identity, int cpu);

/* "none" on bare metal. */
char *processor_hypervisor(const struct identity *identity);

/* What those two fall back on where the processor can't be asked itself. */
char *processor_model_from_files(int cpu);
char *processor_hypervisor_from_files(void);

#endif
