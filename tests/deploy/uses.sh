#!/bin/bash
# What every deployment must be able to do, asked as a client would. These need common.sh, the daemon's
# address in $url, and a folder $material that make_material has filled.
# shellcheck disable=SC2154 # the caller sets those

# Each part of the picture has a colour of its own: a blue cover, red traces and white text.
make_material() {
    mkdir -p "$material"
    make_clip "$material/clip.wav"
    ffmpeg -v error -i "$material/clip.wav" -af volume=0.4 "$material/stem.wav" # two must not clip
    ffmpeg -v error -f lavfi -i color=blue:s=64x64 -frames 1 "$material/cover.jpg"
    printf '1\n00:00:00,000 --> 00:00:01,000\nHello there, all of you\n' >"$material/captions.srt"
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
        -out "$material/server.crt" -keyout "$material/server.key" 2>/dev/null
}

# Serves $material at $storage, with a certificate that a system trusts once it has been given it.
serve_material() {
    local port
    port=$(free_port)
    storage=https://localhost:$port/
    env -C "$material" openssl s_server -quiet -WWW -accept "127.0.0.1:$port" \
        -cert server.crt -key server.key >/dev/null 2>&1 &
    eventually curl -fs -o /dev/null --cacert "$material/server.crt" "$storage/captions.srt"
}

credentials=()

# compose FORMAT CURL_ARGUMENT...: leaves $scratch/result, and the answer's warnings in $warnings.
compose() {
    curl -sS --fail-with-body -m 300 "${credentials[@]}" -o "$scratch/result" -D "$scratch/headers" "${@:2}" \
        "$url/v1/render?format=$1&size=320x180&fps=10&duration=0.3&color=red&sigma=6&intensity=20" ||
        { cat "$scratch/result" >&2 && return 1; }
    warnings=$(sed -n 's/^Phosphor-Warning: //ip' "$scratch/headers")
}

# compose_all FORMAT: with a cover, a title, captions and two stems.
compose_all() {
    compose "$1" -F "image=@$material/cover.jpg" -F image_dim=0 -F 'title=Night Drive' -F labels=false \
        -F "captions=@$material/captions.srt" -F "stem=@$material/stem.wav" -F "stem=@$material/stem.wav" &&
        equal "$warnings" ""
}

# Names what the first frame of a file shows.
parts_of() {
    ffmpeg -v error -i "$1" -frames 1 -pix_fmt rgb24 -f rawvideo - | od -An -v -tu1 -w3 | awk '
        $1 < 60 && $2 < 60 && $3 > 200 { count["cover"]++ }
        $1 > 150 && $2 < 100 { count["traces"]++ }
        $1 > 150 && $2 > 150 && $3 > 150 { count[NR < 320 * 22 ? "title" : NR > 320 * 156 ? "captions" : "traces"]++ }
        END { for (part in count) if (count[part] > 20) print part }' | sort | xargs
}

shows_all() {
    equal "$(parts_of "$1")" "captions cover title traces"
}

makes() {
    compose_all "$1" && shows_all "$scratch/result"
}

# ffmpeg cannot read a WebP that moves.
makes_webp() {
    compose_all webp && equal "$(grep -ao ANMF "$scratch/result" | wc -l)" 3
}

writes_other_scripts() {
    compose png -F "audio=@$material/clip.wav" -F 'title=ليل रात 🌙' && equal "$warnings" ""
}

fetches() {
    compose gif -F "image_url=${storage}cover.jpg" -F image_dim=0 -F 'title=Night Drive' -F labels=false \
        -F "captions_url=${storage}captions.srt" -F "stem_url=${storage}clip.wav" &&
        shows_all "$scratch/result"
}

# A line of the tenants file.
tenant() {
    echo "$1 the-token-of-tenant-$1"
}

# answers TENANT STATUS
answers() {
    equal "$(curl -s -o /dev/null -w '%{http_code}' -H "Authorization: Bearer the-token-of-tenant-$1" \
        "$url/v1/jobs")" "$2"
}

# swaps_tenants COMMAND...: the daemon knows ann. COMMAND gives it the tenants on standard input.
swaps_tenants() {
    answers ann 200 && answers bob 401 && tenant bob | "$@" && eventually answers bob 200 && answers ann 401
}
