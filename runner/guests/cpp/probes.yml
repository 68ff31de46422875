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
