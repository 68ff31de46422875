#include "guests/cpp/compile/headers.h"

#include <string.h>

static const struct {
    const char *name, *declares;
} headers[] = {
    {"algorithm", "std::copy std::count_if std::fill std::find std::find_if std::for_each "
                  "std::lower_bound std::max_element std::min_element std::reverse std::shuffle"
                  " std::sort std::stable_sort std::transform"},
    {"any", "std::any"},
    {"array", "std::array"},
    {"atomic", "std::atomic"},
    {"bitset", "std::bitset"},
    {"charconv", "std::from_chars std::to_chars"},
    {"chrono", "std::chrono std::chrono_literals"},
    {"condition_variable", "std::condition_variable"},
    {"csignal", "std::raise std::signal"},
    {"deque", "std::deque"},
    {"filesystem", "std::filesystem"},
    {"fstream", "std::fstream std::ifstream std::ofstream"},
    {"functional", "std::function"},
    {"future", "std::async std::promise"},
    {"iomanip", "std::put_time std::setprecision std::setw"},
    {"iostream", "std::cerr std::cin std::clog std::cout"},
    {"list", "std::list"},
    {"map", "std::map"},
    {"memory", "std::make_shared std::make_unique std::shared_ptr std::unique_ptr"},
    {"mutex", "std::mutex"},
    {"numeric", "std::accumulate std::iota"},
    {"optional", "std::optional"},
    {"queue", "std::priority_queue std::queue"},
    {"random", "std::mt19937 std::mt19937_64 std::random_device"},
    {"ranges", "std::views"},
    {"regex", "std::regex"},
    {"set", "std::set"},
    {"shared_mutex", "std::shared_mutex"},
    {"spawn.h", "posix_spawn"},
    {"sstream", "std::istringstream std::ostringstream std::stringstream"},
    {"string", "std::stoi std::string std::to_string"},
    {"string_view", "std::string_view"},
    {"sys/wait.h", "waitpid"},
    {"thread", "std::jthread std::this_thread std::thread"},
    {"tuple", "std::tuple"},
    {"unistd.h", "environ"},
    {"unordered_map", "std::unordered_map"},
    {"unordered_set", "std::unordered_set"},
    {"variant", "std::variant"},
    {"vector", "std::vector"},
};

static bool is_name_character(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

static bool mentions(const char *text, const char *name)
{
    for (const char *at = strstr(text, name); at; at = strstr(at + 1, name))
        if ((at == text || !is_name_character(at[-1])) && !is_name_character(at[strlen(name)]))
            return true;
    return false;
}

void cpp_add_headers(struct unit *unit)
{
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        g_auto(GStrv) names = g_strsplit(headers[i].declares, " ", -1);
        char **name = names;
        while (*name && !unit_has(unit, mentions, *name))
            name++;
        if (*name)
            g_string_append_printf(unit->imports, "#include <%s>\n", headers[i].name);
    }
}
