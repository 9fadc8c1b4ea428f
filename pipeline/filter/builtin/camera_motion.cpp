#include "filter/builtin/camera_motion.hpp"

#include <algorithm>
#include <iterator>

namespace pixelmill {
namespace {

constexpr std::size_t fewest_blocks = 8;
/// In pixels. A block that is further from a motion does not follow it.
constexpr double widest_miss = 0.8;

/// Of a block's place, in square pixels.
double variance_of(const BlockMatch& match) {
    constexpr double pixels_with_same_noise = 4;
    return pixels_with_same_noise * match.mismatch / match.texture;
}

double squared_miss(const Similarity& motion, const BlockMatch& match) {
    const PlanePoint miss = motion(match.now) - match.before;
    return miss.real() * miss.real() + miss.imag() * miss.imag();
}

bool is_plausible(const Similarity& motion) {
    constexpr double most_turn_or_zoom = 0.15;
    return std::abs(motion.factor - 1.0) < most_turn_or_zoom;
}

/// Tries the motions of pairs of blocks. Each block has one vote, however strong its texture is.
Similarity most_agreed_motion(const std::vector<BlockMatch>& matches) {
    Similarity best;
    double most_votes = 0;
    for (std::size_t i = 0; i < matches.size(); ++i) {
        const BlockMatch& one = matches[i];
        const BlockMatch& other =
            matches[(i + matches.size() / 3 + i * 7 % (matches.size() / 3)) % matches.size()];
        const PlanePoint factor = (one.before - other.before) / (one.now - other.now);
        const Similarity motion{factor, one.before - factor * one.now};
        if (!is_plausible(motion))
            continue;
        double votes = 0;
        for (const BlockMatch& match : matches)
            votes += std::max(0.0, 1 - squared_miss(motion, match) / (widest_miss * widest_miss));
        if (votes > most_votes) {
            most_votes = votes;
            best = motion;
        }
    }
    return best;
}

/// Least squares, with Tukey's weights by the distance from `guess`. Their limit follows the precision of the
/// blocks, so that even something slow is left out.
std::optional<Similarity> refined_motion(const Similarity& guess, const std::vector<BlockMatch>& matches) {
    std::vector<double> misses;
    for (const BlockMatch& match : matches)
        if (const double miss = squared_miss(guess, match); miss < widest_miss * widest_miss)
            misses.push_back(miss);
    if (misses.size() < std::max(fewest_blocks, matches.size() / 8))
        return std::nullopt;
    const auto median = misses.begin() + std::ssize(misses) / 2;
    std::ranges::nth_element(misses, median);
    const double limit = std::max(9 * *median, 0.01);

    double total = 0;
    double squares = 0;
    PlanePoint now;
    PlanePoint before;
    PlanePoint products;
    for (const BlockMatch& match : matches) {
        constexpr double least_variance = 0.001;
        const double nearness = std::max(0.0, 1 - squared_miss(guess, match) / limit);
        const double weight = nearness * nearness / (variance_of(match) + least_variance);
        total += weight;
        now += weight * match.now;
        before += weight * match.before;
        squares += weight * std::norm(match.now);
        products += weight * std::conj(match.now) * match.before;
    }
    const PlanePoint factor =
        (products - std::conj(now) * before / total) / (squares - std::norm(now) / total);
    const Similarity motion{factor, (before - factor * now) / total};
    return is_plausible(motion) ? std::optional(motion) : std::nullopt;
}

} // namespace

std::optional<Similarity> camera_motion(const std::vector<BlockMatch>& matches) {
    std::vector<BlockMatch> precise;
    std::ranges::copy_if(matches, std::back_inserter(precise), [](const BlockMatch& match) {
        constexpr double least_texture = 8;
        constexpr double most_variance = 0.1;
        return match.texture > least_texture && variance_of(match) < most_variance;
    });
    if (precise.size() < fewest_blocks)
        return std::nullopt;
    std::optional motion = most_agreed_motion(precise);
    for (int round = 0; round < 4 && motion; ++round)
        motion = refined_motion(*motion, precise);
    return motion;
}

} // namespace pixelmill
