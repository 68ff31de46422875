#include "base/yaml.h"
#include "count/recognition.h"
#include "unit.h"

#define GUESTS FIXTURES "/../../runner/guests/"

enum where { IN_CALL, ON_FIRST_THREAD, IN_COMMAND };

/* "futex wake: f@libc.so.6 < g@app", where a last frame of ?@? cuts the stack. */
static enum code_owner owner_of(struct runtime_code *code, enum where where, const char *text)
{
    g_auto(GStrv) sides = g_strsplit(text, ": ", 2);
    g_auto(GStrv) words = g_strsplit(sides[0], " ", 2);
    g_auto(GStrv) lines = g_strsplit(sides[1], " < ", -1);
    struct frame frames[16];
    const struct frame *pointers[16];
    struct stack stack = {.frames = pointers, .is_cut = g_str_has_suffix(text, "?@?")};
    for (; stack.depth + stack.is_cut < g_strv_length(lines); stack.depth++) {
        char *line = lines[stack.depth], *at = strchr(line, '@');
        if (at)
            *at = '\0';
        frames[stack.depth] =
            (struct frame){.function = *line == '?' ? NULL : line, .object = at ? at + 1 : "app"};
        pointers[stack.depth] = &frames[stack.depth];
    }
    g_autoptr(GArray) codes = g_array_new(FALSE, FALSE, sizeof *code);
    g_array_append_val(codes, *code);
    struct event entry = {.name = words[0], .only_wakes = words[1] != NULL};
    return where == IN_COMMAND ? owner_in_command(codes, words[0], &stack)
                               : owner_in_call(code, &entry, &stack, where == ON_FIRST_THREAD);
}

static bool parse(const char *text, struct runtime_code *code, GError **error)
{
    struct document *document = document_parse("owners.yml", text, strlen(text), NULL);
    bool is_read = runtime_code_parse(document->root, code, error);
    document_free(document);
    return is_read;
}

