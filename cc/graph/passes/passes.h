// The rewrites that turn a graph into a faster one with the same results. Each takes any valid
// graph and leaves one, unless it runs out of memory, so any may be left out or run again.
#pragma once

#include "cc/base/status.h"
#include "cc/graph/graph.h"

namespace kernels::graph {

// Runs those that the context allows, in the order in which they stand here. After each it erases
// the steps that were removed.
Status RunPasses(Graph& graph);

// Has a map broadcast what a tile repeats for it, as those of tf.where and tf.layers do.
Status BroadcastTiles(Graph& graph);

// Has a fill, or a map of operands that are all broadcast alike, compute each of its values once.
Status DeferBroadcasts(Graph& graph);

// Removes the steps that no result depends on, but for those that may refuse their indices.
Status DropDeadSteps(Graph& graph);

// Makes constants of the outputs of steps whose inputs are all constant.
Status FoldConstants(Graph& graph);

// Makes one step of a layer norm over the innermost axes.
Status FuseLayerNorms(Graph& graph);

// Moves transposes past maps, copies and reductions, where that lets pairs of them cancel.
Status CancelTransposes(Graph& graph);

// Has a convolution of a zero-padded image read the image itself, through a wider padding.
Status FoldPadding(Graph& graph);

// Moves a batch norm into the weights and bias of the product before it.
Status FoldBatchNorms(Graph& graph);

// Joins each map with the maps whose results only it reads.
Status FuseMaps(Graph& graph);

// Makes one step of two matrix products with a softmax, and at most one map, between them.
Status FuseAttention(Graph& graph);

// Has the sums and maps that read a large map compute it themselves, so that it is never stored.
Status InlineMaps(Graph& graph);

// Makes a map the epilogue of a product whose result only it reads.
Status FuseEpilogues(Graph& graph);

// Makes numbers of the constants that bound an epilogue's values, so that a micro-kernel can clamp.
Status InlineBounds(Graph& graph);

}  // namespace kernels::graph
