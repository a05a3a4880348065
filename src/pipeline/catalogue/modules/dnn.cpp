#include "pipeline/catalogue/declare.hpp"
#ifndef TAPIBENCH_DECLARE_ONLY
#include "pipeline/ops/blobs.hpp"
#endif

namespace tapibench::ops {

std::vector<Op> dnn_ops() {
  const auto blob = [](const char* name, const char* summary) {
    return Op(name, summary)
        .with({real("scalefactor", "1"),
               extent("size"),
               {"mean", Kind::kScalar, "0"},
               flag("swapRB"),
               flag("crop"),
               {"ddepth", Kind::kDepth, "32F"}})
        .writing({"blob"})
        .yielding("blob", Yields::kBlob)
        .within(kScaled)
        .needing({"a ddepth of 32F, or of 8U with no scalefactor and no mean",
                  [](const Call& c) {
                    return c.integer("ddepth") == CV_32F ||
                           (c.integer("ddepth") == CV_8U && c.real("scalefactor") == 1 &&
                            c.scalar("mean") == Scalar());
                  }})
        .is(TAPIBENCH_HELPER(void, blob_from_images,
                             (InputArrayOfArrays images, OutputArray blob, double scalefactor, Size size,
                              const Scalar& mean, bool swapRB, bool crop, int ddepth)));
  };
  const std::vector<std::string> batch = {"image0", "image1", "image2", "image3",
                                          "image4", "image5", "image6", "image7"};
  return {
      blob("blobFromImage",
           "Resizes an image, subtracts a mean, scales it, and stacks its channels as a network's input.")
          .reading({"image"})
          .is(TAPIBENCH_UNWATCHED(
              TAPIBENCH_WRAPPED(void, dnn::blobFromImage,
                                (InputArray image, OutputArray blob, double scalefactor, const Size& size,
                                 const Scalar& mean, bool swapRB, bool crop, int ddepth)))),
      blob("blobFromImages", "The same for a batch of images.")
          .reading(batch, batch.size() - 1)
          .is(TAPIBENCH_UNWATCHED(
              TAPIBENCH_WRAPPED(void, dnn::blobFromImages,
                                (InputArrayOfArrays images, OutputArray blob, double scalefactor, Size size,
                                 const Scalar& mean, bool swapRB, bool crop, int ddepth)))),
  };
}

}  // namespace tapibench::ops
