/* The numbers behind the encoder's choices. They were fitted to
 * the pictures of `make bench BENCH=compression`, which also shows what a change does. */
#ifndef GPU_CODEC_H264_MODEL_TUNING_H
#define GPU_CODEC_H264_MODEL_TUNING_H

enum {
    /* The QP. An error shows far more in the smooth glow than beside the trace, so the QP rises by
     * 1.5 with each doubling of a macroblock's variance. A crf then looks much like x264's. */
    QP_UNDER_CRF = 2,
    QP_RISE_MAX = 9,
    QP_RISE_UNPREDICTED = 3, /* more, where the last frame was no help, as this one will not be */
    QP_TOLERANCE = 1,        /* a change as small as this is not worth its bits */
    QP_WITHOUT_ROOM = 36,    /* toward which the QP rises as a row uses up its bins */
    ACTIVITY_FLAT = 16,      /* as glance.activity; up to here the QP does not rise */
    ACTIVITY_DETAIL = 18,    /* from here on, motion and the modes of quadrants are searched */

    /* Added to the QP for the deblocking filter's thresholds; even, and 12 at most. These pictures
     * are smoother than the standard expects. */
    DEBLOCK_ALPHA_OFFSET = 4,
    DEBLOCK_BETA_OFFSET = 6,

    /* The price of a bit, in 256ths: of SATD for each sixteenth of the quantiser's step, and of the
     * step's square. */
    SATD_PRICE = 9,
    ERROR_PRICE = 26,

    /* What a choice is taken to cost, in bits. */
    CODED_BITS = 6, /* of anything but a skip */
    INTER_BITS = 6,
    SPLIT_BITS = 4,
    INTRA_BITS = 16, /* before the modes are known */
    INTRA_16_BITS = 6,
    WHOLE_MODE_BITS = 2, /* other than DC */
    INTRA_8_BITS = 12,
    OTHER_MODE_BITS = 5,    /* than the predicted one */
    BIN_SIXTEENTHS = 14,    /* of a bit, for each bin of the levels */
    MOTION_BITS_WEIGHT = 2, /* the levels mend part of a vector's error, so its bits count more */

    /* In sixteenths. Intra modes are costed on the source, which is cleaner than the picture. */
    SOURCE_EDGE_BIAS = 21,

    /* 64 in theory, but a difference of neighbours underrates the slope of a thin line. */
    CURVATURE_DIVISOR = 56,

    /* Shortcuts. These are costs in bits, */
    SKIP_AT_ONCE_BITS = 10, /* up to which nothing but a skip is tried, */
    SETTLED_BITS = 40,      /* under which motion is not split, */
    WHOLE_GIVES_UP = 120,   /* and over which Intra_16x16 is not tried. */
    /* These are sixteenths of the intra cost, over which motion is */
    SEARCH_GIVES_UP = 22, /* not refined, */
    SPLIT_GIVES_UP = 24,  /* and not split. */

    /* Rounding, in 256ths of a step. A level is 1 from ONE_FROM on, plus up to ONE_ALONE where few
     * candidates lie within the crowd's reach of it in the scan. */
    ONE_FROM_INTRA = 150,
    ONE_FROM_INTER = 160,
    ONE_ALONE = 100,
    CANDIDATE_FROM = 175,
    CROWD_REACH_4 = 3,
    CROWD_REACH_8 = 10,
    CROWD_OF_DC = 3,
    ROUNDING_INTRA = 105, /* of larger levels */
    ROUNDING_INTER = 95,
};

#endif
