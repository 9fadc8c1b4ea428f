#include "config/folder_table.hpp"

#include "av/output/output.hpp"
#include "config/stream_table.hpp"

namespace pixelmill {

FolderSettings read_folder(const Field& table, const std::filesystem::path& base) {
    table.allow({"watch", "output", "filters", "ext", "codec", "options", "audio", "fps", "jobs", "decoder",
                 "overwrite", "settle_seconds", "timeout_seconds"});
    FolderSettings folder{.watch = table.at("watch").filled_text(),
                          .output = table.at("output").filled_text(),
                          .filters = read_filters(table),
                          .ext = table.text_at("ext"),
                          .codec = table.text_at("codec"),
                          .options = table.words_at("options"),
                          .fps = read_fps(table),
                          .jobs = table.number_at("jobs", 1, 1024),
                          .decoder = read_decoder(table)};
    if (const auto audio = table.find("audio"))
        folder.audio = audio->boolean();
    if (const auto overwrite = table.find("overwrite"))
        folder.overwrite = overwrite->boolean();
    if (!folder.ext.empty() && !folder.ext.starts_with('.'))
        folder.ext.insert(0, ".");
    if (!folder.ext.empty() && !can_write_extension(folder.ext))
        table.at("ext").fail("no format for video or pictures has this extension");
    folder.settle_seconds = table.number_at("settle_seconds", 0.1, 86400).value_or(folder.settle_seconds);
    folder.timeout_seconds = table.number_at("timeout_seconds", 1, 86400).value_or(folder.timeout_seconds);

    std::error_code left_to_the_scan;
    const auto real = [&](const std::string& path) {
        return weakly_canonical(base / path, left_to_the_scan) / "";
    };
    if (real(folder.watch).native().starts_with(real(folder.output).native()))
        table.at("output").fail("is the watched folder, or holds it, so outputs could land on inputs");
    return folder;
}

} // namespace pixelmill
