/* tests/e2e/hosts/test_opencv.py holds every tolerance here against OpenCV itself. */
#include "tracer/hosts/opencv/functions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IN "RKNS_11_InputArrayE"
#define OUT "RKNS_12_OutputArrayE"
#define STRING "RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"

/* Of several rows with one name, the first that fits is taken. */
static const struct function functions[] = {
    /* Mat */
    {"cv::Mat::copyTo", "*this >dst ?mask", IN_ORDER, OUT IN},
    {"cv::Mat::copyTo", "*this >dst", IN_ORDER},
    {"cv::Mat::convertTo", "*this >dst", FAR_AHEAD},
    {"cv::Mat::clone", ">*result *this", NOT_JUDGED},
    {"cv::Mat::setTo", "+*this ~value ?mask", NOT_JUDGED},
    {"cv::Mat::operator=", "+*this", NOT_JUDGED, "RKNS_7Scalar_"},
    {"cv::Mat::dot", "*this m", NOT_JUDGED},

    /* core, element by element */
    {"cv::copyTo", "src >dst ?mask", IN_ORDER},
    {"cv::add", "src1 src2 >dst ?mask", IN_ORDER},
    {"cv::subtract", "src1 src2 >dst ?mask", IN_ORDER},
    {"cv::multiply", "src1 src2 >dst", IN_ORDER},
    {"cv::divide", "src1 src2 >dst", IN_ORDER, IN},
    {"cv::divide", "src2 >dst", IN_ORDER, "d"},
    {"cv::absdiff", "src1 src2 >dst", IN_ORDER},
    {"cv::scaleAdd", "src1 src2 >dst", IN_ORDER},
    {"cv::addWeighted", "src1 src2 >dst", IN_ORDER},
    {"cv::bitwise_and", "src1 src2 >dst ?mask", IN_ORDER},
    {"cv::bitwise_or", "src1 src2 >dst ?mask", IN_ORDER},
    {"cv::bitwise_xor", "src1 src2 >dst ?mask", IN_ORDER},
    {"cv::bitwise_not", "src >dst ?mask", IN_ORDER},
    {"cv::min", "src1 src2 >dst", IN_ORDER, IN},
    {"cv::min", "*src1 *src2 >*dst", IN_ORDER, "RKNS_3MatES2_RS0_"},
    {"cv::max", "src1 src2 >dst", IN_ORDER, IN},
    {"cv::max", "*src1 *src2 >*dst", IN_ORDER, "RKNS_3MatES2_RS0_"},
    {"cv::compare", "src1 src2 >dst", IN_ORDER},
    {"cv::inRange", "src ~lowerb ~upperb >dst", FAR_AHEAD},
    {"cv::convertScaleAbs", "src >dst", FAR_AHEAD},
    {"cv::LUT", "src ~lut >dst", SAME_ELEMENTS},
    {"cv::normalize", "src >dst", FAR_AHEAD, IN},
    {"cv::sqrt", "src >dst", FAR_AHEAD, IN},
    {"cv::pow", "src >dst", FAR_AHEAD, IN},
    {"cv::exp", "src >dst", FAR_AHEAD, IN},
    {"cv::log", "src >dst", FAR_AHEAD, IN},
    {"cv::magnitude", "x y >magnitude", FAR_AHEAD},
    {"cv::phase", "x y >angle", FAR_AHEAD},
    {"cv::cartToPolar", "x y >magnitude >angle", NOT_JUDGED},
    {"cv::polarToCart", "magnitude angle >x >y", NOT_JUDGED},
    {"cv::transform", "src >dst ~m", FAR_AHEAD},
    {"cv::perspectiveTransform", "src >dst ~m", FAR_AHEAD},
    {"cv::mulSpectrums", "a b >c", SAME_ELEMENTS},
    {"cv::patchNaNs", "+a", NOT_JUDGED},
    {"cv::randu", "+dst", NOT_JUDGED},
    {"cv::randn", "+dst", NOT_JUDGED},
    {"cv::randShuffle", "+dst", NOT_JUDGED},
    {"cv::setIdentity", "+mtx", NOT_JUDGED},
    {"cv::completeSymm", "+m", NOT_JUDGED},

    /* core, whole arrays */
    {"cv::flip", "src >dst", SAME_ELEMENTS},
    {"cv::rotate", "src >dst", SAME_ELEMENTS},
    {"cv::transpose", "src >dst", SAME_ELEMENTS},
    {"cv::sort", "src >dst", SAME_ELEMENTS},
    {"cv::dft", "src >dst", SAME_ELEMENTS},
    {"cv::idft", "src >dst", SAME_ELEMENTS},
    {"cv::dct", "src >dst", SAME_ELEMENTS},
    {"cv::idct", "src >dst", SAME_ELEMENTS},
    {"cv::gemm", "src1 src2 ~src3 >dst", SAME_ELEMENTS},
    {"cv::mulTransposed", "src >dst", SAME_ELEMENTS},
    {"cv::invert", "src >dst", ANY_OVERLAP},
    {"cv::solve", "~src1 ~src2 >dst", NOT_JUDGED},
    {"cv::sortIdx", "src >dst", NOT_JUDGED},
    {"cv::reduce", "src >dst", NOT_JUDGED},
    {"cv::repeat", "src - - >dst", NOT_JUDGED, IN},
    {"cv::copyMakeBorder", "src >dst", NOT_JUDGED},
    {"cv::hconcat", "src1 src2 >dst", NOT_JUDGED, IN "S2_"},
    {"cv::hconcat", "src >dst", NOT_JUDGED, IN},
    {"cv::vconcat", "src1 src2 >dst", NOT_JUDGED, IN "S2_"},
    {"cv::vconcat", "src >dst", NOT_JUDGED, IN},
    {"cv::merge", "mv >dst", NOT_JUDGED, IN},
    {"cv::split", "m", NOT_JUDGED, IN},
    {"cv::split", "*src", NOT_JUDGED, "RKNS_3MatE"},
    {"cv::extractChannel", "src >dst", NOT_JUDGED},
    {"cv::insertChannel", "src +dst", NOT_JUDGED},
    {"cv::findNonZero", "src >idx", NOT_JUDGED},

    /* core, only reading */
    {"cv::sum", "- src", NOT_JUDGED},
    {"cv::mean", "- src", NOT_JUDGED},
    {"cv::trace", "- mtx", NOT_JUDGED},
    {"cv::meanStdDev", "src", NOT_JUDGED},
    {"cv::countNonZero", "src", NOT_JUDGED},
    {"cv::determinant", "mtx", NOT_JUDGED},
    {"cv::minMaxLoc", "src", NOT_JUDGED, IN},
    {"cv::minMaxIdx", "src", NOT_JUDGED},
    {"cv::norm", "src1 src2", NOT_JUDGED, IN "S2_"},
    {"cv::norm", "src1", NOT_JUDGED, IN},
    {"cv::PSNR", "src1 src2", NOT_JUDGED},

    /* imgproc, pixel by pixel */
    {"cv::cvtColor", "src >dst", SAME_ELEMENTS},
    {"cv::threshold", "src >dst", SAME_ELEMENTS},
    {"cv::equalizeHist", "src >dst", SAME_ELEMENTS},
    {"cv::applyColorMap", "src >dst", ANY_OVERLAP},
    {"cv::blendLinear", "src1 src2 ~weights1 ~weights2 >dst", SAME_ELEMENTS},
    {"cv::accumulate", "src +dst ?mask", FAR_AHEAD},
    {"cv::accumulateSquare", "src +dst ?mask", FAR_AHEAD},
    {"cv::accumulateProduct", "src1 src2 +dst ?mask", FAR_AHEAD},
    {"cv::accumulateWeighted", "src +dst ?mask", FAR_AHEAD},

    /* imgproc, filters */
    {"cv::blur", "src >dst", SAME_ELEMENTS},
    {"cv::boxFilter", "src >dst", SAME_ELEMENTS},
    {"cv::sqrBoxFilter", "src >dst", SAME_ELEMENTS},
    {"cv::GaussianBlur", "src >dst", SAME_ELEMENTS},
    {"cv::medianBlur", "src >dst", SAME_ELEMENTS},
    {"cv::bilateralFilter", "src >dst", ANY_OVERLAP},
    {"cv::filter2D", "src >dst - ~kernel", SAME_ELEMENTS},
    {"cv::sepFilter2D", "src >dst", SAME_ELEMENTS},
    {"cv::Sobel", "src >dst", SAME_ELEMENTS},
    {"cv::Scharr", "src >dst", SAME_ELEMENTS},
    {"cv::Laplacian", "src >dst", SAME_ELEMENTS},
    {"cv::erode", "src >dst", SAME_ELEMENTS},
    {"cv::dilate", "src >dst", SAME_ELEMENTS},
    {"cv::morphologyEx", "src >dst", SAME_ELEMENTS},
    {"cv::adaptiveThreshold", "src >dst", SAME_ELEMENTS},
    {"cv::Canny", "dx dy >edges", NOT_JUDGED, IN "S2_"},
    {"cv::Canny", "image >edges", ANY_OVERLAP},
    {"cv::cornerHarris", "src >dst", ANY_OVERLAP},
    {"cv::cornerMinEigenVal", "src >dst", ANY_OVERLAP},
    {"cv::pyrMeanShiftFiltering", "src >dst", NOT_JUDGED},
    {"cv::distanceTransform", "src >dst", NOT_JUDGED},
    {"cv::demosaicing", "src >dst", NOT_JUDGED},
    {"cv::integral", "src >sum", NOT_JUDGED},
    {"cv::matchTemplate", "image templ >result", NOT_JUDGED},
    {"cv::connectedComponents", "image >labels", NOT_JUDGED},
    {"cv::connectedComponentsWithStats", "image >labels", NOT_JUDGED},

    /* imgproc, geometry */
    {"cv::resize", "src >dst", SAME_ELEMENTS},
    {"cv::warpAffine", "src >dst ~M", SAME_ELEMENTS},
    {"cv::warpPerspective", "src >dst ~M", SAME_ELEMENTS},
    {"cv::warpPolar", "src >dst", SAME_ELEMENTS},
    {"cv::remap", "src >dst ~map1 ~map2", SAME_ELEMENTS},
    {"cv::pyrDown", "src >dst", NOT_JUDGED},
    {"cv::pyrUp", "src >dst", NOT_JUDGED},

    /* imgproc, drawing */
    {"cv::line", "%img", NOT_JUDGED},
    {"cv::arrowedLine", "%img", NOT_JUDGED},
    {"cv::rectangle", "%img", NOT_JUDGED},
    {"cv::circle", "%img", NOT_JUDGED},
    {"cv::ellipse", "%img", NOT_JUDGED},
    {"cv::polylines", "%img", NOT_JUDGED},
    {"cv::fillPoly", "%img", NOT_JUDGED},
    {"cv::fillConvexPoly", "%img", NOT_JUDGED},
    {"cv::drawContours", "%image", NOT_JUDGED},
    {"cv::drawMarker", "%img", NOT_JUDGED},
    {"cv::putText", "%img", NOT_JUDGED},
    {"cv::floodFill", "%image", NOT_JUDGED},

    /* only reading, here and in other modules */
    {"cv::findContours", "image", NOT_JUDGED},
    {"cv::moments", "- array", NOT_JUDGED},
    {"cv::goodFeaturesToTrack", "image", NOT_JUDGED},
    {"cv::HoughLines", "image", NOT_JUDGED},
    {"cv::HoughLinesP", "image", NOT_JUDGED},
    {"cv::HoughCircles", "image", NOT_JUDGED},
    {"cv::imwrite", "- img", NOT_JUDGED},
    {"cv::imencode", "- img", NOT_JUDGED},
    {"cv::imshow", "- mat", NOT_JUDGED, STRING IN},
};

