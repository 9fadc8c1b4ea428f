// pixelmill-compiler TASK does one of the tasks in helper.hpp.
#include "compiler/front_end/outliner.hpp"
#include "compiler/glsl/passes.hpp"
#include "compiler/helper.hpp"
#include "compiler/vectoriser/vectoriser.hpp"

#include <sys/resource.h>

#include <iostream>
#include <sstream>
#include <stdexcept>

namespace pixelmill {
namespace {

void limit_resources(const CompilerTask& task) {
    const auto limit = [](auto resource, rlim_t soft, rlim_t hard) {
        const rlimit value{soft, hard};
        setrlimit(resource, &value);
    };
    limit(RLIMIT_CPU, task.cpu_seconds, task.cpu_seconds + 1);
    limit(RLIMIT_CORE, 0, 0);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) // Their shadow memory would count.
    limit(RLIMIT_DATA, rlim_t{compiler_memory_mib} << 20, rlim_t{compiler_memory_mib} << 20);
#endif
}

/// Applies the task's limits, and reads its input.
std::string begin_task(const CompilerTask& task) {
    limit_resources(task);
    std::ostringstream input;
    input << std::cin.rdbuf();
    return input.str();
}

std::string answer(std::string_view task) {
    if (task == vectorise_task.name)
        return to_json_text(vectoriser::vectorise_all(begin_task(vectorise_task)));
    if (task == translate_task.name)
        return to_json_text(glsl::translate_passes(parse_glsl_request(begin_task(translate_task))));
    if (task != outline_task.name)
        throw std::invalid_argument("this program is started by pixelmill, and has no use on its own\n");
    const std::string input = begin_task(outline_task);
    const std::size_t separator = input.find(outline_separator);
    return to_json_text(front_end::make_outline(input.substr(0, separator),
                                                input.substr(separator + outline_separator.size())));
}

} // namespace
} // namespace pixelmill

int main(int count, char** arguments) try {
    std::cout << pixelmill::answer(count == 2 ? arguments[1] : "") << std::flush;
    return std::cout ? 0 : 1;
} catch (const std::bad_alloc&) {
    std::abort(); // As LLVM does when it runs out of memory.
} catch (const std::exception& error) {
    std::cerr << error.what();
    return 1;
}
