// libs: -I/usr/include/opencv4 -lopencv_imgproc -lopencv_core
// Motion detection on video frames in memory of the program's own, among many small allocations.
#include <opencv2/imgproc.hpp>

#include <map>

int main()
{
    cv::setNumThreads(1);
    cv::Mat previous(480, 640, CV_8U, cv::Scalar(0));
    for (int step = 0; step < 1000; step++) {
        std::vector<uchar> pixels(480 * 640 * 3, step);
        cv::Mat grey, motion;
        cv::cvtColor(cv::Mat(480, 640, CV_8UC3, pixels.data()), grey, cv::COLOR_BGR2GRAY);
        cv::GaussianBlur(grey, grey, {5, 5}, 0);
        cv::absdiff(grey, previous, motion);
        previous = grey;
        std::map<int, int> tracks;
        for (int track = 0; track < 1000; track++)
            tracks[track] = motion.at<uchar>(track % 480, 0);
    }
}
