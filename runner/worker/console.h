/* `callcost-worker --stdio`: serves on standard input and output, which may be a serial console. */
#ifndef CALLCOST_WORKER_CONSOLE_H
#define CALLCOST_WORKER_CONSOLE_H

/* `program` is how the worker was started. */
_Noreturn void console_serve(const char *program);

#endif
