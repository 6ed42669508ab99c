#include "gpu/codec/h264/stream.h"

#include "gpu/codec/h264/nal.h"

enum {
    PROFILE_HIGH = 100,
    KEY_INTERVAL = 30,
    BT_709 = 1,
    CHROMA_CENTRED = 1,
};

/* Table A-1, less the levels that only raise the bit rate, and the frame rates of A.3.1. */
static const struct level {
    int number, macroblocks_a_second, macroblocks, fps;
} LEVELS[] = {
    {10, 1485, 99, 172},        {11, 3000, 396, 172},        {12, 6000, 396, 172},
    {13, 11880, 396, 172},      {21, 19800, 792, 172},       {22, 20250, 1620, 172},
    {30, 40500, 1620, 172},     {31, 108000, 3600, 172},     {32, 216000, 5120, 172},
    {40, 245760, 8192, 172},    {42, 522240, 8704, 172},     {50, 589824, 22080, 172},
    {51, 983040, 36864, 172},   {52, 2073600, 36864, 172},   {60, 4177920, 139264, 300},
    {61, 8355840, 139264, 300}, {62, 16711680, 139264, 300},
};

static int macroblocks_in(int pixels)
{
    return (pixels + 15) / 16;
}

int h264_level(const struct drawing *drawing)
{
    const struct settings *settings = &drawing->settings;
    if (settings->width % 2 || settings->height % 2)
        return 0;
    int columns = macroblocks_in(settings->width), rows = macroblocks_in(settings->height);
    int longer = columns > rows ? columns : rows;
    double fps = (double)settings->fps.numerator / (double)settings->fps.denominator;
    for (const struct level *level = LEVELS; level < LEVELS + sizeof LEVELS / sizeof *LEVELS;
         level++)
        if (columns * rows <= level->macroblocks && longer * longer <= 8 * level->macroblocks &&
            columns * rows * fps <= level->macroblocks_a_second && fps <= level->fps)
            return level->number;
    return 0;
}

int h264_key_interval(const struct drawing *drawing)
{
    /* A player that seeks should not have to decode more than two seconds. */
    int64_t two_seconds = 2 * drawing->settings.fps.numerator / drawing->settings.fps.denominator;
    return two_seconds < KEY_INTERVAL ? (int)two_seconds : KEY_INTERVAL;
}

static struct h264_parameter_set finish(struct nal_header *header)
{
    struct h264_parameter_set set = {0};
    nal_put_bits(header, 1, 1);
    set.size = nal_escape(set.bytes, header->bytes, (header->bits + 7) / 8);
    return set;
}

/* E.1.1. */
static void put_usability(struct nal_header *sps, struct fraction fps)
{
    nal_put_bits(sps, 1, 1); /* aspect_ratio_info_present_flag */
    nal_put_bits(sps, 8, 1); /* square pixels */
    nal_put_bits(sps, 1, 0); /* overscan_info_present_flag */

    nal_put_bits(sps, 1, 1); /* video_signal_type_present_flag */
    nal_put_bits(sps, 3, 5); /* video_format: unspecified */
    nal_put_bits(sps, 1, 0); /* video_full_range_flag */
    nal_put_bits(sps, 1, 1); /* colour_description_present_flag */
    for (int i = 0; i < 3; i++)
        nal_put_bits(sps, 8, BT_709); /* primaries, transfer and matrix */
    nal_put_bits(sps, 1, 1);          /* chroma_loc_info_present_flag */
    nal_put_unsigned(sps, CHROMA_CENTRED);
    nal_put_unsigned(sps, CHROMA_CENTRED);

    /* A frame is two ticks. A rate that does not fit is left to the container. */
    bool has_timing = 2 * fps.numerator <= UINT32_MAX;
    nal_put_bits(sps, 1, has_timing);
    if (has_timing) {
        nal_put_bits(sps, 32, fps.denominator);
        nal_put_bits(sps, 32, 2 * fps.numerator);
        nal_put_bits(sps, 1, 1); /* fixed_frame_rate_flag */
    }
    nal_put_bits(sps, 3, 0); /* no HRD parameters of either kind, and no pic_struct */

    nal_put_bits(sps, 1, 1);  /* bitstream_restriction_flag */
    nal_put_bits(sps, 1, 1);  /* motion_vectors_over_pic_boundaries_flag */
    nal_put_unsigned(sps, 0); /* max_bytes_per_pic_denom */
    nal_put_unsigned(sps, 0); /* max_bits_per_mb_denom */
    nal_put_unsigned(sps, 8); /* log2_max_mv_length_horizontal */
    nal_put_unsigned(sps, 8); /* log2_max_mv_length_vertical */
    nal_put_unsigned(sps, 0); /* max_num_reorder_frames, so that a decoder holds no frame back */
    nal_put_unsigned(sps, 1); /* max_dec_frame_buffering */
}

