#include "worker/import/subscriptions_section.h"

#include <algorithm>
#include <set>

#include "common/base/text.h"
#include "worker/import/causes.h"
#include "worker/import/kafka_section.h"
#include "worker/import/pipeline_name.h"
#include "worker/import/tables_section.h"

namespace vastcdc::import {
namespace {

// No pattern holds it, so in an example it stands for just a star.
constexpr char kStarMark = '\0';

TableName WithStarMarks(const TablePattern& pattern) {
  return pattern.Example(std::string(1, kStarMark));
}

// False only if no name fits both. It looks no further than the text around the stars.
bool PartsMayMeet(std::string_view a, std::string_view b) {
  if (a.find(kStarMark) == std::string_view::npos && b.find(kStarMark) == std::string_view::npos) {
    return a == b;
  }
  const std::vector<std::string_view> first = Split(a, kStarMark);
  const std::vector<std::string_view> second = Split(b, kStarMark);
  return (first.front().starts_with(second.front()) || second.front().starts_with(first.front())) &&
         (first.back().ends_with(second.back()) || second.back().ends_with(first.back()));
}

bool MaySelectAny(const TableSelection& selection, const TableName& marked) {
  const auto may_meet = [&](const TablePattern& pattern) {
    const TableName included = WithStarMarks(pattern);
    return PartsMayMeet(included.schema, marked.schema) &&
           PartsMayMeet(included.table, marked.table);
  };
  return !selection.Excludes(marked) && std::ranges::any_of(selection.include, may_meet);
}

std::vector<TablePattern> PatternsAt(const Fields& tables, const char* field) {
  std::vector<TablePattern> patterns;
  for (const Fields& text : tables.value(field, Fields::array())) {
    patterns.push_back(TablePattern::Parse(text.get<std::string>()).value());
  }
  return patterns;
}

// The top level withholds from all, so it excludes only what no instance has sent.
Fields TablesOfAll(const Fields& subscriptions) {
  std::vector<TableSelection> selections;
  for (const Fields& one : subscriptions) {
    selections.push_back(
        {PatternsAt(one["tables"], "include"), PatternsAt(one["tables"], "exclude")});
  }
  std::set<std::string> include;
  std::set<std::string> exclude;
  for (const TableSelection& selection : selections) {
    for (const TablePattern& pattern : selection.include) include.insert(pattern.text());
    for (const TablePattern& pattern : selection.exclude) {
      const TableName marked = WithStarMarks(pattern);
      const auto wants_it = [&](const TableSelection& one) { return MaySelectAny(one, marked); };
      if (std::ranges::none_of(selections, wants_it)) exclude.insert(pattern.text());
    }
  }
  Fields tables{{"include", include}};
  if (!exclude.empty()) tables["exclude"] = exclude;
  return tables;
}

// It leaves in `kafka` the producer's fields.
Fields TakeTopicFields(Fields& kafka) {
  Fields own;
  for (const char* field : {"topic", "partitions", "canal"}) {
    if (kafka.contains(field)) own[field] = kafka[field];
    kafka.erase(field);
  }
  return own;
}

}  // namespace

void AddSubscriptions(Fields& spec, std::vector<Instance>& instances, const std::string& name,
                      Engine engine, Comments& comments) {
  const std::vector<std::string> names = SubscriptionNames(instances);
  Fields subscriptions = Fields::array();
  Fields producer;
  for (std::size_t i = 0; i < instances.size(); ++i) {
    Settings& settings = instances[i].settings;
    Comments own;
    Fields one{{"name", names[i]}, {"tables", TablesSection(settings, engine, own)}};
    comments.insert(own.extract("/spec/tables"));
    for (const auto& [path, text] : own) {
      const std::string within = path.substr(std::string_view("/spec").size());
      comments[fmt::format("/spec/subscriptions/{}{}", i, within)] = text;
    }
    Fields kafka = KafkaSection(settings, name);
    one["kafka"] = TakeTopicFields(kafka);
    if (i == 0) producer = kafka;
    if (kafka != producer) {
      throw Error(kCanalFileUnusable,
                  "{} and {} differ in their brokers or their producer's settings, and a pipeline "
                  "has one producer. Import each alone",
                  instances.front().path(), instances[i].path());
    }
    subscriptions.push_back(std::move(one));
  }
  spec["tables"] = TablesOfAll(subscriptions);
  spec["kafka"] = std::move(producer);
  spec["defaultSubscription"] = false;
  spec["subscriptions"] = std::move(subscriptions);
}

}  // namespace vastcdc::import
