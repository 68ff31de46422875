/* The speed of this machine. */
#ifndef CALLCOST_MEASURE_TIMING_YARDSTICK_H
#define CALLCOST_MEASURE_TIMING_YARDSTICK_H

/* As a channel_kind has it. */
double measure_yardstick(void);

/* What the first touch of fresh memory costs here, for each byte. */
double measure_new_byte_ns(void);

#endif