/* 7.3.2.1.1. */
struct h264_parameter_set h264_sps(const struct drawing *drawing)
{
    const struct settings *settings = &drawing->settings;
    struct nal_header sps = {0};
    nal_put_bits(&sps, 8, NAL_SPS);
    nal_put_bits(&sps, 8, PROFILE_HIGH);
    nal_put_bits(&sps, 8, 0); /* constraint flags */
    nal_put_bits(&sps, 8, h264_level(drawing));
    nal_put_unsigned(&sps, 0); /* seq_parameter_set_id */
    nal_put_unsigned(&sps, 1); /* chroma_format_idc: 4:2:0 */
    nal_put_unsigned(&sps, 0); /* bit_depth_luma_minus8 */
    nal_put_unsigned(&sps, 0); /* bit_depth_chroma_minus8 */
    nal_put_bits(&sps, 2, 0);  /* no transform bypass, and flat scaling matrices */
    nal_put_unsigned(&sps, H264_FRAME_NUMBER_BITS - 4);
    nal_put_unsigned(&sps, 2); /* pic_order_cnt_type: frames are shown as they come */
    nal_put_unsigned(&sps, 1); /* max_num_ref_frames */
    nal_put_bits(&sps, 1, 0);  /* gaps_in_frame_num_value_allowed_flag */
    nal_put_unsigned(&sps, macroblocks_in(settings->width) - 1);
    nal_put_unsigned(&sps, macroblocks_in(settings->height) - 1);
    nal_put_bits(&sps, 1, 1); /* frame_mbs_only_flag */
    nal_put_bits(&sps, 1, 1); /* direct_8x8_inference_flag */

    int crop[4] = {0, -settings->width & 15, 0, -settings->height & 15};
    bool is_cropped = crop[1] || crop[3];
    nal_put_bits(&sps, 1, is_cropped);
    for (int i = 0; i < 4 && is_cropped; i++)
        nal_put_unsigned(&sps, crop[i] / 2);

    nal_put_bits(&sps, 1, 1); /* vui_parameters_present_flag */
    put_usability(&sps, settings->fps);
    return finish(&sps);
}

/* 7.3.2.2. */
struct h264_parameter_set h264_pps(const struct drawing *drawing)
{
    (void)drawing;
    struct nal_header pps = {0};
    nal_put_bits(&pps, 8, NAL_PPS);
    nal_put_unsigned(&pps, 0); /* pic_parameter_set_id */
    nal_put_unsigned(&pps, 0); /* seq_parameter_set_id */
    nal_put_bits(&pps, 1, 1);  /* entropy_coding_mode_flag: CABAC */
    nal_put_bits(&pps, 1, 0);  /* bottom_field_pic_order_in_frame_present_flag */
    nal_put_unsigned(&pps, 0); /* num_slice_groups_minus1 */
    nal_put_unsigned(&pps, 0); /* num_ref_idx_l0_default_active_minus1 */
    nal_put_unsigned(&pps, 0); /* num_ref_idx_l1_default_active_minus1 */
    nal_put_bits(&pps, 3, 0);  /* no weighted prediction */
    nal_put_signed(&pps, H264_PICTURE_QP - 26);
    nal_put_signed(&pps, 0);  /* pic_init_qs_minus26 */
    nal_put_signed(&pps, 0);  /* chroma_qp_index_offset */
    nal_put_bits(&pps, 1, 1); /* deblocking_filter_control_present_flag */
    nal_put_bits(&pps, 1, 0); /* constrained_intra_pred_flag */
    nal_put_bits(&pps, 1, 0); /* redundant_pic_cnt_present_flag */
    nal_put_bits(&pps, 1, 1); /* transform_8x8_mode_flag */
    nal_put_bits(&pps, 1, 0); /* pic_scaling_matrix_present_flag */
    nal_put_signed(&pps, 0);  /* second_chroma_qp_index_offset */
    return finish(&pps);
}
