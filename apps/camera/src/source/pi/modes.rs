//! A sensor's modes, from `rpicam-vid --list-cameras`:
//!
//! ```text
//! 0 : imx219 [3280x2464 10-bit RGGB] (/base/soc/i2c0mux/i2c@1/imx219@10)
//!     Modes: 'SRGGB10_CSI2P' : 640x480 [206.65 fps - (1000, 752)/1280x960 crop]
//!                              1640x1232 [41.85 fps - (0, 0)/3280x2464 crop]
//! ```

/// One way to read the sensor out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mode {
    pub size: [u32; 2],
    pub bit_depth: u32,
    pub max_fps: f32,
    /// The width and height of the part of the sensor that it sees.
    pub crop: [u32; 2],
}

/// The modes of the camera with that number.
pub fn parse(listing: &str, camera: u8) -> Vec<Mode> {
    let number = |line: &str| line.split_once(" : ")?.0.parse::<u8>().ok();
    let from_heading = listing.lines().skip_while(|line| number(line) != Some(camera));
    let mut modes = vec![];
    let mut bit_depth = 12;
    for line in from_heading.skip(1).take_while(|line| number(line).is_none()) {
        if let Some(format) = line.split('\'').nth(1) {
            let is_named = |bits: &u32| format.contains(&bits.to_string());
            bit_depth = [8, 10, 12, 14].into_iter().find(is_named).unwrap_or(16);
        }
        modes.extend(parse_mode(line, bit_depth));
    }
    modes
}

fn parse_mode(line: &str, bit_depth: u32) -> Option<Mode> {
    let (before, details) = line.split_once(" [")?;
    let (fps, rectangle) = details.split_once(" fps - ")?;
    let crop = rectangle.split_once('/')?.1.split_once(" crop")?.0;
    Some(Mode {
        size: parse_size(before.rsplit(' ').next()?)?,
        bit_depth,
        max_fps: fps.parse().ok().filter(|fps| (0.1..1e6).contains(fps))?,
        crop: parse_size(crop)?,
    })
}

/// A busy camera cannot be asked, and its crops are listed as 0x0 or 65535x65535.
fn parse_size(text: &str) -> Option<[u32; 2]> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..65535).contains(side));
    let (width, height) = text.split_once('x')?;
    Some([side(width)?, side(height)?])
}

#[cfg(test)]
mod tests {
    use super::*;

    const LISTING: &str = "Available cameras
-----------------
0 : imx477 [4056x3040 12-bit RGGB] (/base/soc/i2c0mux/i2c@1/imx477@1a)
    Modes: 'SRGGB10_CSI2P' : 1332x990 [120.05 fps - (696, 528)/2664x1980 crop]
           'SRGGB12_CSI2P' : 2028x1080 [50.03 fps - (0, 440)/4056x2160 crop]
                             2028x1520 [40.01 fps - (0, 0)/4056x3040 crop]

1 : imx296 [1456x1088 10-bit MONO] (/base/soc/i2c0mux/i2c@0/imx296@1a)
    Modes: 'R8' : 1456x1088 [60.38 fps - (0, 0)/1456x1088 crop]

2 : ov5647 [2592x1944 10-bit GBRG] (/base/soc/i2c0mux/i2c@2/ov5647@36)
    Modes: 'SGBRG10_CSI2P' : 640x480 [30.00 fps - (65535, 65535)/65535x65535 crop]
                             1296x972 [nan fps - (0, 0)/2592x1944 crop]
";

    #[test]
    fn each_camera_has_its_own_modes() {
        let expected = [
            Mode { size: [1332, 990], bit_depth: 10, max_fps: 120.05, crop: [2664, 1980] },
            Mode { size: [2028, 1080], bit_depth: 12, max_fps: 50.03, crop: [4056, 2160] },
            Mode { size: [2028, 1520], bit_depth: 12, max_fps: 40.01, crop: [4056, 3040] },
        ];
        assert_eq!(parse(LISTING, 0), expected);
        let mono = Mode { size: [1456, 1088], bit_depth: 8, max_fps: 60.38, crop: [1456, 1088] };
        assert_eq!(parse(LISTING, 1), [mono]);
    }

    #[test]
    fn a_busy_or_missing_camera_has_none() {
        assert_eq!(parse(LISTING, 2), []);
        assert_eq!(parse(LISTING, 3), []);
        assert_eq!(parse("No cameras available!", 0), []);
    }
}
