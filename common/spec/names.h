#pragma once

#include <string>

#include "common/base/table_name.h"
#include "common/spec/pipeline.h"

// Names that outlive a process. Changing a rule here would orphan users' slots and topics.
namespace vastcdc {

// What slot, publication, transactional id and side topics are named after, such as
// vastcdc_default_shop_1a2b3c4d. It is a legal slot name, and differs when any argument does.
[[nodiscard]] std::string DerivedName(const std::string& cluster_name,
                                      const std::string& kube_namespace, const std::string& name);

// The name that consumers know a table by.
[[nodiscard]] TableName PresentedName(const Pipeline& pipeline, const TableName& table);

// A legal topic name, from the table's rule, or Canal's dynamicTopic, or else kafka.topic.
[[nodiscard]] std::string TopicFor(const Pipeline& pipeline, const TableName& table);

// Whether no pipeline of another name or namespace can have one of its topics.
[[nodiscard]] bool TopicsNameThePipeline(const Pipeline& pipeline);

// Whether the manifest itself sends both tables to one topic, by leaving out where they differ.
[[nodiscard]] bool ShareTopicOnPurpose(const Pipeline& pipeline, const TableName& a,
                                       const TableName& b);

// Whether the manifest gives the table a topic that is meant for other tables too. It does not
// depend on which tables exist.
[[nodiscard]] bool HasCommonTopic(const Pipeline& pipeline, const TableName& table);

// Gives each topic to the first table that asks for it. The pipeline must outlive it.
class TopicClaims {
 public:
  explicit TopicClaims(const Pipeline& pipeline) : pipeline_(pipeline) {}

  // The table that has the topic already, unless the two share it on purpose.
  [[nodiscard]] std::optional<TableName> Claim(const TableName& table);

 private:
  const Pipeline& pipeline_;
  std::map<std::string, TableName> holders_;
  std::map<std::pair<std::string, TableName>, TableName> namesakes_;  // By their presented names.
};

// MySQL's databases take the place of schemas. The result borrows from the arguments.
[[nodiscard]] const std::string& DatabaseOf(const Pipeline& pipeline, const TableName& table);

}  // namespace vastcdc
