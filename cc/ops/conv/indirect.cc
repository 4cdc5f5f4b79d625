#include "cc/ops/conv/indirect.h"

namespace kernels::ops::conv {
namespace {

class IndirectConvolution final : public Operator {
 public:
  Status Prepare(const Forward& conv, Weights filter, const Fusion& fusion) {
    COUNT_PATH("conv/indirect");
    gemm_.Prepare(conv, filter, scratch());
    epilogue_.Prepare(fusion, conv.out_channels, 1, /*takes_addend=*/true, scratch());
    return Status::kOk;
  }

  bool ReadsWeights() const override { return gemm_.ReadsWeights(); }

  void Run(const Arguments& arguments) const override {
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    gemm_.Run(arguments, epilogue);
    epilogue.Finish();
  }

 private:
  IndirectGemm gemm_;
  Epilogue epilogue_;
};

}  // namespace

void IndirectGemm::Prepare(const Forward& conv, Weights filter, ScratchLayout& scratch) {
  group_inputs_ = conv.group_inputs();
  im2col_.Prepare(conv, scratch);
  gemm_.Prepare({.batches = conv.groups,
                 .rows = conv.out_pixels(),
                 .segments = im2col_.segments(),
                 .length = im2col_.segment_length(),
                 .columns = conv.group_outputs(),
                 .side_by_side = true,
                 .copies_rows = im2col_.copies_rows(),
                 .right = conv.FilterMatrix(),
                 .right_matrices = conv.groups,
                 .right_stride = conv.group_stride()},
                filter, scratch);
}

void IndirectGemm::Run(const Arguments& arguments, const Epilogue::Bound& epilogue,
                       const bool* chosen) const {
  const auto locate_rows = [&](size_t group, const gemm::RowRequest& request) {
    im2col_.Locate(arguments.input() + group * group_inputs_, arguments.scratch, request);
  };
  im2col_.FillPadding(arguments.scratch);
  gemm_.Run(arguments, {locate_rows, [](size_t group) { return group; }, chosen}, epilogue);
}

Cycles CostOfIndirect(const Forward& conv) {
  const WindowAxis& columns = conv.window.columns;
  const size_t segments = conv.taps() / Im2col::TapsPerSegment(conv);
  const float edges = columns.out - columns.Interior().size();
  const float locating = (47 + 65.0F * segments * (1 + edges)) / columns.out;
  const float products = 0.17F * conv.patch_size() * (conv.group_outputs() + 3);
  const float tiles = 20.0F * DivideRoundingUp(conv.group_outputs(), gemm::kPanelWidth);
  return conv.out_pixels() * conv.groups * (locating + products + tiles);
}

OperatorPtr PrepareIndirect(const Forward& conv, Weights filter, const Fusion& fusion) {
  return Prepare<IndirectConvolution>(conv, filter, fusion);
}

}  // namespace kernels::ops::conv
