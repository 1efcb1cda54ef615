#include "common/spec/names.h"

#include "tests/unit/support/testing.h"

namespace vastcdc {
namespace {

Pipeline WithTopic(const std::string& topic) {
  return {.kube_namespace = "sales",
          .name = "shop",
          .source = {.database = "My-Db.1"},
          .kafka = {.topic = topic}};
}

// Users' slots and topics have these names, so the expected texts must never change.
TEST(NamesTest, DerivedNamesAreStable) {
  EXPECT_EQ(DerivedName("", "default", "shop"), "vastcdc_default_shop_02fc4add");
  EXPECT_EQ(DerivedName("East", "a-b", "c.d"), "vastcdc_east_a_b_c_d_9adfa93c");
}

TEST(NamesTest, TopicsAreStable) {
  const Pipeline pipeline = WithTopic("{namespace}.{pipeline}.{database}.{schema}.{table}");
  EXPECT_EQ(TopicFor(pipeline, {"public", "My Table"}), "sales.shop.My-Db_1.public.My_Table");
  EXPECT_EQ(TopicFor(WithTopic("{table}"), {"public", "订单a"}), "__a_ebaca68f");
}

TEST(NamesTest, NamesThatReadAlikeStayApart) {
  EXPECT_NE(DerivedName("", "a-b", "c"), DerivedName("", "a", "b-c"));
  const std::string long_name(240, 'x');
  EXPECT_NE(DerivedName("", "a", long_name + "1"), DerivedName("", "a", long_name + "2"));
  const Pipeline pipeline = WithTopic(long_name + ".{schema}.{table}");
  EXPECT_NE(TopicFor(pipeline, {"public", "table1"}), TopicFor(pipeline, {"public", "table2"}));
  EXPECT_NE(TopicFor(WithTopic("{table}"), {"s", "订单"}),
            TopicFor(WithTopic("{table}"), {"s", "用户"}));
}

TEST(NamesTest, TopicIsSharedOnPurposeWhenItLeavesOutTheDifference) {
  EXPECT_TRUE(ShareTopicOnPurpose(WithTopic("all"), {"a", "t"}, {"b", "u"}));
  EXPECT_TRUE(ShareTopicOnPurpose(WithTopic("{table}"), {"a", "t"}, {"b", "t"}));
  EXPECT_FALSE(ShareTopicOnPurpose(WithTopic("{table}"), {"a", "t u"}, {"a", "t_u"}));
  EXPECT_FALSE(ShareTopicOnPurpose(WithTopic("{schema}"), {"a b", "t"}, {"a_b", "t"}));
}

RC_GTEST_PROP(NamesTest, AnyNameGivesALegalSlotAndTopic,
              (const std::string& a, const std::string& b)) {
  const std::string slot_letters = "abcdefghijklmnopqrstuvwxyz0123456789_";
  const std::string slot = DerivedName(a, b, a);
  RC_ASSERT(slot.size() <= 63U);
  RC_ASSERT(slot.find_first_not_of(slot_letters) == std::string::npos);
  const std::string topic = TopicFor(WithTopic("{schema}.{table}.{table}.{table}"), {a, b});
  RC_ASSERT(topic.size() <= 249U);
  RC_ASSERT(topic.find_first_not_of(slot_letters + "ABCDEFGHIJKLMNOPQRSTUVWXYZ.-") ==
            std::string::npos);
}

}  // namespace
}  // namespace vastcdc
