#include "daemon/workers/messages.hpp"

#include "core/error.hpp"
#include "filter/check/trial.hpp"
#include "filter/parse/filter_file.hpp"

namespace pixelmill {

message::Failure message::Failure::of(const std::exception& error) {
    return {error.what(), dynamic_cast<const UsageError*>(&error) != nullptr};
}

std::exception_ptr message::Failure::exception() const {
    return usage ? std::make_exception_ptr(UsageError("{}", text))
                 : std::make_exception_ptr(Error("{}", text));
}

std::vector<message::TriedFilter> describe_tried(const Chain& chain, const std::vector<Findings>& findings) {
    std::vector<message::TriedFilter> filters;
    for (const Filter& filter : chain) {
        const FilterFile& file = filter.file();
        filters.push_back({.name = filter.name(),
                           .source = file.built_in ? std::nullopt : std::optional(file.source),
                           .folder = filter.folder(),
                           .values = filter.given(),
                           .findings = findings.at(filters.size())});
    }
    return filters;
}

Chain restore_chain(const Engine& engine, const std::vector<message::TriedFilter>& filters) {
    Chain chain;
    for (const message::TriedFilter& tried : filters) {
        const auto file = tried.source ? std::make_shared<const FilterFile>(*tried.source, false)
                                       : FilterFile::find(tried.name);
        chain.push_back(Filter(tried.name, file, tried.folder).with(tried.values));
        if (tried.source)
            require_no_faults(engine, chain.back(), tried.findings);
    }
    return chain;
}

} // namespace pixelmill
