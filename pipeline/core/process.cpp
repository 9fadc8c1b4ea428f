#include "core/process.hpp"

#include "core/error.hpp"
#include "core/waiting.hpp"

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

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

Descriptor file_in_memory(std::string_view contents = {}) {
    Descriptor file(memfd_create("pixelmill", MFD_CLOEXEC));
    if (!file || (!contents.empty() &&
                  pwrite(file.get(), contents.data(), contents.size(), 0) != std::ssize(contents)))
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

/// Everything that the child needs, prepared beforehand, since it may not allocate until it has called exec.
struct Launch {
    std::vector<char*> arguments;
    std::vector<char*> environment;
    std::array<int, 3> standard_files{};
    pid_t parent = getpid();
    volatile int error = 0; ///< Set if the start fails, also by the child, which shares this memory.
};

[[noreturn]] void become_child(Launch& launch) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launch.parent) // It has died already.
        _exit(1);
    for (int number = 0; number < std::ssize(launch.standard_files); ++number)
        dup2(launch.standard_files[number], number);
    closefrom(STDERR_FILENO + 1);

    // The child must not inherit the signals that its parent blocks or ignores.
    for (int signal = 1; signal < NSIG; ++signal)
        static_cast<void>(std::signal(signal, SIG_DFL));
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);

    execvpe(launch.arguments.front(), launch.arguments.data(), launch.environment.data());
    launch.error = errno;
    _exit(1);
}

/// posix_spawn cannot set the signal for the parent's death, and fork would copy the page tables of a large
/// process. Signals are blocked meanwhile, so that no handler runs in a child that shares this memory.
pid_t start_child(Launch& launch) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t id = vfork();
    if (id == 0)
        become_child(launch);
    if (id < 0)
        launch.error = errno;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return id;
}

void kill_and_reap(pid_t id) {
    kill(id, SIGKILL);
    waitpid(id, nullptr, 0);
}

} // namespace

Process::Process(const std::vector<std::string>& command, const std::vector<std::string>& environment,
                 std::string_view input)
    : output_(file_in_memory()), errors_(file_in_memory()) {
    start(command, environment, {file_in_memory(input).get(), output_.get(), errors_.get()});
}

Process::Process(const std::vector<std::string>& command, const Descriptor& connection) {
    start(command, {}, {connection.get(), STDERR_FILENO, STDERR_FILENO});
}

void Process::start(const std::vector<std::string>& command, const std::vector<std::string>& environment,
                    std::array<int, 3> standard_files) {
    const std::vector<std::string> variables = with_inherited(environment);
    Launch launch{.arguments = c_strings(command),
                  .environment = c_strings(variables),
                  .standard_files = standard_files};
    id_ = start_child(launch);
    if (launch.error == 0)
        handle_ = Descriptor(static_cast<int>(syscall(SYS_pidfd_open, id_, 0)));
    if (handle_)
        return;
    const int error = launch.error != 0 ? launch.error : errno;
    if (id_ > 0)
        kill_and_reap(id_);
    throw Error("cannot start {}: {}", command.front(), errno_text(error));
}

Process::~Process() {
    if (!exit_)
        kill_and_reap(id_);
}

std::optional<Process::Exit> Process::wait(Time limit) {
    const auto deadline = Clock::now() + limit;
    for (bool late = false; !exit_ && !late; late = Clock::now() >= deadline) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
        pollfd ended{.fd = handle_.get(), .events = POLLIN};
        poll(&ended, 1, static_cast<int>(std::clamp<std::int64_t>(left, 0, INT_MAX)));
        if (int status = 0; waitpid(id_, &status, WNOHANG) == id_)
            exit_ = WIFSIGNALED(status) ? Exit{.status = 128 + WTERMSIG(status), .signal = WTERMSIG(status)}
                                        : Exit{.status = WEXITSTATUS(status)};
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
    syscall(SYS_pidfd_send_signal, handle_.get(), signal, nullptr, 0);
}

} // namespace pixelmill
