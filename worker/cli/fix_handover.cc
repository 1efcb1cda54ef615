#include "worker/cli/fix_handover.h"

#include "common/base/log.h"
#include "common/spec/manifest.h"
#include "common/spec/objects.h"
#include "worker/cli/sources.h"
#include "worker/handover/differences.h"
#include "worker/handover/manifest_fix.h"
#include "worker/import/yaml_writer.h"

namespace vastcdc::cli {

FixedManifest FixHandover(const Arguments& arguments, const handover::Sides& sides,
                          const Checkpoint& stored) {
  const std::string& file = arguments.manifest;
  const std::vector<YamlDocument> objects = ParseObjects(ReadManifestFile(file), file);
  nlohmann::json resource = PipelineAmong(objects, file).value;
  handover::FixManifest(resource["spec"], handover::PairTables(sides, stored, {}));
  FixedManifest fixed{import::WriteYaml(import::Fields(resource), {})};

  const Sources after(ParseManifest(fixed.text, "the new manifest", arguments.cluster_name),
                      sides.secrets);
  for (const handover::Difference& difference :
       handover::FindDifferences(handover::PairTables(*after.sides, stored, {}))) {
    log::Warn("the new manifest leaves a difference: {}", difference.problem.seen);
    if (difference.blocks()) fixed.is_ready = false;
  }
  return fixed;
}

}  // namespace vastcdc::cli
