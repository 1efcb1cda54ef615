#pragma once

#include <string>

#include "common/spec/pipeline.h"

namespace vastcdc::cli {

struct ManifestFile {
  Pipeline pipeline;
  // A secretKeyRef is a file under --secrets-dir, or else a key of a Secret beside the pipeline.
  SecretReader secrets;
  // Of the pipeline alone. A digest of the whole file would let guesses at a password be tested.
  std::string revision;
  std::string saved_status;  // JSON, if the file is a resource that was saved with its status.
};

[[nodiscard]] ManifestFile LoadManifest(const std::string& path, const std::string& secrets_dir,
                                        const std::string& cluster_name);

}  // namespace vastcdc::cli
