//! YUV4MPEG2 video: a line of parameters, then for each frame a line and its planes.

use std::io::{self, BufRead, Read};

use anyhow::{Context, Result, bail, ensure};
use picnn_std::video::{Chroma, YuvFormat};

use super::channel::{Channel, Event};
use super::frame::Frame;

pub const FFMPEG_HINT: &str =
    "To get Y4M video: ffmpeg -i INPUT -pix_fmt yuv420p -f yuv4mpegpipe - | picnn-camera --source -";

const MAX_LINE_BYTES: u64 = 1024;
const MAX_SIDE: u16 = 8192;

pub fn read(mut input: impl BufRead, source: &str, channel: &Channel) -> Result<()> {
    let format = parse_header(&line(&mut input)?)?;
    for number in 1_u64.. {
        match line(&mut input)?.split([' ', '\n']).next() {
            Some("FRAME") => {}
            Some("") if input.fill_buf()?.is_empty() => break,
            _ => bail!("frame {number} does not start with FRAME: the video is damaged, or changed its size"),
        }
        let frame = Frame::read(&mut input, format, source)?;
        let frame = frame.with_context(|| format!("the video ends in the middle of frame {number}"))?;
        channel.send(Event::Frame(frame));
    }
    Ok(())
}

fn line(input: &mut impl BufRead) -> io::Result<String> {
    let mut line = vec![];
    input.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
    Ok(String::from_utf8_lossy(&line).into_owned())
}

fn parse_header(line: &str) -> Result<YuvFormat> {
    ensure!(!line.is_empty(), "it is empty; did the program that writes it fail? {FFMPEG_HINT}");
    let Some(parameters) = line.strip_prefix("YUV4MPEG2 ") else {
        bail!("expected YUV4MPEG2, found {:?}. {FFMPEG_HINT}", line.chars().take(9).collect::<String>());
    };
    let find = |name: &str| parameters.split_ascii_whitespace().find_map(|one| one.strip_prefix(name));
    let side = |name| {
        let found = find(name).unwrap_or("none");
        found.parse().ok().filter(|side| (1..=MAX_SIDE).contains(side)).with_context(|| {
            format!("expected {name} from 1 to {MAX_SIDE}, found {found}; give ffmpeg -vf scale=640:-2")
        })
    };
    let chroma = match find("C").unwrap_or("420") {
        "420" | "420jpeg" | "420mpeg2" | "420paldv" => Chroma::C420,
        "411" => Chroma::C411,
        "422" => Chroma::C422,
        "444" => Chroma::C444,
        "mono" => Chroma::None,
        other => bail!("expected 8-bit YUV or grey, found {other}; give ffmpeg -pix_fmt yuv420p"),
    };
    // Where it is not stated, ffmpeg means limited range for colour and full range for grey.
    let limited = find("XCOLORRANGE=").map_or(chroma != Chroma::None, |range| range != "FULL");
    Ok(YuvFormat { width: side("W")?, height: side("H")?, chroma, limited })
}
