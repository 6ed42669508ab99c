/* The benchmark. It needs phosphord beside it, curl and ffmpeg on PATH, and no source tree. */
#include "proto/base/words.h"
#include "tests/bench/bench.h"

#include <err.h>
#include <ftw.h>
#include <getopt.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static const struct section {
    const char *name, *about;
    void (*run)(struct bench *bench);
} SECTIONS[] = {
    {"rates", "frames a second at the client, against ffmpeg", bench_rates},
    {"engine", "the engine alone, from samples to PNGs in host memory", bench_engine},
    {"h264", "the same to H.264", bench_h264},
    {"compression", "that H.264 against x264's, at equal PSNR", bench_compression},
    {"formulas", "a formula's pixels, against ffmpeg's geq", bench_formulas},
    {"wire", "what one loopback connection can carry", bench_wire},
    {"sizes", "fast PNGs against libpng's", bench_sizes},
    {"clients", "eight clients against one", bench_clients},
    {"preview", "the wait for one frame", bench_preview},
    {"busy", "the same behind a long job and stalled clients", bench_busy},
    {"jobs", "a job against the disk and against a render", bench_jobs},
    {"seek", "the wait for the last frame of ten minutes", bench_seek},
    {"length", "time and memory for ten times the audio", bench_length},
    {"resolution", "4K against 1080p", bench_resolution},
    {"scopes", "the wait for a live frame, alone and with 32 scopes", bench_scopes},
    {"pacing", "the gaps between live frames, with a feed in bursts", bench_pacing},
    {"video", "mp4 at the client, against ffmpeg", bench_video},
    {"song", "a four-minute MP3 to a finished mp4 job", bench_song},
    {"farm", "four nodes against one daemon, and what their front spends", bench_farm},
    {"layers", "mp4 with a photo and a title, and of stems against corrscope", bench_layers},
    {"kinds", "each kind and quality of video", bench_kinds},
};

enum {
    SECTION_COUNT = sizeof SECTIONS / sizeof *SECTIONS
};

static struct bench bench = {.backend = "auto", .seconds = 60, .repeats = 3};

static _Noreturn void usage(FILE *out, int status)
{
    fputs("usage: bench [--backend auto|cuda|cpu] [--seconds 60] [--repeats 3] [--song FILE]\n"
          "             [SECTION...]\n"
          "Runs the named sections, or all. Scratch files go to TMPDIR: 1.6 GB at 60 seconds.\n"
          "--mp3 FILE gives the section song its MP3, where ffmpeg cannot encode one.\n"
          "The video, h264 and compression sections also draw the song, a WAV, FLAC or Ogg file.\n",
          out);
    for (int i = 0; i < SECTION_COUNT; i++)
        fprintf(out, "  %-11s %s\n", SECTIONS[i].name, SECTIONS[i].about);
    exit(status);
}

static int whole_option(const char *name, int most)
{
    double number;
    if (!word_whole(optarg, 1, most, &number))
        errx(2, "--%s is %s; it must be a whole number from 1 to %d", name, optarg, most);
    return (int)number;
}

static void read_options(int argc, char **argv)
{
    static const struct option options[] = {{"backend", required_argument, NULL, 'b'},
                                            {"seconds", required_argument, NULL, 's'},
                                            {"repeats", required_argument, NULL, 'r'},
                                            {"song", required_argument, NULL, 'o'},
                                            {"mp3", required_argument, NULL, 'm'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;)
        if (option == 'b')
            bench.backend = optarg;
        else if (option == 's')
            bench.seconds = whole_option("seconds", 300); /* ten times that still fits a WAV */
        else if (option == 'r')
            bench.repeats = whole_option("repeats", REPEATS_MAX);
        else if (option == 'o')
            bench.song = optarg;
        else if (option == 'm')
            bench.mp3 = optarg;
        else if (option == 'h')
            usage(stdout, EXIT_SUCCESS);
        else
            usage(stderr, 2);
}

static void choose_sections(char **names, bool chosen[SECTION_COUNT])
{
    for (int i = 0; i < SECTION_COUNT; i++)
        chosen[i] = !*names;
    for (; *names; names++) {
        int i = 0;
        while (i < SECTION_COUNT && strcmp(SECTIONS[i].name, *names) != 0)
            i++;
        if (i == SECTION_COUNT)
            errx(2, "there is no section %s; --help lists them", *names);
        chosen[i] = true;
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void clean_up(void)
{
    if (bench.daemon.pid > 0 && kill(bench.daemon.pid, SIGTERM) == 0)
        waitpid(bench.daemon.pid, NULL, 0);
    nftw(bench.folder.text, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void make_folder(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(bench.folder.text, sizeof bench.folder.text, "%s/phosphord-bench-XXXXXX",
             parent ? parent : "/tmp");
    if (!mkdtemp(bench.folder.text))
        err(EXIT_FAILURE, "cannot make %s", bench.folder.text);
    atexit(clean_up);
}

static void describe_run(void)
{
    char processor[128] = "an unnamed processor", version[128],
         peer[64] = "is MISSING, so the comparison with it is SKIPPED";
    read_labelled("/proc/cpuinfo", "model name", processor, sizeof processor);
    printf("- Host: %d cores of %s\n", omp_get_num_procs(), processor);
    daemon_describe(&bench);

    struct process ffmpeg =
        process_start((const char *[]){"ffmpeg", "-version", NULL}, "/dev/null");
    bench.has_ffmpeg = process_finish(&ffmpeg, version, sizeof version);
    if (bench.has_ffmpeg)
        sscanf(version, "ffmpeg version %63s", peer);
    printf("- Signals of %g s at default settings, %d repeats; ffmpeg %s\n", bench.seconds,
           bench.repeats, peer);
    report_head();
}

int main(int argc, char **argv)
{
    bool chosen[SECTION_COUNT], described = false;
    read_options(argc, argv);
    choose_sections(argv + optind, chosen);
    process_catch_signals();
    make_folder();

    for (int i = 0; i < SECTION_COUNT; i++) {
        if (!chosen[i])
            continue;
        daemon_start(&bench);
        if (!described)
            describe_run();
        described = true;
        SECTIONS[i].run(&bench);
        daemon_stop(&bench);
    }
    return EXIT_SUCCESS;
}
