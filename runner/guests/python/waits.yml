# Whether a wait is for work, by its stack. The first rule that matches decides (docs/porting.md).
# The interpreter's lock, and the locks that are made of a condition variable.
"take_gil*": busy
"pthread_cond_* < *@python | *@python[0-9]* | *@libpython[0-9]*": busy
"wait@*/threading.py < acquire@*/threading.py": busy

# A connection from a pool, whatever that is built on.
"futex in ... < _checkout@*.py | getconn@*.py | _get_conn@*.py | get_connection@*.py": busy

# Queues, events and futures are made of one too.
"wait@*/threading.py": idle
"join@*/threading.py | _wait_for_tstate_lock@*/threading.py | _shutdown@*/threading.py": idle
"futex in *@_queue.* | _queue_SimpleQueue_get*": idle

# Pools without jobs.
"_worker@*/concurrent/futures/thread.py | _handle_tasks@*/multiprocessing/pool.py": idle
"get@*/multiprocessing/queues.py": idle
"__enter__@*/multiprocessing/synchronize.py < get@*/multiprocessing/queues.py": idle

# A child, which is waited for in naps where there is a timeout.
"_wait@*/subprocess.py": idle

# The next request on a connection that is kept alive.
"readinto@*/socket.py < handle_one_request@*/http/server.py": idle
