#include "worker/subscription/narrow_tables.h"

namespace vastcdc {

CapturedTables NarrowTables(const CapturedTables& poll, const Pipeline& subscription,
                            const SharedTables& top, const SharedTables& own) {
  const TableSelection& selection = subscription.tables.selection;
  CapturedTables narrowed{.read_after = poll.read_after,
                          .read_by = poll.read_by,
                          .horizon = poll.horizon,
                          .delayed_horizon = poll.delayed_horizon,
                          .find_repair = poll.find_repair};
  // A table that consumers have, and that still has its name, has not been dropped.
  const auto add_other = [&](TableId id, const TableName& name, bool is_withheld) {
    const bool is_selected = selection.Selects(name);
    if (is_selected || (own && own->definitions->tables.contains(id))) narrowed.others[id] = name;
    if (is_selected && is_withheld) narrowed.not_streamed.insert(id);
  };
  for (const auto& [id, table] : poll.tables) {
    const bool is_left_out = top && top->names.contains(id) && top->names.at(id).left_out_for;
    if (is_left_out || !selection.Selects(table.name)) {
      add_other(id, table.name, is_left_out);
      continue;
    }
    CapturedTable& selected = narrowed.tables[id] = table;
    selected.asked_for = table.asked_for || !own || !own->state.selection ||
                         !own->state.selection->Selects(table.name);
  }
  for (const auto& [id, name] : poll.others) add_other(id, name, poll.not_streamed.contains(id));
  for (const auto& [id, names] : poll.names) {
    if (narrowed.tables.contains(id) || (own && own->names.contains(id)))
      narrowed.names[id] = names;
  }
  return narrowed;
}

}  // namespace vastcdc
