// libs: -I/usr/include/opencv4 -lopencv_core
// Block matching: very many calls on 8 x 8 ROIs.
#include <opencv2/core.hpp>

int main()
{
    cv::Mat before(256, 256, CV_8U, cv::Scalar(1)), after = before.clone(), difference;
    double total = 0;
    for (int i = 0; i < 1000000; i++) {
        cv::absdiff(before(cv::Rect(i % 200, 8, 8, 8)), after(cv::Rect(i % 199, 9, 8, 8)), difference);
        total += cv::sum(difference)[0];
    }
    return total != 0;
}
