// Calls each function with a destination that overlaps its source as argv[1] says, and again with a copy of the source.
// Prints the line of each call, and whether the two results ever differed.
#include <opencv2/imgproc.hpp>

#include <cstdio>
#include <string>

using namespace cv;

struct Operands {
    Mat other, mask, square, kernel = Mat::ones(3, 3, CV_32F) / 9, turn, perspective = Mat::eye(3, 3, CV_64F), map,
                             table, weights;

    Operands(int size, int type)
        : other(size, size, type), mask(Mat::eye(size, size, CV_8U)), square(CV_MAT_CN(type), CV_MAT_CN(type), CV_32F),
          turn(getRotationMatrix2D(Point2f(size / 2, size / 2), 30, 1)), map(size, size, CV_32FC2),
          table(1, 256, CV_8U), weights(size, size, CV_32F)
    {
        randu(other, 1, 9), randu(square, 0, 1), randu(map, 0, size), randu(table, 0, 256), randu(weights, 0, 1);
        turn.copyTo(perspective.rowRange(0, 2));
    }
};

#define CALL(...)                                                    \
    {                                                                \
        __LINE__, [](Mat &s, Mat &d, [[maybe_unused]] Operands &o) { \
            __VA_ARGS__;                                             \
            __asm__ volatile("");                                    \
        }                                                            \
    }
static const int edge = BORDER_REFLECT | BORDER_ISOLATED;
static const Point centre(-1, -1);

// clang-format off
static const std::pair<int, void (*)(Mat &, Mat &, Operands &)> calls[] = {
    CALL(s.copyTo(d)),
    CALL(s.convertTo(d, -1, 2)),
    CALL(copyTo(s, d, noArray())),
    CALL(add(s, o.other, d)),
    CALL(subtract(o.other, s, d)),
    CALL(multiply(s, o.other, d)),
    CALL(divide(s, o.other, d)),
    CALL(divide(200, s, d)),
    CALL(absdiff(s, o.other, d)),
    CALL(scaleAdd(s, 2, o.other, d)),
    CALL(addWeighted(o.other, 0.5, s, 0.5, 1, d)),
    CALL(bitwise_and(s, o.other, d)),
    CALL(bitwise_or(s, o.other, d)),
    CALL(bitwise_xor(s, o.other, d)),
    CALL(bitwise_not(s, d)),
    CALL(min(s, o.other * 20, d)),
    CALL(max(s, o.other, d)),
    CALL(compare(s, o.other * 10, d, CMP_GT)),
    CALL(inRange(s, 50, 150, d)),
    CALL(convertScaleAbs(s, d, 0.5)),
    CALL(LUT(s, o.table, d)),
    CALL(normalize(s, d, 0, 50, NORM_MINMAX)),
    CALL(sqrt(s, d)),
    CALL(pow(s, 0.7, d)),
    CALL(pow(s, 3, d)),
    CALL(exp(s, d)),
    CALL(log(s, d)),
    CALL(magnitude(s, o.other, d)),
    CALL(phase(s, o.other, d)),
    CALL(transform(s, d, o.square)),
    CALL(perspectiveTransform(s, d, Mat::eye(4, 4, CV_64F) + 0.01)),
    CALL(mulSpectrums(s, o.other, d, 0)),
    CALL(flip(s, d, 0)),
    CALL(flip(s, d, 1)),
    CALL(flip(s, d, -1)),
    CALL(rotate(s, d, ROTATE_90_CLOCKWISE)),
    CALL(transpose(s, d)),
    CALL(cv::sort(s, d, SORT_EVERY_COLUMN)),
    CALL(cv::sort(s, d, SORT_EVERY_ROW)),
    CALL(dft(s, d)),
    CALL(idft(s, d)),
    CALL(dct(s, d)),
    CALL(idct(s, d)),
    CALL(gemm(s, o.other, 1, noArray(), 0, d)),
    CALL(gemm(o.other, s, 1, noArray(), 0, d)),
    CALL(mulTransposed(s, d, true)),
    CALL(invert(s, d)),
    CALL(cvtColor(s, d, COLOR_BGR2RGB)),
    CALL(cvtColor(s, d, COLOR_BGR2HSV)),
    CALL(threshold(s, d, 100, 200, THRESH_BINARY)),
    CALL(equalizeHist(s, d)),
    CALL(applyColorMap(s, d, COLORMAP_JET)),
    CALL(blendLinear(s, o.other, o.weights, o.weights, d)),
    CALL(accumulate(s, d)),
    CALL(accumulateSquare(s, d)),
    CALL(accumulateProduct(s, o.other, d)),
    CALL(accumulateWeighted(s, d, 0.5)),
    CALL(blur(s, d, {5, 5}, centre, edge)),
    CALL(boxFilter(s, d, -1, {3, 3}, centre, true, edge)),
    CALL(sqrBoxFilter(s, d, CV_32F, {3, 3}, centre, true, BORDER_REFLECT)),
    CALL(GaussianBlur(s, d, {5, 5}, 0, 0, edge)),
    CALL(GaussianBlur(s, d, {13, 13}, 2, 2, edge)),
    CALL(medianBlur(s, d, 3)),
    CALL(medianBlur(s, d, 7)),
    CALL(bilateralFilter(s, d, 5, 50, 50, edge)),
    CALL(filter2D(s, d, -1, o.kernel, centre, 0, edge)),
    CALL(filter2D(s, d, -1, Mat::ones(13, 13, CV_32F) / 169, centre, 0, edge)),
    CALL(sepFilter2D(s, d, -1, o.kernel.row(0), o.kernel.row(0), centre, 0, edge)),
    CALL(Sobel(s, d, -1, 1, 1, 3, 1, 0, edge)),
    CALL(Scharr(s, d, -1, 1, 0, 1, 0, edge)),
    CALL(Laplacian(s, d, -1, 3, 1, 0, edge)),
    CALL(Laplacian(s, d, -1, 5, 1, 0, BORDER_REFLECT)),
    CALL(erode(s, d, Mat(), centre, 2, edge)),
    CALL(dilate(s, d, Mat(), centre, 1, edge)),
    CALL(morphologyEx(s, d, MORPH_GRADIENT, Mat(), centre, 1, edge)),
    CALL(morphologyEx(s, d, MORPH_TOPHAT, Mat(), centre, 1, edge)),
    CALL(adaptiveThreshold(s, d, 255, ADAPTIVE_THRESH_MEAN_C, THRESH_BINARY, 5, 0)),
    CALL(adaptiveThreshold(s, d, 255, ADAPTIVE_THRESH_GAUSSIAN_C, THRESH_BINARY, 5, 0)),
    CALL(Canny(s, d, 50, 150)),
    CALL(cornerHarris(s, d, 3, 3, 0.04)),
    CALL(cornerMinEigenVal(s, d, 3)),
    CALL(resize(s, d, s.size())),
    CALL(warpAffine(s, d, o.turn, s.size())),
    CALL(warpPerspective(s, d, o.perspective, s.size())),
    CALL(warpPolar(s, d, s.size(), {20, 20}, 20, WARP_FILL_OUTLIERS)),
    CALL(remap(s, d, o.map, noArray(), INTER_NEAREST)),
};
// clang-format on

