#include "retakes.hpp"

#include <algorithm>

namespace tapibench::driver {

std::optional<size_t> Retakes::add(Take take, std::optional<size_t> repeated) {
  const size_t added = takes_.size();
  takes_.push_back(std::move(take));
  dropped_.push_back(false);
  if (!repeated || !takes_[added].clean) return std::nullopt;
  const size_t worse = loss(added) && loss(added) < loss(*repeated) ? *repeated : added;
  dropped_[worse] = true;
  return worse;
}

std::optional<size_t> Retakes::worst(const Names& lanes) const {
  std::optional<size_t> worst;
  for (size_t i = 0; i < takes_.size(); ++i) {
    if (dropped_[i] || !takes_[i].clean || takes_[i].lanes != lanes) continue;
    if (loss(i) > (worst ? *loss(*worst) : device::kMuchStolen)) worst = i;
  }
  return worst;
}

void Retakes::repeat(size_t process, protocol::Job& job) const {
  job.schedule = takes_[process].schedule;
  job.observe = takes_[process].observed;
}

void Retakes::describe(device::Throttling& throttling) const {
  throttling.dropped_processes = static_cast<int>(std::count(dropped_.begin(), dropped_.end(), true));
  if (throttling.dropped_processes == 0) return;
  device::Ticks kept;
  for (size_t i = 0; i < takes_.size(); ++i) {
    if (dropped_[i]) continue;
    kept.worked += takes_[i].ticks.worked;
    kept.stolen += takes_[i].ticks.stolen;
  }
  throttling.stolen_share = kept.stolen_share();
}

}  // namespace tapibench::driver
