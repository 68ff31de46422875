# Only what the C++ library offers; the rest is C's. A setup here is members of a class.
empty:
  setup: '__attribute__((noinline)) static void empty_function() { __asm__ __volatile__(""); }'
  call: empty_function()
tid:
  call: std::this_thread::get_id()
  answer: std::hash<std::thread::id>()(std::this_thread::get_id())
clock:
  call: std::chrono::steady_clock::now()
  answer: std::chrono::steady_clock::now().time_since_epoch().count()
walltime:
  call: std::chrono::system_clock::now()
  answer: std::chrono::system_clock::to_time_t(std::chrono::system_clock::now())
cputime:
  call: std::clock()
cwd:
  call: std::filesystem::current_path()
cpus:
  call: std::thread::hardware_concurrency()
random:
  setup: std::random_device rd;
  call: std::array{rd(), rd(), rd(), rd()}
  answer: rd()
localtime:
  setup: std::time_t t = std::time(nullptr);
  call: std::localtime(&t)
  answer: t = std::time(nullptr); std::localtime(&t)->tm_hour
getenv:
  call: std::getenv("HOME")
write:
  setup: std::ofstream out{"/dev/null"};
  call: out.put('x').flush()
putc:
  setup: std::ofstream out{"/dev/null"};
  call: out.put('x')
print:
  call: std::cout << "x\n"
print/endl:
  call: std::cout << "x" << std::endl
file:
  call: std::filesystem::status("/dev/null")
file/open:
  call: std::ifstream("/dev/null")
filesize:
  setup: std::filesystem::path path = std::getenv("CALLCOST_SAMPLES") + std::string("/page");
  call: std::filesystem::file_size(path)
realpath:
  setup: std::filesystem::path path = std::getenv("CALLCOST_SAMPLES") + std::string("/page");
  call: std::filesystem::canonical(path)
  answer: std::filesystem::canonical(path).string()
readfile:
  setup: |
    std::string path = std::getenv("CALLCOST_SAMPLES") + std::string("/page");
    std::string read_whole()
    {
        std::ostringstream text;
        text << std::ifstream(path).rdbuf();
        return text.str();
    }
  call: read_whole()
  answer: read_whole().size()
readdir:
  setup: std::filesystem::path path = std::getenv("CALLCOST_SAMPLES") + std::string("/names");
  call: std::distance(std::filesystem::directory_iterator(path), {})
thread:
  call: std::thread([] {}).join()
thread/async:
  call: std::async(std::launch::async, [] {}).get()
lock:
  setup: |
    std::mutex mutex;
    std::thread idle{[] { std::promise<void> never; never.get_future().wait(); }};
  call: mutex.lock(); mutex.unlock()
lock/read:
  setup: |
    std::shared_mutex mutex;
    std::thread idle{[] { std::promise<void> never; never.get_future().wait(); }};
  call: mutex.lock_shared(); mutex.unlock_shared()
handoff:
  setup: |
    std::mutex mutex;
    std::condition_variable changed;
    bool is_mine = true;
    void notify(bool mine)
    {
        mutex.lock();
        is_mine = mine;
        mutex.unlock();
        changed.notify_one();
    }
    void wait(bool mine)
    {
        std::unique_lock<decltype(mutex)> lock(mutex);
        changed.wait(lock, [&] { return is_mine == mine; });
    }
    std::thread partner{[this] { for (;;) wait(false), notify(true); }};
  call: notify(false); wait(true)
yield:
  call: std::this_thread::yield()
sleep:
  call: std::this_thread::sleep_for(std::chrono::milliseconds(1))
alloc:
  call: std::vector<char>(1 << 20, 1)
signal:
  setup: void (*former)(int) = std::signal(SIGUSR1, [](int) {});
  call: std::raise(SIGUSR1)
# The library's only way is through the shell, whose own `true` would start nothing.
spawn:
  call: std::system("exec true")
startup:
  setup: |
    static std::string beside_this_library(const char *name)
    {
        Dl_info library;
        dladdr(&callcost_bracket, &library);
        return std::filesystem::path(library.dli_fname).replace_filename(name);
    }
    std::string program = beside_this_library("empty");
    int run_empty_main()
    {
        char *argv[] = {program.data(), nullptr};
        pid_t child;
        int status = posix_spawn(&child, *argv, nullptr, nullptr, argv, environ);
        return status || waitpid(child, &status, 0) < 0 ? -1 : status;
    }
  call: run_empty_main()
