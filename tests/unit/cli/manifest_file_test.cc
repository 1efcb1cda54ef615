#include "worker/cli/manifest_file.h"

#include <nlohmann/json.hpp>

#include "common/spec/yaml.h"
#include "common/state/worker_report.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/testing.h"

namespace vastcdc::cli {
namespace {

ManifestFile LoadText(const std::string& text) {
  const ScratchFolder folder;
  return LoadManifest(folder.Write("p.yaml", text), "", "");
}

TEST(ManifestFileTest, TheRevisionFollowsThePipelineAndNotItsSecrets) {
  const auto edited = [](std::string_view from, std::string_view to) {
    std::string text = ReadSourceFile("deploy/examples/minimal.yaml");
    return LoadText(text.replace(text.find(from), from.size(), to));
  };
  const ManifestFile first = edited("change-me", "one");
  const ManifestFile second = edited("change-me", "two");
  EXPECT_EQ(ReadSecret(second.secrets, second.pipeline.source.password), "two");
  EXPECT_EQ(first.revision, second.revision);
  EXPECT_NE(first.revision, edited("user: cdc", "user: other").revision);
}

TEST(ManifestFileTest, TheRevisionIsTheOperatorsForTheJsonThatItWrites) {
  nlohmann::json resource =
      ParseYaml(ReadSourceFile("tests/data/manifests/every-field.yaml"), "f").at(0).value;
  for (const char* user : {"no", "007", " a\t\n\x01\x7F\"\\ #: ", "张\u0085\u2028三😀"}) {
    resource["spec"]["source"]["user"] = user;
    EXPECT_EQ(LoadText(resource.dump()).revision, ManifestRevision(resource.dump())) << user;
  }
}

}  // namespace
}  // namespace vastcdc::cli
