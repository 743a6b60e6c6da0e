//! What `--gpio` says is wired to the pins, and which of them a label switches on.

use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};
use serde::Serialize;

/// Bit `i` is set if the wiring's pin `i` is on.
pub type Pattern = u32;

/// The digits' segments, `a` in the lowest bit.
const DIGITS: [Pattern; 10] = [0x3f, 0x06, 0x5b, 0x4f, 0x66, 0x6d, 0x7d, 0x07, 0x7f, 0x6f];

/// For a number that one display cannot show.
const DASH: Pattern = 0x40;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Segments,
    Binary,
    Class,
    Pulse,
    Servo,
}

/// One output. A servo has one for each of its angles, all with the same number.
#[derive(Clone, Debug, Serialize)]
pub struct Pin {
    /// A segment's letter, a bit's value, `valid`, or a class.
    pub name: String,
    /// Its BCM number.
    pub number: u8,
    /// A servo's, in degrees.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub angle: Option<u8>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Wiring {
    pub kind: Kind,
    pub pins: Vec<Pin>,
    /// A servo's angle while no class is shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rest: Option<u8>,
    /// A model's classes, unless all are numbers. Each is then shown as its index here.
    #[serde(skip)]
    indexed_classes: Vec<String>,
}

impl FromStr for Wiring {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (kind, list) = text.split_once(':').unwrap_or_default();
        let items: Vec<&str> = list.split(',').map(str::trim).collect();
        let (kind, pins): (Kind, Result<Vec<Pin>>) = match kind {
            "segments" => {
                ensure!(items.len() == 7, "expected 7 pins, for segments a to g, found {}", items.len());
                (Kind::Segments, ('a'..).zip(items).map(|(name, item)| pin(name.into(), item)).collect())
            }
            "binary" => (Kind::Binary, binary(&items)),
            "class" => (Kind::Class, items.into_iter().map(named).collect()),
            "pulse" => (Kind::Pulse, items.into_iter().map(named).collect()),
            "servo" => return servo(&items),
            _ => {
                bail!("expected segments:, binary:, class:, pulse: or servo: and then pins, as in class:7=17")
            }
        };
        let pins = pins?;
        for (index, Pin { number, .. }) in pins.iter().enumerate() {
            let is_repeated = pins[..index].iter().any(|earlier| earlier.number == *number);
            ensure!(!is_repeated, "pin {number} is named twice; give each output a pin of its own");
        }
        Ok(Self { kind, pins, rest: None, indexed_classes: vec![] })
    }
}

fn pin(name: String, text: &str) -> Result<Pin> {
    let number = text.trim().parse().ok().filter(|number| *number <= 27).with_context(|| {
        format!(
            "expected a pin from 0 to 27, found {text:?}; give its GPIO number, not its place on the header"
        )
    })?;
    Ok(Pin { name, number, angle: None })
}

fn named(item: &str) -> Result<Pin> {
    let parts = item.rsplit_once('=').filter(|(name, _)| !name.is_empty());
    let (name, number) = parts.with_context(|| format!("expected NAME=PIN, such as 7=17, found {item:?}"))?;
    pin(name.trim().into(), number)
}

fn binary(items: &[&str]) -> Result<Vec<Pin>> {
    let parts = items.split_last().filter(|(_, bits)| (1..28).contains(&bits.len()));
    let Some((valid, bits)) = parts.and_then(|(last, bits)| Some((last.strip_prefix("valid=")?, bits)))
    else {
        bail!("expected the bits' pins and then one that tells 0 from nothing: binary:5,6,13,19,valid=26");
    };
    let bits = bits.iter().enumerate().map(|(bit, item)| pin((1_u32 << bit).to_string(), item));
    bits.chain([pin("valid".into(), valid)]).collect()
}

fn servo(items: &[&str]) -> Result<Wiring> {
    const EXAMPLE: &str = "as in servo:18,nut=30,bolt=150,rest=90";
    let parts = items.split_first().filter(|(first, _)| !first.contains('='));
    let (number, angles) = parts.with_context(|| format!("expected the servo's pin first, {EXAMPLE}"))?;
    let mut pins: Vec<Pin> = vec![];
    for item in angles {
        let parts = item.rsplit_once('=').map(|(name, angle)| (name.trim(), angle.trim().parse()));
        let Some((name, Ok(angle @ 0..=180))) = parts.filter(|(name, _)| !name.is_empty()) else {
            bail!("expected NAME=ANGLE with whole degrees from 0 to 180, {EXAMPLE}; found {item:?}");
        };
        ensure!(pins.iter().all(|earlier| earlier.name != name), "{name:?} has two angles; give it one");
        pins.push(Pin { angle: Some(angle), ..pin(name.into(), number)? });
    }
    let rest = pins.extract_if(.., |pin| pin.name == "rest").last().and_then(|pin| pin.angle);
    let most = Pattern::BITS as usize;
    ensure!((1..=most).contains(&pins.len()), "expected an angle for 1 to {most} classes, {EXAMPLE}");
    Ok(Wiring { kind: Kind::Servo, pins, rest: rest.or(Some(90)), indexed_classes: vec![] })
}

fn as_number(label: &str) -> Option<u32> {
    label.parse().ok()
}

