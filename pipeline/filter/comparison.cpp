#include "filter/comparison.hpp"

#include "filter/parse/filter_file.hpp"

namespace pixelmill {

Filter comparison_filter() {
    return {"compare", std::make_shared<FilterFile>(SourceText::built_in("internal/compare.cl"), true)};
}

bool is_comparison(const Filter& filter) {
    return filter.file().built_in && filter.name() == "compare";
}

} // namespace pixelmill
