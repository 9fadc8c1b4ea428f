#include "core/process.hpp"

#include "core/error.hpp"

#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

namespace pixelmill {
namespace {

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (const std::string& string : strings)
        pointers.push_back(const_cast<char*>(string.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

std::vector<std::string> with_inherited(std::vector<std::string> environment) {
    for (char** entry = environ; *entry; ++entry) {
        const std::string_view text = *entry;
        const std::string_view name = text.substr(0, text.find('=') + 1);
        if (std::ranges::none_of(environment,
                                 [&](const std::string& given) { return given.starts_with(name); }))
            environment.emplace_back(text);
    }
    return environment;
}

Descriptor file_in_memory() {
    Descriptor file(memfd_create("output", MFD_CLOEXEC));
    if (!file)
        throw Error("cannot start a process: {}", errno_text());
    return file;
}

std::string contents_of(const Descriptor& file) {
    struct stat status {};
    fstat(file.get(), &status);
    std::string text(status.st_size, '\0');
    text.resize(std::max<ssize_t>(0, pread(file.get(), text.data(), text.size(), 0)));
    return text;
}

} // namespace

Process::Process(const std::vector<std::string>& command, const std::vector<std::string>& environment)
    : output_(file_in_memory()), errors_(file_in_memory()) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, output_.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, errors_.get(), STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    // The child must not inherit the signals that this process blocks or ignores.
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    const int error = posix_spawnp(&id_, command.front().c_str(), &files, &attributes,
                                   c_strings(command).data(), c_strings(with_inherited(environment)).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (error != 0)
        throw Error("cannot start {}: {}", command.front(), errno_text(error));
}

Process::~Process() {
    if (exit_)
        return;
    send(SIGKILL);
    waitpid(id_, nullptr, 0);
}

std::optional<Process::Exit> Process::wait(Time limit) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while (!exit_) {
        if (int status = 0; waitpid(id_, &status, WNOHANG) == id_)
            exit_ = WIFSIGNALED(status) ? Exit{.status = 128 + WTERMSIG(status), .signal = WTERMSIG(status)}
                                        : Exit{.status = WEXITSTATUS(status)};
        else if (std::chrono::steady_clock::now() >= deadline)
            break;
        else
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return exit_;
}

std::string Process::output() const {
    return contents_of(output_);
}

std::string Process::errors() const {
    return contents_of(errors_);
}

void Process::send(int signal) const {
    if (!exit_)
        kill(id_, signal);
}

} // namespace pixelmill
