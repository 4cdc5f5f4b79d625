// Convolution straight from its definition, along the runs of a WindowWalk. It suits the images
// whose lines are too short, or whose pixels too light, to repay setting anything up for each line.
// Channels are last, and no tensor is empty.
#pragma once

#include "cc/ops/candidates.h"
#include "cc/ops/epilogue.h"
#include "cc/ops/window/convolution_geometry.h"
#include "cc/ops/window/window_walk.h"

namespace kernels::ops {

// For dense, grouped and depthwise filters, and for int32.
Cycles CostOfDirect(const Convolution& conv);
OperatorPtr PrepareDirect(const Convolution& conv, const Fusion& fusion);

// A walk whose positions count pixels, for work of so much `cost`.
WindowWalk WalkOverPixels(const Convolution& conv, Cycles cost, WindowWalk::Options options,
                          ScratchLayout& scratch);

// How many pixels it takes at once, at best.
size_t LengthOfRuns(const Convolution& conv);

}  // namespace kernels::ops
