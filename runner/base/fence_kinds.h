/* The two ways in which Linux lets a process fence itself in. Each sets errno where it fails. */
#ifndef CALLCOST_BASE_FENCE_KINDS_H
#define CALLCOST_BASE_FENCE_KINDS_H

#include "base/fence.h"

bool fence_enter_mounts(const struct fence *fence);
bool fence_enter_landlock(const struct fence *fence);

#endif