_Static_assert(sizeof functions / sizeof *functions <= FUNCTION_LIMIT, "raise the limit");

size_t function_number(const struct function *function)
{
    return (size_t)(function - functions);
}

bool opencv_may_read_ahead(const char *name, int64_t bytes)
{
    /* The builds on PyPI vectorize more loops than the table allows for, and may copy from the last element down. */
    if (bytes < VECTOR_REACH_BYTES || strcmp(name, "copyTo") == 0)
        return false;
    for (const struct function *row = functions; row < functions + sizeof functions / sizeof *functions; row++)
        if (strcmp(row->name + strlen("cv::"), name) == 0)
            return row->tolerance == IN_ORDER || row->tolerance == FAR_AHEAD;
    return false;
}

/* Reads "_ZN2cv3addE" or "_ZNK2cv3Mat6copyToE", and returns what follows: the types of the parameters. */
static const char *demangle_name(const char *symbol, char *name, size_t size)
{
    const char *at = symbol + strlen("_ZN");
    at += *at == 'K';
    for (size_t used = 0; *at != 'E';) {
        char *part = "operator=";
        size_t length = strlen(part);
        if (strncmp(at, "aS", 2) == 0) {
            at += 2;
        } else {
            length = strtoul(at, &part, 10);
            if (!length || strnlen(part, length) < length)
                return NULL;
            at = part + length;
        }
        used += (size_t)snprintf(name + used, size - used, "%s%.*s", used ? "::" : "", (int)length, part);
        if (used >= size)
            return NULL;
    }
    return at + 1;
}

const struct function *find_function(const char *symbol)
{
    char name[48] = "";
    const char *types = demangle_name(symbol, name, sizeof name);
    for (const struct function *row = functions; types && row < functions + sizeof functions / sizeof *functions;
         row++) {
        /* Many have a namesake for other types, such as UMat or MatExpr. */
        if (strcmp(row->name, name) == 0 &&
            (row->overload ? strncmp(types, row->overload, strlen(row->overload)) == 0
                           : strstr(types, "putArrayE") || strchr(row->parameters, '*')))
            return row;
    }
    return NULL;
}
