/* The standard library, for a text that uses more of it than its names showed. */
#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>
#include <cctype>
#include <cerrno>
#include <cfloat>
#include <chrono>
#include <cinttypes>
#include <climits>
#include <clocale>
#include <cmath>
#include <complex>
#include <condition_variable>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <deque>
#include <forward_list>
#include <fstream>
#include <functional>
#include <future>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <limits>
#include <list>
#include <locale>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <numeric>
#include <queue>
#include <random>
#include <regex>
#include <set>
#include <sstream>
#include <stack>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>
#include <tuple>
#include <typeindex>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <valarray>
#include <vector>

#if __cplusplus >= 201703L
#include <any>
#include <charconv>
#include <filesystem>
#include <optional>
#include <shared_mutex>
#include <string_view>
#include <variant>
#endif

/* Libraries gained these one by one. */
#if __cplusplus >= 201703L && __has_include(<memory_resource>)
#include <memory_resource>
#endif
#if __cplusplus >= 202002L && __has_include(<barrier>)
#include <barrier>
#endif
#if __cplusplus >= 202002L && __has_include(<bit>)
#include <bit>
#endif
#if __cplusplus >= 202002L && __has_include(<concepts>)
#include <concepts>
#endif
#if __cplusplus >= 202002L && __has_include(<format>)
#include <format>
#endif
#if __cplusplus >= 202002L && __has_include(<latch>)
#include <latch>
#endif
#if __cplusplus >= 202002L && __has_include(<numbers>)
#include <numbers>
#endif
#if __cplusplus >= 202002L && __has_include(<ranges>)
#include <ranges>
#endif
#if __cplusplus >= 202002L && __has_include(<semaphore>)
#include <semaphore>
#endif
#if __cplusplus >= 202002L && __has_include(<source_location>)
#include <source_location>
#endif
#if __cplusplus >= 202002L && __has_include(<span>)
#include <span>
#endif
#if __cplusplus >= 202002L && __has_include(<syncstream>)
#include <syncstream>
#endif
#if __cplusplus >= 202100L && __has_include(<expected>)
#include <expected>
#endif
#if __cplusplus >= 202100L && __has_include(<print>)
#include <print>
#endif
