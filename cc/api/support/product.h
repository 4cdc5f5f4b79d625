// The last line of an entry point for a convolution or a matrix product.
#pragma once

#include <array>

#include "cc/api/support/execute.h"
#include "cc/api/support/recording.h"
#include "cc/graph/action.h"
#include "cc/ops/epilogue.h"

namespace kernels::api {

// A fusion's operands follow `x` and `weights`.
struct ProductTensors {
  Input x;
  Input weights;
  OptionalInput bias{nullptr, "bias"};
  OptionalInput slopes{nullptr, "slopes"};
};

// Of a filter that slides over an image, and has its output channels last.
inline graph::ProductShape ShapeOfSliding(Layout layout, size_t images, size_t in_channels,
                                          size_t out_channels, const Window& window) {
  const bool channels_last = layout == Layout::kNhwc;
  return {.channels = out_channels,
          .channel_stride = channels_last ? 1 : static_cast<size_t>(window.out_pixels()),
          .in_channels = channels_last ? in_channels : 0,
          .images = images,
          .window = window};
}

// `prepare(images, window, weights, fusion)` captures by value, since a plan may call it again: for
// a band of one image, or with a wider padding, scaled weights or a longer fusion.
template <typename Preparer>
Status ExecuteProduct(const graph::ProductShape& shape, const Preparer& prepare,
                      const ProductTensors& tensors, const ops::Fusion& fusion, Output out) {
  class Recorded final : public graph::Product {
   public:
    Recorded(const graph::ProductShape& shape, const Preparer& prepare)
        : Product(shape), prepare_(prepare) {}

    ops::OperatorPtr Prepare(size_t images, const Window& window, Weights weights,
                             const ops::Fusion& fusion) const override {
      return prepare_(images, window, weights, fusion);
    }

   private:
    Preparer prepare_;
  };

  const auto& [x, weights, bias, slopes] = tensors;
  const std::array inputs = {x.handle(), weights.handle(), bias.handle(), slopes.handle()};
  const std::array outputs = {out.handle()};
  // Nothing is cached for a tensor that someone may write to unseen.
  const Tensor& source = weights.tensor();
  PlainWeights plain(source.data);
  const Weights known{source.dtype, source.count, &plain, source.exposed ? 0 : source.id};
  RETURN_IF_ERROR(Run(prepare(shape.images, shape.window, known, fusion).get(), inputs, outputs));
  if (graph::Action* action = RecordStep(inputs, outputs, &fusion)) {
    action->product.reset(new Recorded(shape, prepare));
    if (action->product == nullptr) ActiveRecorder()->Check(Status::kOutOfMemory);
  }
  return Status::kOk;
}

}  // namespace kernels::api
