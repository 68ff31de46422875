#ifdef CALLCOST_LINUX

#include "stack/native/elf_file.h"

#include "base/process.h"

#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t is_guarding;
static struct sigaction unguarded;
static size_t page_size;

static bool map_zeros(void *start, size_t size)
{
    return mmap(start, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
           MAP_FAILED;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    char *address = info->si_addr;
    if (is_guarding && info->si_code == BUS_ADRERR &&
        map_zeros(address - (uintptr_t)address % page_size, page_size))
        return;
    sigaction(number, &unguarded, NULL);
    raise(number);
}

void mapped_files_guard(bool on)
{
    if (!page_size) {
        page_size = (size_t)sysconf(_SC_PAGESIZE);
        sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
                  &unguarded);
    }
    is_guarding = on;
}

/* A file's times come from a clock that moves in ticks, and some file systems round them. */
static bool could_change_unseen(const struct stat *file)
{
    enum { ROUNDING_SECONDS = 2 };
    struct timespec now, changed = file->st_ctim;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    time_t age = now.tv_sec - changed.tv_sec;
    if (age < -ROUNDING_SECONDS || age > ROUNDING_SECONDS)
        return false;
    return changed.tv_nsec == 0 || age < 0 || (age == 0 && changed.tv_nsec >= now.tv_nsec);
}

static char *checksum_of(Elf *elf)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);
    return g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)bytes, size);
}

/* Half of the descriptors are left for all else. */
static int spare_copy(int fd)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return (rlim_t)fd < limit.rlim_cur / 2 ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
}

/* Where it can't, libelf reads into memory of malloc's, which is not ours to replace. */
static bool can_map(int fd, size_t size)
{
    void *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    return start != MAP_FAILED && munmap(start, size) == 0;
}

struct elf_file *elf_file_new(int fd)
{
    struct elf_file file = {.fd = -1};
    elf_version(EV_CURRENT);
    if (fd >= 0 && fstat(fd, &file.as_opened) == 0 && can_map(fd, (size_t)file.as_opened.st_size))
        file.elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool is_elf = elf_kind(file.elf) == ELF_K_ELF;
    if (is_elf) {
        file.checksum = could_change_unseen(&file.as_opened) ? checksum_of(file.elf) : NULL;
        file.dwarf = dwarf_begin_elf(file.elf, DWARF_C_READ, NULL);
        file.fd = spare_copy(fd);
        elf_cntl(file.elf, ELF_C_FDDONE);
    } else {
        elf_end(file.elf);
    }
    close_fd(&fd);
    return is_elf ? g_memdup2(&file, sizeof file) : NULL;
}

void elf_file_free(struct elf_file *file)
{
    if (!file)
        return;
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    close_fd(&file->fd);
    g_free(file->checksum);
    g_free(file);
}

static bool same_time(struct timespec x, struct timespec y)
{
    return x.tv_sec == y.tv_sec && x.tv_nsec == y.tv_nsec;
}

/* `cp -p` puts mtime back, but nothing puts ctime back. Deleting a file moves that too. */
static bool looks_unchanged(const struct elf_file *file, int fd)
{
    const struct stat *then = &file->as_opened;
    struct stat now;
    return fstat(fd, &now) == 0 && now.st_dev == then->st_dev && now.st_ino == then->st_ino &&
           now.st_size == then->st_size && same_time(now.st_mtim, then->st_mtim) &&
           (same_time(now.st_ctim, then->st_ctim) || (now.st_nlink == 0 && !file->is_let_go));
}

bool elf_file_has_changed(const struct elf_file *file)
{
    return file->is_let_go || (file->fd >= 0 && !looks_unchanged(file, file->fd));
}

/* It keeps its addresses, so all that libelf and libdw have made of it stays valid. */
void elf_file_let_go(struct elf_file *file)
{
    size_t size = 0;
    char *start = elf_rawfile(file->elf, &size);
    map_zeros(start, size);
    close_fd(&file->fd);
    file->is_let_go = true;
}

static bool has_same_bytes(struct elf_file *file)
{
    if (!file->checksum)
        return true;
    bool is_settled = !could_change_unseen(&file->as_opened);
    g_autofree char *checksum = checksum_of(file->elf);
    if (!g_str_equal(checksum, file->checksum))
        return false;
    if (is_settled)
        g_clear_pointer(&file->checksum, g_free);
    return true;
}

bool elf_file_take_again(struct elf_file *file, int fd)
{
    if (fd < 0 || !looks_unchanged(file, fd))
        return false;
    if (file->is_let_go) {
        size_t size = 0;
        char *start = elf_rawfile(file->elf, &size);
        if (mmap(start, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) == MAP_FAILED)
            return false;
        file->fd = spare_copy(fd);
        file->is_let_go = false;
    }
    if (has_same_bytes(file))
        return true;
    elf_file_let_go(file);
    return false;
}

void elf_copy_into_memory(Elf *elf)
{
    size_t size = 0;
    char *start = elf_rawfile(elf, &size);
    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        return;
    memcpy(copy, start, size);
    if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED)
        munmap(copy, size);
}

#endif
