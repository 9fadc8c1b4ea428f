#include "daemon/workers/confinement.hpp"

#include "compute/disk_cache.hpp"
#include "core/files.hpp"

#include <spdlog/spdlog.h>

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <optional>

namespace pixelmill {
namespace {

using Paths = std::vector<std::filesystem::path>;

/// 0 or less if the system has no Landlock.
long landlock_version() {
    return syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

std::filesystem::path real_path_of(const std::filesystem::path& path) {
    std::error_code unreadable;
    const auto real = weakly_canonical(path, unreadable);
    return unreadable ? path : real;
}

/// Adds `path`, or if something in it is hidden, all else that is in it. Links count where they lead.
void add_all_but(const Paths& hidden, const std::filesystem::path& path, Paths& allowed) {
    const auto lies_within = [&](const auto& other) {
        return std::ranges::mismatch(path, other).in1 == path.end();
    };
    if (std::ranges::none_of(hidden, lies_within))
        return allowed.push_back(path);
    if (std::ranges::count(hidden, path) > 0)
        return;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(path, error), end; entry != end; entry.increment(error))
        if (!entry->is_symlink(error))
            add_all_but(hidden, entry->path(), allowed);
}

/// The compilers of some drivers write temporary files.
std::filesystem::path confined_temporary_folder() {
    return user_cache_folder() / "pixelmill-temporary";
}

/// Where this program and the OpenCL drivers keep what they have built.
Paths cache_folders() {
    Paths folders{user_cache_folder(), confined_temporary_folder()};
    for (const char* variable : {"POCL_CACHE_DIR", "CUDA_CACHE_PATH"})
        if (const char* folder = std::getenv(variable); folder && *folder)
            folders.push_back(std::filesystem::absolute(folder));
    if (const char* home = std::getenv("HOME"); !home)
        folders.emplace_back("/tmp/pocl");
    else if (std::error_code absent; std::filesystem::exists("/dev/nvidiactl", absent))
        folders.push_back(std::filesystem::path(home) / ".nv");
    return folders;
}

void restrict_files(const Paths& readable, const Paths& writable) {
    const long version = landlock_version();
    // Without the right to move files between folders, which came with version 2, drivers cannot fill their
    // caches.
    if (version < 2)
        return spdlog::debug("the system has no Landlock, so a worker can use all of the daemon's files");
    // Debian 12's headers lack these, and the last two fields of the ruleset.
    constexpr std::uint64_t truncate = 1 << 14;
    constexpr std::uint64_t signals_to_outside = 1 << 1;
    constexpr std::uint64_t rights_of_version_2 = (LANDLOCK_ACCESS_FS_REFER << 1) - 1;
    const std::uint64_t rights =
        (rights_of_version_2 & ~(LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_DIR)) |
        (version >= 3 ? truncate : 0);
    const std::array<std::uint64_t, 3> files_network_and_scope{rights, 0,
                                                               version >= 6 ? signals_to_outside : 0};
    const Descriptor ruleset(static_cast<int>(syscall(
        SYS_landlock_create_ruleset, files_network_and_scope.data(), sizeof files_network_and_scope, 0)));

    const auto allow = [&](const Paths& paths, std::uint64_t access) {
        for (const std::filesystem::path& path : paths) {
            const Descriptor file(open(path.c_str(), O_PATH | O_CLOEXEC));
            const landlock_path_beneath_attr rule{.allowed_access = access, .parent_fd = file.get()};
            syscall(SYS_landlock_add_rule, ruleset.get(), LANDLOCK_RULE_PATH_BENEATH, &rule,
                    0); // It may have gone.
        }
    };
    allow(readable, LANDLOCK_ACCESS_FS_READ_FILE);
    allow(writable, rights);
    if (syscall(SYS_landlock_restrict_self, ruleset.get(), 0) != 0)
        spdlog::warn("cannot keep a worker from the daemon's files: {}",
                     std::generic_category().message(errno));
    setenv("TMPDIR", confined_temporary_folder().c_str(), 1);
}

/// Drivers look for optional services on sockets, and go on when nobody answers. So that is the error.
void forbid_connections() {
    constexpr std::array<sock_filter, 5> code{{
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_connect, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ECONNREFUSED),
    }};
    const sock_fprog program{.len = code.size(), .filter = const_cast<sock_filter*>(code.data())};
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
        spdlog::debug("the system has no seccomp, so a worker can make connections");
}

std::optional<std::array<std::int64_t, 4>> file_identity_of(const std::filesystem::path& path) {
    struct statx status {};
    if (statx(AT_FDCWD, path.c_str(), 0, STATX_INO | STATX_BTIME, &status) != 0)
        return std::nullopt;
    return {{status.stx_dev_major, status.stx_dev_minor, static_cast<std::int64_t>(status.stx_ino),
             status.stx_btime.tv_sec * 1'000'000'000 + status.stx_btime.tv_nsec}};
}

} // namespace

Confinement Confinement::hiding(const Paths& hidden) {
    Paths real(hidden.size());
    std::ranges::transform(hidden, real.begin(), real_path_of);
    Confinement confinement{.writable = {"/dev", "/proc/self"}};
    for (const std::filesystem::path& folder : cache_folders()) {
        std::error_code read_only;
        create_directories(folder, read_only);
        add_all_but(real, real_path_of(folder), confinement.writable);
    }
    add_all_but(real, "/", confinement.readable);
    return confinement;
}

void Confinement::apply() const {
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    restrict_files(readable, writable);
    forbid_connections();
}

ReadableFiles::ReadableFiles(const Confinement& confinement) {
    for (const std::filesystem::path& path : confinement.readable)
        if (const auto identity = file_identity_of(path))
            identities_.insert(*identity);
}

bool ReadableFiles::contains(const std::filesystem::path& file) const {
    for (std::filesystem::path path = real_path_of(file);; path = path.parent_path()) {
        if (const auto identity = file_identity_of(path); identity && identities_.contains(*identity))
            return true;
        if (!path.has_relative_path())
            return false;
    }
}

} // namespace pixelmill
