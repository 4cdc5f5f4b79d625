// The rewrites that turn a recorded graph into a faster one, in the order in which they run. Each
// leaves a valid graph, unless it runs out of memory.
#pragma once

#include "cc/base/status.h"
#include "cc/graph/graph.h"

namespace kernels::graph {

// Removes the steps that no result depends on, but for those that may refuse an input's values.
Status DropDeadSteps(Graph& graph);

// Runs the steps whose inputs are all constant, and makes constants of their outputs.
Status FoldConstants(Graph& graph);

// Moves transposes past maps, pads, joins and splits, where that lets pairs of them cancel.
Status CancelTransposes(Graph& graph);

// Has a convolution of a zero-padded image read the image itself, through a wider padding.
Status FoldPadding(Graph& graph);

// Moves batch norms, and other constant factors and terms for each channel, into the weights and
// bias of the product before them.
Status FoldAffineMaps(Graph& graph);

// Joins each map with the maps whose results only it reads.
Status FuseMaps(Graph& graph);

// Makes a map the epilogue of a product whose result only it reads.
Status FuseEpilogues(Graph& graph);

// Makes numbers of the constants that bound an epilogue's values, so that a micro-kernel can clamp.
Status InlineBounds(Graph& graph);

// Gives each result a value of its own with Role::kOutput, written after any step that may fail.
Status BindResults(Graph& graph);

// Puts convolutions that pass large images on next to each other, and marks them to run in bands.
Status ChainBands(Graph& graph);

}  // namespace kernels::graph
