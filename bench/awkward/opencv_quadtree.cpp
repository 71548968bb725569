// libs: -I/usr/include/opencv4 -lopencv_core
// A quadtree of ROIs, built by recursion: tens of thousands of native call stacks.
#include <opencv2/core.hpp>

static double variation(const cv::Mat &block)
{
    if (block.rows <= 8)
        return cv::sum(block)[0];
    int half = block.rows / 2;
    double total = variation(block(cv::Rect(0, 0, half, half)));
    total -= variation(block(cv::Rect(half, 0, half, half)));
    total += variation(block(cv::Rect(0, half, half, half)));
    return total - variation(block(cv::Rect(half, half, half, half)));
}

int main()
{
    cv::Mat image(1024, 1024, CV_8U, cv::Scalar(1));
    double total = 0;
    for (int i = 0; i < 200; i++)
        total += variation(image);
    return total != 0;
}
