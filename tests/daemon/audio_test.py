"""The audio of every kind of live input reaches every kind of output."""

import array
import concurrent.futures
import io
import json
import os
import re
import socket
import subprocess
import wave
from pathlib import Path

from cameras import FFMPEG, H264, MediaServer, supported, udp_port_pair
from case import Case, probe, stream
from job_case import folder_table
from serving import PATIENCE, free_port, running, wait_for

TONE = 440
RECORDINGS = ("mp4", "mov", "mkv", "webm", "ts", "flv", "nut")
QUICK_START = ["-analyzeduration", "1000000", "-fpsprobesize", "0"]


def listen_to(source: str | Path) -> str:
    """Says what is wrong with the audio, unless it is the tone, with the channels that were sent."""
    transport = ["-rtsp_transport", "tcp"] if str(source).startswith("rtsp:") else []
    command = [*FFMPEG, *transport, *QUICK_START, "-i", source, "-map", "0:a", "-t", "1.5", "-ar", "8000",
               "-f", "wav", "-"]
    try:
        result = subprocess.run(command, capture_output=True, timeout=PATIENCE, check=False)
    except subprocess.TimeoutExpired as late:
        return f"only {len(late.stdout or b'')} bytes came: {late.stderr!r}"
    if result.returncode != 0:
        return result.stderr.decode()
    with wave.open(io.BytesIO(result.stdout)) as audio:
        channels, samples = audio.getnchannels(), array.array("h", audio.readframes(16000))
    samples = samples[::channels]
    # The commonest period, since a busy machine may leave gaps.
    rises = [i for i in range(1, len(samples)) if samples[i - 1] < 1000 <= samples[i]]
    periods = sorted(later - earlier for earlier, later in zip(rises, rises[1:]))
    pitch = 8000 / periods[len(periods) // 2] if len(periods) > 50 else 0
    sent_channels = 2 if "libopus" in str(source) else 1  # RTP's Opus is always stereo.
    return "" if channels == sent_channels and abs(pitch - TONE) < 25 else f"{channels} channels at {pitch} Hz"


class Audio(Case):
    def setUp(self) -> None:
        super().setUp()
        self.server = self.enterContext(MediaServer(self.folder)).start()
        self.clip("picture.mp4", 20, *H264)

    def camera(self, codec: str, *output: str) -> None:
        """Sends a picture, and the tone in `codec`."""
        rate = 8000 if codec == "pcm_mulaw" else 48000 if codec in ("libopus", "ac3") else 32000
        self.enterContext(running([*FFMPEG, "-re", "-stream_loop", "-1", "-i", "picture.mp4", "-re", "-f", "lavfi",
                                   "-i", f"sine={TONE}:r={rate}", "-c:v", "copy", "-c:a", codec, *output],
                                  cwd=self.folder, stderr=subprocess.DEVNULL))

    def publish(self, codec: str) -> str:
        self.camera(codec, "-f", "rtsp", "-rtsp_transport", "tcp", self.server.url(codec))
        wait_for(lambda: self.published(codec))
        return self.server.url(codec)

    def published(self, path: str) -> bool:
        return f"is publishing to path '{path}'" in self.server.log.read_text()

    def transport_stream(self, codec: str, *options: str) -> str:
        url = f"udp://127.0.0.1:{free_port(socket.SOCK_DGRAM)}"
        self.camera(codec, *options, "-f", "mpegts", url + "?pkt_size=1316")
        # libav ends its thread that receives UDP with pthread_cancel, at which ThreadSanitizer stops the program.
        return url + ("?fifo_size=0" if "TSAN_OPTIONS" in os.environ else "")

    def camera_without_aac_config(self) -> str:
        video, audio = (f"rtp://127.0.0.1:{udp_port_pair()}" for _ in range(2))
        self.camera("aac", "-an", "-f", "rtp", video, "-vn", "-c:a", "aac", "-f", "rtp", audio, "-sdp_file", "true.sdp")
        description = wait_for(lambda: (path := self.folder / "true.sdp").exists() and path.read_text() or None)
        self.assertIn("config=", description)
        return str(self.write("camera.sdp", re.sub(r"; *config=\w+", "", description)))

    def outputs_of(self, name: str) -> dict[str, str | Path]:
        """Each output's entry in the config, and where it can be read."""
        pushes = supported({"rtsp": self.server.url(f"{name}-rtsp"),
                            "rtmp": f"rtmp://127.0.0.1:{self.server.rtmp}/{name}-rtmp",
                            "srt": f"srt://127.0.0.1:{self.server.srt}?streamid=publish:{name}-srt"})
        return {**{f'push = "{url}"': self.server.url(f"{name}-{kind}") for kind, url in pushes.items()},
                **{f'listen = "{name}.{kind}", format = "{kind}"': f"unix:{self.folder}/{name}.{kind}"
                   for kind in ("mpegts", "nut")},
                **{f'record = "{name}/{kind}/%H%M%S.{kind}"': self.folder / name / kind for kind in RECORDINGS}}

    def check_all_outputs(self, inputs: dict[str, str], more: str = "") -> None:
        outputs = {name: self.outputs_of(name) for name in inputs}
        daemon = self.serve("".join(
            stream(name, url, outputs=",".join(f"{{ {entry} }}" for entry in outputs[name]), more="fps = 5\n" + more)
            for name, url in inputs.items()))
        places = [place for name in inputs for place in outputs[name].values()]
        for name in inputs:
            daemon.wait_state(name, "live")
        for place in places:
            if str(place).startswith("rtsp:"):
                wait_for(lambda: self.published(str(place).rpartition("/")[2]), f"{place}\n{daemon.log()}")

        with concurrent.futures.ThreadPoolExecutor(len(places)) as pool:
            sent = [place for place in places if isinstance(place, str)]
            faults = dict(zip(sent, pool.map(listen_to, sent)))
            self.assertEqual(daemon.stop(), 0)
            # One file may hold the "no signal" picture from before the camera answered.
            recorded = {str(place): sorted(place.iterdir(), key=lambda file: file.stat().st_mtime_ns)
                        for place in places if isinstance(place, Path)}
            faults.update(zip(recorded, pool.map(listen_to, (files[-1] for files in recorded.values()))))
        faults.update({place: f"{len(files)} files" for place, files in recorded.items() if len(files) > 2})
        self.assertFalse(wrong := {place: fault for place, fault in faults.items() if fault},
                         json.dumps(wrong, indent=1) + daemon.log())

    def test_aac_of_every_protocol_reaches_every_output(self) -> None:
        self.camera("aac", "-hls_time", "0.5", "-hls_list_size", "0", "live.m3u8")
        rtsp = self.publish("aac")
        wait_for((self.folder / "live.m3u8").exists)
        self.check_all_outputs(supported({
            "rtsp": rtsp, "rtmp": f"rtmp://127.0.0.1:{self.server.rtmp}/aac", "view": "stream:hls",
            "srt": f"srt://127.0.0.1:{self.server.srt}?streamid=read:aac",
            "hls": f"http://127.0.0.1:{self.serve_folder()}/live.m3u8",
            # It gathers a second of audio before it sends any.
            "udp": self.transport_stream("aac", "-muxdelay", "2", "-pes_payload_size", "30000")}))

    def test_other_codecs_reach_every_output(self) -> None:
        self.check_all_outputs({**{codec: self.publish(codec) for codec in ("pcm_mulaw", "pcm_s16be", "libopus")},
                                **{codec: self.transport_stream(codec) for codec in ("mp2", "ac3")}})

    def test_aac_without_a_config_reaches_every_output(self) -> None:
        self.check_all_outputs({"camera": self.camera_without_aac_config()},
                               'input_options = { protocol_whitelist = "file,udp,rtp" }')

    def test_an_output_without_audio_shares_its_encoder_with_one_that_has_it(self) -> None:
        outputs = [f'listen = "{name}.sock", format = "mpegts", audio = {audio}'
                   for name, audio in (("loud", "true"), ("quiet", "false"))]
        outputs += [f'push = "{self.server.url("quiet")}", audio = false', 'record = "rec/%H%M%S.mkv", audio = false']
        daemon = self.serve(stream("door", self.publish("aac"), outputs=",".join(f"{{ {one} }}" for one in outputs)))
        daemon.wait_state("door", "live")
        self.assertEqual(listen_to(f"unix:{self.folder}/loud.sock"), "")
        wait_for(lambda: self.published("quiet"))
        sources: list[str | Path] = [f"unix:{self.folder}/quiet.sock", self.server.url("quiet")]
        for source in [*sources, max((self.folder / "rec").iterdir(), key=lambda file: file.stat().st_mtime_ns)]:
            self.assertEqual([track["codec_type"] for track in probe(source, *QUICK_START)["streams"]], ["video"])
        self.assertIn(b"audio = false", daemon.must("GET", "/api/streams/door/config.toml").body)

    def test_a_watched_folder_leaves_out_the_audio(self) -> None:
        (self.folder / "in").mkdir()
        subprocess.run([*FFMPEG, "-i", "picture.mp4", "-f", "lavfi", "-i", "sine=d=1", "-c:v", "copy", "in/clip.mp4"],
                       cwd=self.folder, check=True)
        self.serve(folder_table(more="audio = false"))
        wait_for((self.folder / "out/clip.mp4").exists)
        self.assertEqual([track["codec_type"] for track in probe(self.folder / "out/clip.mp4")["streams"]], ["video"])