TEST(the_first_rule_that_begins_within_the_runtimes_frames_decides)
{
    struct runtime_code code;
    assert_true(parse("frames: vm_*\n"
                      "owners:\n"
                      "  '... < finalize': collector\n"
                      "  'vm_wait < asked < ... < main': program\n"
                      "  'wake | brk in vm_wait < START': event_loop\n"
                      "  vm_wait: scheduler\n",
                      &code, NULL));
    const struct {
        const char *stack;
        enum code_owner owner;
    } cases[] = {
        {"futex: ?@libc.so.6 < vm_lock < vm_wait < f", OWNER_SCHEDULER},
        {"futex: ?@libc.so.6 < f < vm_wait", OWNER_PROGRAM},
        {"close: f < g < finalize < h", OWNER_COLLECTOR},
        {"futex: vm_wait < asked < main", OWNER_PROGRAM},
        {"futex: vm_wait < asked < f < g < main", OWNER_PROGRAM},
        {"futex: vm_wait < asked < f", OWNER_SCHEDULER},
        {"futex wake: vm_wait < vm_wait", OWNER_EVENT_LOOP},
        {"brk: vm_wait", OWNER_EVENT_LOOP},
        {"brk: vm_wait < ?@?", OWNER_SCHEDULER},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(owner_of(&code, IN_CALL, cases[i].stack), cases[i].owner);
    assert_true(code.collector && code.scheduler && code.event_loop && !code.first_threads);
    runtime_code_clear(&code);
}

TEST(a_bad_rule_is_refused_with_its_line)
{
    const char *cases[][2] = {
        {"owners:\n  a: program\n  b: mine", "owners.yml:3: an owner is program, collector"},
        {"owners:\n  a: [program]", "owners.yml:2: an owner is"},
        {"owners:\n  '@libc.so.6': program", "owners.yml:2: '@libc.so.6' is not FUNCTION"},
        {"owners:\n  'a | < b': program", "owners.yml:2: '' is not FUNCTION"},
        {"owners:\n  'a <  < b': program", "owners.yml:2: a frame is missing"},
        {"owners:\n  'brk in ': program", "owners.yml:2: a rule is FRAMES, or WHEN in FRAMES"},
        {"owners:\n  'brk | woke in a': program", "owners.yml:2: 'woke' is no system call"},
        {"owners:\n  '': program", "owners.yml:2: "},
        {"collector: gc_.*", "owners.yml:1: "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct runtime_code code;
        g_autoptr(GError) error = NULL;
        assert_false(parse(cases[i][0], &code, &error));
        assert_contains(error->message, cases[i][1]);
        runtime_code_clear(&code);
    }
}

#define LIBC "?@libc.so.6 < "
#define JVM "@libjvm.so < "
#define GO_WAIT "futex: runtime.futex < runtime.schedule < runtime.mcall < runtime.gopark < "
#define GO_POLL                                                                                    \
    "epoll_pwait: runtime.netpoll < runtime.mcall < runtime.gopark < runtime.chanrecv < "

static const struct {
    const char *guest;
    enum where where;
    enum code_owner owner;
    const char *stack;
} typical[] = {
    {"go", IN_CALL, OWNER_PROGRAM, GO_WAIT "time.Sleep < main.f < runtime.main < runtime.goexit"},
    {"go", IN_CALL, OWNER_SCHEDULER, GO_WAIT "time.Sleep < main.tick < runtime.goexit"},
    {"go", IN_CALL, OWNER_SCHEDULER, GO_WAIT "runtime.chanrecv < main.f < runtime.main"},
    {"go", IN_CALL, OWNER_PROGRAM, GO_POLL "main.f < runtime.main"},
    {"go", IN_CALL, OWNER_COLLECTOR, GO_POLL "runtime.gcMarkDone < main.f < runtime.main"},
    {"go", IN_CALL, OWNER_SCHEDULER, "nanosleep: runtime.usleep < runtime.sysmon"},
    {"go", IN_CALL, OWNER_PROGRAM, "write: runtime.write1 < runtime.printstring < main.f"},
    {"go", IN_COMMAND, OWNER_SCHEDULER, "write: runtime.write1 < runtime.netpollBreak < main.f"},
    {"go", IN_COMMAND, OWNER_PROGRAM, "write: runtime/internal/syscall.Syscall6 < syscall.write"},
    {"go", IN_COMMAND, OWNER_PROGRAM, "rseq: " LIBC "?@libc.so.6"},

    {"java", IN_CALL, OWNER_PROGRAM, "futex: " LIBC "Parker::park" JVM "Unsafe_Park" JVM "?@?"},
    {"java", ON_FIRST_THREAD, OWNER_COLLECTOR, "futex: " LIBC "Unsafe_Park" JVM "?@?"},
    {"java", ON_FIRST_THREAD, OWNER_PROGRAM, "close: " LIBC "cleanupClose0@libjava.so < ?@?"},
    {"java", IN_CALL, OWNER_COLLECTOR, "futex: " LIBC "Mutex::lock" JVM "JVM_GC" JVM "?@?"},
    {"java", IN_CALL, OWNER_COLLECTOR, "futex wake: " LIBC "JVM_StartThread" JVM "?@?"},
    {"java", IN_CALL, OWNER_PROGRAM, "gettid: " LIBC "thread_native_entry" JVM "?@libc.so.6"},
    {"java", IN_CALL, OWNER_COLLECTOR,
     "futex: " LIBC "WorkerThread::run" JVM "Thread::call_run" JVM "thread_native_entry@libjvm.so"},
    {"java", IN_CALL, OWNER_PROGRAM, "read: " LIBC "JVM_ActiveProcessorCount" JVM "?@?"},
    {"java", IN_COMMAND, OWNER_COLLECTOR, "read: " LIBC "JVM_ActiveProcessorCount" JVM "?@?"},
    {"java", IN_COMMAND, OWNER_COLLECTOR, "pread64: " LIBC "JIMAGE_GetResource@libjimage.so"},
    {"java", IN_COMMAND, OWNER_PROGRAM, "clone3: " LIBC "JVM_StartThread" JVM "?@?"},

    {"node", IN_CALL, OWNER_COLLECTOR,
     "close: " LIBC "f@addon.node < v8::internal::Heap::Scavenge"},
    {"node", IN_CALL, OWNER_COLLECTOR,
     "futex: " LIBC "v8::base::Mutex::Lock < v8::internal::IC::Load"},
    {"node", IN_CALL, OWNER_PROGRAM, "futex: " LIBC "v8::internal::FutexEmulation::WaitJs32"},
    {"node", IN_CALL, OWNER_PROGRAM, "getppid: " LIBC "node::GetParent < v8::internal::IC::Load"},
    {"node", IN_CALL, OWNER_EVENT_LOOP, "epoll_pwait: " LIBC "uv__io_poll < uv_run"},
    {"node", IN_CALL, OWNER_EVENT_LOOP, "read: " LIBC "?@libuv.so.1 < ?@libuv.so.1 < uv_run"},
    {"node", IN_CALL, OWNER_PROGRAM, "read: " LIBC "uv__read < uv__io_poll < uv_run"},
    {"node", IN_CALL, OWNER_COLLECTOR,
     "futex: " LIBC "uv_cond_wait@libuv.so.1 < ?@libnode.so.108 < " LIBC "?@libc.so.6"},
    {"node", IN_COMMAND, OWNER_COLLECTOR, "openat: " LIBC "v8::base::OS::RemapPages < f"},

    {"python", IN_CALL, OWNER_SCHEDULER, "futex wake: " LIBC LIBC "?@python3.11"},
    {"python", IN_CALL, OWNER_PROGRAM, "futex wake: sem_post@libc.so.6 < ?@python3.11"},
    {"python", IN_CALL, OWNER_PROGRAM, "futex: pthread_mutex_lock@libc.so.6 < f@python_api.so"},
    {"python", IN_COMMAND, OWNER_SCHEDULER, "futex: " LIBC "take_gil@libpython3.14.so.1.0"},

    {"ruby", IN_CALL, OWNER_COLLECTOR, "mmap: " LIBC "malloc@libc.so.6 < ?@libruby-3.1.so"},
    {"ruby", IN_CALL, OWNER_SCHEDULER, "futex: pthread_cond_wait@libc.so.6 < ?@ruby"},
    {"ruby", IN_CALL, OWNER_PROGRAM, "futex: pthread_cond_wait@libc.so.6 < native_sleep@ruby"},
    {"ruby", IN_COMMAND, OWNER_PROGRAM, "brk: " LIBC "malloc@libc.so.6 < main"},

    {"php", IN_CALL, OWNER_COLLECTOR, "mprotect: " LIBC "zend_jit_protect@opcache.so"},
    {"php", IN_CALL, OWNER_COLLECTOR, "fcntl: " LIBC "fcntl@libc.so.6 < ?@opcache.so"},
    {"php", IN_CALL, OWNER_COLLECTOR, "fcntl: fcntl@libc.so.6 < zend_shared_alloc_lock@php"},
    {"php", IN_CALL, OWNER_PROGRAM, "fcntl: fcntl@libc.so.6 < ?@php8.2 < ?@opcache.so"},
    {"php", IN_CALL, OWNER_PROGRAM, "mmap: mmap@libc.so.6 < zend_mm_mmap@php"},

    {"c", IN_CALL, OWNER_PROGRAM, "brk: " LIBC "malloc@libc.so.6 < main"},
};

TEST(each_guests_rules_tell_its_own_code_from_the_programs)
{
    for (size_t i = 0; i < G_N_ELEMENTS(typical); i++) {
        struct runtime_code code;
        g_autofree char *folder = g_strconcat(GUESTS, typical[i].guest, NULL);
        assert_true(runtime_code_read(folder, &code, NULL));
        enum code_owner owner = owner_of(&code, typical[i].where, typical[i].stack);
        if (owner != typical[i].owner)
            print_error("%s: %s\n", typical[i].guest, typical[i].stack);
        assert_int_equal(owner, typical[i].owner);
        runtime_code_clear(&code);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_rule_that_begins_within_the_runtimes_frames_decides),
        cmocka_unit_test(a_bad_rule_is_refused_with_its_line),
        cmocka_unit_test(each_guests_rules_tell_its_own_code_from_the_programs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
