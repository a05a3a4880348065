#pragma once

#include "cli/report/page.hpp"
#include "pipeline/ops/op.hpp"
#include "result/machine.hpp"
#include "watch/observe/totals.hpp"

namespace tapibench::report {

void add_devices(Page& page, const device::Survey& survey, const std::vector<device::Abilities>& abilities);
void add_trace_summary(Page& page, const observe::Totals& totals);
/// Every op in a line.
void add_op_list(Page& page);
/// Markdown links to every op, by group.
std::string op_index();
/// One op's operands, parameters and tolerance.
void add_op(Page& page, const ops::Op& op);

}  // namespace tapibench::report