static bool agree(const Mat &a, const Mat &b)
{
    for (int row = 0; row < a.rows; row++) {
        Mat x = a.row(row).reshape(1), y = b.row(row).reshape(1);
        for (int at = 0; memcmp(x.data, y.data, x.cols * x.elemSize()) && at < x.cols; at++)
            if (x.depth() != CV_32F ||
                std::abs(x.at<float>(at) - y.at<float>(at)) > 1e-4 * (1 + std::abs(y.at<float>(at))))
                return false;
    }
    return true;
}

int main(int, char **argv)
{
    redirectError([](int, const char *, const char *, const char *, int, void *) { return 0; });
    const std::string placement = argv[1];
    const int margin = placement == "whole" ? 0 : 4;
    const Point shift = placement == "later"     ? Point(3, 3)
                        : placement == "earlier" ? Point(-3, -3)
                        : placement == "left"    ? Point(-1, 0)
                                                 : Point();
    for (int size : {38, 100})
        for (int type : {CV_8UC1, CV_8UC3, CV_32FC1, CV_32FC3}) {
            Operands operands(size, type);
            Mat original(size + 2 * margin, size + 2 * margin, type);
            randu(original, 1, 250);
            const Rect source(margin, margin, size, size);
            for (auto &[line, call] : calls) {
                Mat canvas = original.clone(), source_canvas = original.clone(), wanted_canvas = original.clone();
                Mat s = canvas(source), d = canvas(source + shift), copy = source_canvas(source),
                    wanted = wanted_canvas(source + shift);
                try {
                    call(copy, wanted, operands);
                    if (wanted.datastart != wanted_canvas.datastart) {
                        countNonZero(wanted.reshape(1));
                        continue;
                    }
                    call(s, d, operands);
                    std::printf("%d %s\n", line, agree(d, wanted) ? "right" : "wrong");
                } catch (const Exception &) {
                }
            }
        }
}
