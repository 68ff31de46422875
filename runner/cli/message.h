/* Standard error: messages, and a progress line on a terminal. */
#ifndef CALLCOST_CLI_MESSAGE_H
#define CALLCOST_CLI_MESSAGE_H

#include <stdbool.h>

/* Whether it is a terminal whose lines can be written over. */
bool message_can_redraw(void);

/* Prints "callcost: TEXT". Users' text in it stays text, for a terminal and for a CI log. */
void message_print(const char *text);

/* Shows what is being done and, when `seconds_left` isn't NAN, how long that may take. Runs too
 * short to need it show nothing. */
void message_progress(const char *doing, double seconds_left);
void message_progress_clear(void);

#endif
