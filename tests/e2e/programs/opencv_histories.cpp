// The rules on OpenCV, and correct look-alikes. Each use of freed memory follows a line marked "released".
#include <opencv2/imgproc.hpp>

#include <cassert>
#include <cstdio>
#include <thread>

using namespace cv;

#define SCENE __attribute__((noinline)) static void

SCENE scrolling()
{
    Mat screen(32, 48, CV_8UC3, Scalar::all(1));
    screen(Rect(0, 0, 40, 31)).copyTo(screen(Rect(0, 1, 40, 31))); // expect: overlap
    screen(Rect(0, 1, 40, 31)).copyTo(screen(Rect(0, 0, 40, 31)));
    screen.colRange(0, 24).copyTo(screen.colRange(24, 48));
    screen(Rect(0, 0, 40, 31)).clone().copyTo(screen(Rect(0, 1, 40, 31)));
    resize(screen(Rect(0, 0, 24, 16)), screen, screen.size()); // expect: overlap
    randu(screen, 0, 255);
    for (int frame = 0; frame < 7; frame++) {
        Mat lower = screen(Rect(0, 4, 40, 28)), upper = screen(Rect(0, 0, 40, 28));
        blur(lower, upper, {3, 3}, {-1, -1}, BORDER_REPLICATE | BORDER_ISOLATED);
        flip(lower, upper, 0); // expect: overlap
        randu(screen, 0, 255);
    }
    Mat inner = screen(Rect(2, 2, 44, 28));
    copyMakeBorder(inner, screen, 2, 2, 2, 2, BORDER_REPLICATE | BORDER_ISOLATED);
    assert(threshold(screen, screen, 7, 255, THRESH_BINARY) == 7);
}

SCENE outputs_that_do_not_fit()
{
    Mat frame = Mat::zeros(32, 32, CV_8UC3), grey(8, 8, CV_8UC1, Scalar(255)), colour(9, 9, CV_8UC3, Scalar::all(1));
    Mat corner = frame(Rect(0, 0, 8, 8)), other = frame(Rect(8, 8, 8, 8)), right = frame(Rect(16, 16, 8, 8));
    grey.copyTo(corner);                 // expect: lostwrite
    resize(colour, other, Size(10, 10)); // expect: lostwrite
    resize(colour, right, right.size());
    std::vector<uchar> texture(8 * 8 * 4);
    Mat upload(8, 8, CV_8UC4, texture.data());
    cvtColor(grey, upload, COLOR_GRAY2BGR); // expect: lostwrite
}

SCENE outputs_that_are_meant_to_change()
{
    Mat frame = Mat::zeros(32, 32, CV_8UC3), grey(8, 8, CV_8UC1, Scalar(255));
    Mat face = frame(Rect(0, 0, 8, 8)), patch = frame(Rect(8, 8, 8, 8)), scratch = frame(Rect(0, 8, 8, 8)), small;
    cvtColor(face, face, COLOR_BGR2GRAY);
    grey.copyTo(patch);
    assert(countNonZero(patch) == 64);
    cvtColor(scratch, small, COLOR_BGR2GRAY);
    resize(small, scratch, Size(4, 4));
    assert(scratch.at<uchar>(0, 0) == 0 && face.at<uchar>(0, 0) == 0);
    Mat original = frame;
    pyrDown(frame, frame), transpose(frame, frame), frame.convertTo(frame, CV_32F);
    std::vector<Mat> planes;
    split(original, planes), merge(planes, original), hconcat(planes, small);
    try {
        add(original, grey, original);
    } catch (const Exception &) {
        return;
    }
    assert(false);
}

SCENE shallow_copy()
{
    Mat grey, previous, motion;
    for (int step = 0; step < 3; step++) {
        cvtColor(Mat(24, 24, CV_8UC3, Scalar::all(50 * step)), grey, COLOR_BGR2GRAY); // expect: snapshot clobber
        if (!previous.empty())
            absdiff(grey, previous, motion);
        previous = grey;
    }
}

static Mat decode()
{
    std::vector<uchar> pixels(16 * 16, 1);
    return Mat(16, 16, CV_8U, pixels.data());
} // released

SCENE over_a_freed_vector()
{
    Mat image = decode(), copy = image, part = image(Rect(4, 4, 8, 8)), kept;
    std::vector<uchar> packet(16 * 16, 9);
    Mat fresh(16, 16, CV_8U, packet.data());
    fresh.copyTo(kept);
    copy.copyTo(kept);                 // expect: stale
    kept = part.clone();               // expect: stale
    countNonZero(image.reshape(1, 8)); // expect: stale
    resize(fresh, image, Size(4, 4));
    countNonZero(image);
}

SCENE over_another_mat()
{
    Mat owner(16, 16, CV_8U, Scalar(1)), kept;
    std::vector<Mat> frames = {Mat(8, 32, CV_8U, owner.data)};
    frames.resize(50);
    owner.release();               // released
    blur(frames[0], kept, {3, 3}); // expect: stale
}

SCENE over_a_vector_of_numbers()
{
    std::vector<float> samples(64);
    Mat grid = Mat(samples).reshape(1, 8);
    samples.resize(9999); // released
    sum(grid);            // expect: stale
}

__attribute__((noinline)) static Mat local_kernel()
{
    float taps[9] = {};
    return Mat(3, 3, CV_32F, taps);
}

SCENE over_a_frame()
{
    Mat image(8, 8, CV_8U, Scalar(1)), out;
    Mat kernel = local_kernel();      // released
    filter2D(image, out, -1, kernel); // expect: stale
}

SCENE reused_addresses()
{
    Mat wrapped, out;
    for (int round = 0; round < 300; round++) {
        std::vector<uchar> pixels(256, 1);
        uchar taps[256] = {};
        wrapped = round % 3 ? Mat(16, 16, CV_8U, pixels.data()) : Mat(pixels).reshape(1, 16);
        Mat_<uchar> typed(16, 16, taps), large(600, 600);
        add(wrapped, typed, out);
        swap(out, wrapped), swap(out, wrapped);
        out.copyTo(large(Rect(0, 0, 16, 16)));
    }
}

SCENE bands_in_parallel()
{
    Mat image(256, 256, CV_8U, Scalar(1)), out(image.size(), image.type());
    for (int round = 0; round < 20; round++) {
        image.setTo(round);
        parallel_for_(Range(0, 8), [&](const Range &bands) {
            Range rows(32 * bands.start, 32 * bands.end);
            bitwise_not(image.rowRange(rows), out.rowRange(rows));
        });
        assert(countNonZero(out) == 256 * 256);
    }
}

int main()
{
    scrolling();
    outputs_that_do_not_fit();
    outputs_that_are_meant_to_change();
    shallow_copy();
    over_a_freed_vector();
    over_another_mat();
    over_a_vector_of_numbers();
    over_a_frame();
    bands_in_parallel();
    std::thread other(reused_addresses);
    reused_addresses();
    other.join();
    std::puts("done");
}
