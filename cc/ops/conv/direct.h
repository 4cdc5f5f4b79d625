// Convolution and its gradients along the runs of a WindowWalk, for the images whose lines are too
// short, or whose pixels too light, to repay setting anything up for each line. Channels are last,
// and no tensor is empty.
//
// Costs are in cycles for each of the convolution's output pixels. They and those that they are
// compared with were fitted to the benchmark's sweep.
#pragma once

#include "cc/ops/conv/convolution.h"
#include "cc/ops/window/window_walk.h"

namespace kernels::ops::conv {

// Straight from the definition. It also serves int32.
float CostOfDirect(const Convolution& conv);
OperatorPtr PrepareDirect(const Convolution& conv, const Fusion& fusion);

// The input gradient, without groups.
float CostOfCol2im(const Convolution& conv);
OperatorPtr PrepareCol2im(const Convolution& conv, Weights filter, const Fusion& fusion);

// Without groups.
float CostOfDirectFilterGradient(const Convolution& conv);
OperatorPtr PrepareDirectFilterGradient(const Convolution& conv);

// The walk that the three share, whose positions count pixels.
WindowWalk WalkOverPixels(const Convolution& conv, float cost, WindowWalk::Options options,
                          ScratchLayout& scratch);

// How many pixels it takes at once, at best.
size_t LengthOfRuns(const Convolution& conv);

}  // namespace kernels::ops::conv
