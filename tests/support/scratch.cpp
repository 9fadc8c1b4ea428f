#include "tests/support/scratch.hpp"

#include "core/error.hpp"
#include "core/files.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace pixelmill::test {

Scratch::Scratch() {
    std::string name = std::filesystem::temp_directory_path() / "pixelmill-XXXXXX";
    if (!mkdtemp(name.data()))
        throw Error("cannot create {}", name);
    path_ = name;
}

Scratch::~Scratch() {
    std::error_code ignored;
    remove_all(path_, ignored);
}

std::string Scratch::write(std::string_view name, std::string_view contents) const {
    create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << contents;
    return *this / name;
}

std::string Scratch::read(std::string_view name) const {
    return read_file(path_ / name, std::size_t{1} << 30);
}

std::vector<std::string> Scratch::names() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(path_))
        names.push_back(entry.path().filename());
    std::ranges::sort(names);
    return names;
}

} // namespace pixelmill::test
