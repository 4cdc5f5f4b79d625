#include "cc/graph/passes/passes.h"

#include <array>

#include "cc/runtime/paths.h"

namespace kernels::graph {

Status RunPasses(Graph& graph) {
  struct Pass {
    Path path;
    Status (*run)(Graph&);
  };
  static constexpr std::array kPasses = {
      Pass{Path::kTiles, BroadcastTiles},
      Pass{Path::kBroadcasts, DeferBroadcasts},
      Pass{Path::kDeadSteps, DropDeadSteps},
      Pass{Path::kConstants, FoldConstants},
      Pass{Path::kLayerNorms, FuseLayerNorms},
      Pass{Path::kTransposes, CancelTransposes},
      Pass{Path::kPadding, FoldPadding},
      Pass{Path::kBatchNorms, FoldBatchNorms},
      Pass{Path::kMaps, FuseMaps},
      Pass{Path::kAttention, FuseAttention},
      Pass{Path::kInlining, InlineMaps},
      Pass{Path::kEpilogues, FuseEpilogues},
      Pass{Path::kBounds, InlineBounds},
  };
  for (const auto [path, run] : kPasses) {
    if (!Allows(path)) continue;
    RETURN_IF_ERROR(run(graph));
    graph.EraseRemovedSteps();
  }
  return Status::kOk;
}

}  // namespace kernels::graph
