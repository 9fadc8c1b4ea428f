#include "pictures/codecs/xmp.hpp"

#include "core/embedded_picture.hpp"

#include <pugixml.hpp>

#include <algorithm>
#include <sstream>

namespace pixelmill {
namespace {

/// The beginnings of the namespaces of thumbnails, and of the pictures and videos appended to a file.
constexpr std::array picture_schemas{
    "http://ns.adobe.com/xap/1.0/g/img/",      "http://ns.adobe.com/xmp/note/",
    "http://ns.adobe.com/hdr-gain-map/",       "http://ns.apple.com/HDRGainMap/",
    "http://ns.google.com/photos/1.0/image/",  "http://ns.google.com/photos/1.0/depthmap/",
    "http://ns.google.com/photos/1.0/camera/", "http://ns.google.com/photos/1.0/container/",
    "http://ns.google.com/photos/1.0/audio/",  "http://ns.google.com/photos/dd/"};

/// Schemas of captions, rights, keywords and camera settings.
constexpr std::array descriptive_schemas{"http://purl.org/dc/",
                                         "http://ns.adobe.com/xap/1.0/",
                                         "http://ns.adobe.com/photoshop/",
                                         "http://ns.adobe.com/exif/",
                                         "http://ns.adobe.com/tiff/",
                                         "http://cipa.jp/exif/",
                                         "http://ns.adobe.com/lightroom/",
                                         "http://iptc.org/std/",
                                         "http://ns.useplus.org/ldf/",
                                         "http://creativecommons.org/ns",
                                         "http://ns.google.com/photos/1.0/panorama/"};

std::string_view local_name(std::string_view name) {
    return name.substr(name.find(':') + 1);
}

/// Calls `visit` with the name and the value of a node, of all within it, and of their attributes.
template <typename Visit>
void for_each_part(pugi::xml_node top, const Visit& visit) {
    const auto visit_node = [&](pugi::xml_node node) {
        visit(node.name(), node.value());
        for (const pugi::xml_attribute attribute : node.attributes())
            visit(attribute.name(), attribute.value());
        return false;
    };
    visit_node(top);
    top.find_node(visit_node);
}

/// Removes the children and the attributes of a node that `keep` rejects.
template <typename Keep>
void keep_only(pugi::xml_node node, const Keep& keep) {
    for (pugi::xml_node child = node.first_child(), next; child; child = next)
        if (next = child.next_sibling(); child.type() != pugi::node_element || !keep(child))
            node.remove_child(child);
    for (pugi::xml_attribute attribute = node.first_attribute(), next; attribute; attribute = next) {
        next = attribute.next_attribute();
        const std::string_view name = attribute.name();
        const bool structural = name.starts_with("xmlns") || local_name(name) == "about";
        if (structural ? may_hold_picture(attribute.value(), false) : !keep(attribute))
            node.remove_attribute(attribute);
    }
}

/// Decides on each property, which is an element or an attribute of an rdf:Description.
class PropertyFilter {
public:
    PropertyFilter(pugi::xml_node root, Size size, bool masked) : size_(size), masked_(masked) {
        // If a prefix is bound to several namespaces, the strictest rule among them applies.
        for_each_part(root, [&](std::string_view name, std::string_view uri) {
            if (!name.starts_with("xmlns"))
                return;
            const auto matches = [&](const char* start) { return uri.starts_with(start); };
            const Schema schema = std::ranges::any_of(picture_schemas, matches)       ? Schema::pictures
                                  : std::ranges::any_of(descriptive_schemas, matches) ? Schema::descriptive
                                                                                      : Schema::unknown;
            Schema& known = schemas_[std::string(name == "xmlns" ? "" : local_name(name))];
            known = std::max(known, schema);
        });
    }

    bool operator()(pugi::xml_attribute property) const {
        if (const auto value = corrected(property.name()))
            property.set_value(*value);
        return is_wanted(property.name(), std::string_view(property.value()).size()) &&
               !may_hold_picture(property.value(), masked_);
    }

    bool operator()(pugi::xml_node property) const {
        if (const auto value = corrected(property.name()))
            property.text().set(*value);
        bool pictures = false;
        std::size_t bytes = 0;
        for_each_part(property, [&](std::string_view name, std::string_view value) {
            pictures = pictures || schema_of(name) == Schema::pictures || may_hold_picture(value, masked_);
            bytes += value.size();
        });
        return !pictures && is_wanted(property.name(), bytes);
    }

private:
    enum class Schema { descriptive, unknown, pictures };

    [[nodiscard]] Schema schema_of(std::string_view name) const {
        const std::size_t colon = name.find(':');
        const auto found = schemas_.find(name.substr(0, colon == std::string::npos ? 0 : colon));
        return found != schemas_.end() ? found->second : Schema::unknown;
    }

    [[nodiscard]] bool is_wanted(std::string_view name, std::size_t value_bytes) const {
        constexpr std::size_t longest_with_mask = 4096;
        const std::string_view local = local_name(name);
        // The colour mode and the profile's name would be untrue of a picture that was CMYK.
        if (local == "Thumbnails" || local == "ColorMode" || local == "ICCProfile")
            return false;
        return masked_ ? schema_of(name) == Schema::descriptive && value_bytes <= longest_with_mask
                       : schema_of(name) != Schema::pictures;
    }

    [[nodiscard]] std::optional<int> corrected(std::string_view name) const {
        const std::string_view local = local_name(name);
        if (schema_of(name) != Schema::descriptive)
            return std::nullopt;
        if (local == "ImageWidth" || local == "PixelXDimension")
            return size_.width;
        if (local == "ImageLength" || local == "PixelYDimension")
            return size_.height;
        return local == "Orientation" ? std::optional(1) : std::nullopt;
    }

    Size size_;
    bool masked_;
    std::map<std::string, Schema, std::less<>> schemas_;
};

/// Keeps the elements of one name, and no attribute.
struct ElementsNamed {
    std::string_view name;
    bool operator()(pugi::xml_node node) const { return local_name(node.name()) == name; }
    bool operator()(pugi::xml_attribute /*attribute*/) const { return false; }
};

} // namespace

std::string xmp_to_write(std::string_view packet, Size size, bool masked) {
    pugi::xml_document document; // It skips comments and processing instructions, and expands no entities.
    if (!document.load_buffer(packet.data(), packet.rfind('>') + 1))
        return {};
    pugi::xml_node root = document.document_element();
    const pugi::xml_node rdf = document.find_node(ElementsNamed{"RDF"});
    if (!rdf || (rdf != root && rdf.parent() != root))
        return {};

    const PropertyFilter filter(root, size, masked);
    if (rdf != root) {
        keep_only(root, ElementsNamed{"RDF"});
        while (root.remove_child(rdf.next_sibling())) {
        }
    }
    keep_only(rdf, ElementsNamed{"Description"});
    for (const pugi::xml_node description : rdf.children())
        keep_only(description, filter);

    std::ostringstream text;
    text << "<?xpacket begin=\"\xEF\xBB\xBF\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>";
    root.print(text, "", pugi::format_raw, pugi::encoding_utf8);
    text << "<?xpacket end=\"w\"?>";
    return std::move(text).str();
}

} // namespace pixelmill