impl Wiring {
    /// Checks that it can show what will be read: a model's `classes`, or else digits.
    pub fn bind(&mut self, classes: Option<&[String]>) -> Result<()> {
        let is_by_name = matches!(self.kind, Kind::Class | Kind::Pulse | Kind::Servo);
        for Pin { name, .. } in self.pins.iter().filter(|_| is_by_name) {
            match classes {
                Some(all) => ensure!(all.contains(name), "the model has no class {name:?}, only {all:?}"),
                None => ensure!(
                    name.bytes().all(|byte| byte.is_ascii_digit()),
                    "{name:?} is not a number; without --model the names are digits, as in class:7=17"
                ),
            }
        }
        let Some(classes) = classes else { return Ok(()) };
        if !classes.iter().all(|class| as_number(class).is_some()) {
            self.indexed_classes = classes.to_vec();
        }
        let unshown = classes.iter().find(|class| self.pattern(class) == 0);
        match (self.kind, unshown) {
            (Kind::Pulse, None) => bail!(
                "every class has a pin, so nothing marks the gap between two objects. \
                 Teach the model a class for the empty scene, and give that no pin"
            ),
            (Kind::Binary, Some(class)) => bail!("the class {class:?} needs more bits; name more pins"),
            _ => Ok(()),
        }
    }

    pub fn pattern(&self, label: &str) -> Pattern {
        let index = self.indexed_classes.iter().position(|class| class == label);
        let number = index.map(|index| index as u32).or_else(|| as_number(label));
        match self.kind {
            _ if label.is_empty() => 0,
            Kind::Segments => {
                let digit = number.filter(|_| index.is_some() || label.len() == 1);
                digit.and_then(|digit| DIGITS.get(digit as usize).copied()).unwrap_or(DASH)
            }
            Kind::Binary => {
                let valid = 1 << (self.pins.len() - 1);
                number.filter(|&number| number < valid).map_or(0, |number| number | valid)
            }
            Kind::Class | Kind::Pulse | Kind::Servo => self
                .pins
                .iter()
                .enumerate()
                .map(|(index, pin)| Pattern::from(pin.name == label) << index)
                .sum(),
        }
    }

    /// The BCM numbers of the pins that are on.
    pub fn numbers(&self, pattern: Pattern) -> Vec<u8> {
        self.states(pattern).filter_map(|(pin, on)| on.then_some(pin.number)).collect()
    }

    /// A servo's angle.
    pub fn angle(&self, pattern: Pattern) -> Option<u8> {
        self.states(pattern).find(|(_, on)| *on).map_or(self.rest, |(pin, _)| pin.angle)
    }

    /// Each pin, and whether it is on.
    pub fn states(&self, pattern: Pattern) -> impl Iterator<Item = (&Pin, bool)> {
        self.pins.iter().enumerate().map(move |(index, pin)| (pin, pattern >> index & 1 == 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bound(spec: &str, classes: &[&str]) -> Result<Wiring> {
        let mut wiring: Wiring = spec.parse()?;
        let classes = classes.iter().map(|&class| class.into());
        wiring.bind(Some(&classes.collect::<Vec<String>>()[..]).filter(|classes| !classes.is_empty()))?;
        Ok(wiring)
    }

    fn lit(wiring: &Wiring, label: &str) -> String {
        wiring.states(wiring.pattern(label)).filter(|(_, on)| *on).map(|(pin, _)| &*pin.name).collect()
    }

    #[test]
    fn segments_draw_one_digit_or_a_dash() {
        let wiring = bound("segments:2,3,4,5,6,7,8", &[]).unwrap();
        let shapes = "abcdef bc abdeg abcdg bcfg acdfg acdefg abc abcdefg abcdfg";
        for (digit, shape) in shapes.split(' ').enumerate() {
            assert_eq!(lit(&wiring, &digit.to_string()), shape);
        }
        assert_eq!(["", "42", "07", "1 2"].map(|label| lit(&wiring, label)), ["", "g", "g", "g"]);
    }

    #[test]
    fn binary_tells_zero_from_nothing_and_never_wraps() {
        let wiring = bound("binary:2,3,4,5,valid=6", &[]).unwrap();
        let found = ["", "0", "13", "16", "1 2", "99999999999"].map(|label| lit(&wiring, label));
        assert_eq!(found, ["", "valid", "148valid", "", "", ""]);
    }

    #[test]
    fn a_class_is_its_own_number_or_else_its_index() {
        assert_eq!(lit(&bound("binary:2,3,valid=6", &["2", "3"]).unwrap(), "2"), "2valid");
        assert_eq!(lit(&bound("binary:2,3,valid=6", &["2", "nut"]).unwrap(), "2"), "valid");
    }

    #[test]
    fn mistakes_are_explained() {
        for (spec, classes, expected) in [
            ("17", &[][..], "expected segments:"),
            ("segments:1,2,3", &[], "expected 7 pins"),
            ("class:1=40", &[], "not its place on the header"),
            ("class:1=17,2=17", &[], "pin 17 is named twice"),
            ("class:", &[], "expected NAME=PIN"),
            ("class:nut=17", &[], "without --model"),
            ("binary:2,3,4,5", &[], "tells 0 from nothing"),
            ("binary:2,valid=3", &["a", "b", "c"], "\"c\" needs more bits"),
            ("class:nut=17", &["bolt", "none"], "no class \"nut\""),
            ("servo:7=30", &[], "the servo's pin first"),
            ("servo:18,7=181", &[], "from 0 to 180"),
            ("servo:18,7=30,7=40", &[], "two angles"),
            ("servo:18,rest=30", &[], "1 to 32 classes"),
            ("servo:18,nut=30", &["bolt", "none"], "no class \"nut\""),
            ("pulse:nut=17,bolt=18", &["bolt", "nut"], "empty scene"),
        ] {
            let error = bound(spec, classes).unwrap_err().to_string();
            assert!(error.contains(expected), "{spec}: {error}");
        }
    }
}
