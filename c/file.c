/* The set of lmbench's lat_syscall, on files that every system has. */
#include "devices.h"
#include "loop.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

PROBE_WITH(by_name, struct stat status, stat("/dev/null", &status))
PROBE_WITH(by_descriptor, struct stat status; int null = null_descriptor(), fstat(null, &status))
PROBE(open_close, close(open("/dev/null", O_RDONLY)))
PROBE_WITH(one_byte, char byte; int zero = zero_descriptor(), read(zero, &byte, 1))

static const struct callcost_probe rows[] = {
    ROW("file/c", "stat(\"/dev/null\", &st)", by_name, require_devices),
    ROW("file/c/fstat", "fstat(fd, &st)", by_descriptor, require_devices),
    ROW("file/c/open", "close(open(\"/dev/null\", 0))", open_close, require_devices),
    ROW("file/c/read", "read(fd, buf, 1)", one_byte, require_zero),
};
TOPIC(file, rows);
