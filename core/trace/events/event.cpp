#include "core/trace/events/event.h"

namespace loaderscope::inline trace {

Event::Event() = default;
Event::Event(const Event&) = default;
Event::Event(Event&&) noexcept = default;
Event& Event::operator=(const Event&) = default;
Event& Event::operator=(Event&&) noexcept = default;
Event::~Event() = default;

template <class Kind>
Event::Event(Stamp when, Kind what) : stamp(when), body(std::in_place_type<Kind>, std::move(what)) {}

const EventDeclaration& Event::declaration() const {
#define LOADERSCOPE_DECLARATION(Name) , event::Name::declaration
    static constexpr EventDeclaration all[] = {{} LOADERSCOPE_EACH_EVENT(LOADERSCOPE_DECLARATION)};
#undef LOADERSCOPE_DECLARATION
    return all[body.index()];
}

#define LOADERSCOPE_INSTANTIATE(Name) template Event::Event(Stamp, event::Name);
LOADERSCOPE_EACH_EVENT(LOADERSCOPE_INSTANTIATE)
#undef LOADERSCOPE_INSTANTIATE

}  // namespace loaderscope::inline trace
