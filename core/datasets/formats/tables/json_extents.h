#pragma once

#include <optional>
#include <string_view>

/// Finds where JSON values lie without parsing them, so that a file of any size can be indexed in one quick pass.
namespace loaderscope::inline datasets {

/// Where the comma or the `closer` stands that ends the element or member at the start of `text`; else npos.
std::size_t endOfJsonValue(std::string_view text, char closer);

/// Takes `"name":` from the start of a member, and gives the name as it is spelt.
std::optional<std::string_view> takeJsonName(std::string_view& member);

/// The text of an object's own member of that name, or else empty.
std::string_view jsonMemberOf(std::string_view object, std::string_view name);

}  // namespace loaderscope::inline datasets
