#include "core/events/event.h"

namespace loaderscope {

Event::Event() = default;
Event::Event(const Event&) = default;
Event::Event(Event&&) noexcept = default;
Event& Event::operator=(const Event&) = default;
Event& Event::operator=(Event&&) noexcept = default;
Event::~Event() = default;

template <class Kind>
Event::Event(Stamp when, Kind what) : stamp(when), body(std::in_place_type<Kind>, std::move(what)) {}

#define LOADERSCOPE_INSTANTIATE(Name) template Event::Event(Stamp, event::Name);
LOADERSCOPE_EACH_EVENT(LOADERSCOPE_INSTANTIATE)
#undef LOADERSCOPE_INSTANTIATE

}  // namespace loaderscope
