#pragma once

#include "filter/shader/shader_graph.hpp"

namespace pixelmill {

/// A picture of the graph, and the part of it that the video fills, in texels.
struct PlacedPicture {
    int picture = 0;
    Pair start{};
    Pair length{};
    int components = 4; ///< That are meant to be used.
};

/// Adds the users' passes to a graph, stage by stage, and keeps the textures that they can bind.
class HookRunner {
public:
    /// `graph` has its row, and its size, which shaders know as OUTPUT.
    explicit HookRunner(ShaderGraph& graph) : graph_(graph) {}

    /// The video's own picture, which OFFSET ALIGN and NATIVE_CROPPED refer to.
    PlacedPicture reference;

    /// Lets passes bind it, before its stage has run.
    void provide(const std::string& name, const PlacedPicture& picture) { saved_[name] = picture; }
    /// Returns what the passes that hook `stage` make of `hooked`. Throws UsageError.
    PlacedPicture run(const std::string& stage, PlacedPicture hooked);
    /// Says which passes are not in the graph, and why.
    void add_notices();

private:
    using PassKey = std::pair<std::size_t, std::size_t>; ///< Positions in the row and in the file.

    /// Returns the reason if the pass does not run.
    std::optional<std::string> add_pass(const Filter& filter, const ShaderPass& pass,
                                        const std::string& stage);
    std::optional<ShaderGraph::Input> bind(const Filter& filter, const std::string& name,
                                           const std::string& stage);
    [[nodiscard]] std::optional<double> look_up(const Filter& filter, const std::string& word,
                                                const std::string& stage) const;
    [[nodiscard]] std::string place_of(const Filter& filter, int line) const;
    /// How far a picture's texels are from those of `reference`.
    [[nodiscard]] Pair misalignment(const PlacedPicture& picture) const;
    [[nodiscard]] PlacedPicture placed_result(const ShaderPass& pass, const PlacedPicture& hooked) const;

    ShaderGraph& graph_;
    std::map<std::string, PlacedPicture> saved_;
    std::map<PassKey, std::string> reasons_;
};

} // namespace pixelmill
