#include "harness/driver/plan.hpp"

namespace tapibench::driver {
namespace {

/// Stopping at a looser interval would favour runs whose first processes happen to agree.
constexpr double kTightUncertainty = 0.02;

Plan default_plan() {
  Plan plan;
  plan.least_processes = 5;
  plan.most_processes = 30;
  plan.budget_s = 13;
  plan.slow_budget_s = 45;

  plan.cheap_check_ms = 100;
  plan.schedule.warmup_ms = 80;
  plan.schedule.sampling_ms = 350;
  plan.schedule.block_ms = 8;
  plan.schedule.slow_stage_blocks = 5;
  return plan;
}

Plan quick_plan() {
  Plan plan;
  plan.least_processes = 2;
  plan.most_processes = 5;
  plan.budget_s = plan.slow_budget_s = 2.4;
  plan.schedule.warmup_ms = 20;
  plan.schedule.sampling_ms = 80;
  plan.schedule.block_ms = 4;
  return plan;
}

}  // namespace

Plan Plan::of(const result::Settings& settings) {
  Plan plan = settings.quick ? quick_plan() : default_plan();
  if (settings.processes) plan.least_processes = plan.most_processes = *settings.processes;
  if (settings.fps) plan.schedule.period_ms = 1e3 / *settings.fps;
  plan.schedule.warmup = settings.warmup;
  plan.schedule.iterations = settings.iterations;
  return plan;
}

Plan Plan::inspection() {
  Plan plan;
  plan.least_processes = plan.most_processes = 1;
  plan.schedule.warmup = 0;
  plan.schedule.iterations = 1;
  plan.schedule.brief = true;
  return plan;
}

protocol::Schedule Plan::next_schedule(const Gatherer& gathered) const {
  constexpr int kFullProcesses = 3;
  protocol::Schedule next = schedule;
  next.brief |= !schedule.iterations && least_processes < most_processes &&
                gathered.processes() >= kFullProcesses && gathered.is_slow();
  if (next.brief) next.warmup = schedule.warmup.value_or(1);
  return next;
}

bool Plan::is_met(const Gatherer& gathered, double after_another_s) const {
  if (gathered.processes() < least_processes) return false;
  return gathered.processes() >= most_processes ||
         after_another_s > (gathered.is_slow() ? slow_budget_s : budget_s) ||
         gathered.widest_uncertainty() <= kTightUncertainty;
}

}  // namespace tapibench::driver
