//! The path of a pen: a digit, or something else.

use std::f32::consts::{PI, TAU};

use super::dice::Dice;

/// Points close together along the strokes, about 1 high and centred on the origin.
#[derive(Clone, Default)]
pub struct Figure(pub Vec<[f32; 2]>);

/// The forms in `forms.txt`, each with its digit if it is one.
pub fn forms() -> impl Iterator<Item = (Option<u8>, &'static str)> {
    let lines = include_str!("forms.txt").lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(' ')).map(|(digit, strokes)| (digit.parse().ok(), strokes))
}

impl Figure {
    /// Writes a form with a hand that misses each point a little.
    pub fn written(form: &str, dice: &mut Dice) -> Self {
        let (mut figure, shake) = (Self::default(), dice.between(0.0, 0.04));
        for stroke in form.split('/') {
            let offset = [dice.around(0.03), dice.around(0.03)];
            let mut corner = None;
            for curve in stroke.split('|') {
                let points = curve.split_whitespace().map(|point| {
                    let point: u16 = point.parse().expect("a point is four figures");
                    let mut place =
                        |value: u16, offset| f32::from(value) / 99.0 - 0.5 + offset + dice.around(shake);
                    [place(point / 100, offset[0]), place(point % 100, offset[1])]
                });
                let points: Vec<_> = corner.into_iter().chain(points).collect();
                corner = points.last().copied();
                figure.add_curve(&points);
            }
        }
        figure
    }

    /// A few strokes through random points, with too many turns for a digit.
    pub fn scribble(dice: &mut Dice) -> Self {
        let mut figure = Self::default();
        let strokes = 1 + dice.below(4);
        for _ in 0..strokes {
            let count = 2 + (7 + dice.below(5)) / strokes;
            figure.add_curve(&(0..count).map(|_| [dice.around(0.5), dice.around(0.5)]).collect::<Vec<_>>());
        }
        figure
    }

    /// An upright line between two heights.
    pub fn line([from, to]: [f32; 2]) -> Self {
        let mut figure = Self::default();
        figure.add_curve(&[[0.0, from], [0.0, to]]);
        figure
    }

    /// A straight or bent rod, lying at an angle that no 1 or 7 has.
    pub fn rod(dice: &mut Dice) -> Self {
        let mut figure = Self::default();
        figure.add_curve(&[[0.0, -0.6], [dice.around(0.1), 0.0], [0.0, 0.6]]);
        if dice.chance(0.6) {
            let (end, length) = (*dice.pick(&[-0.6, 0.6]), dice.around(0.5));
            figure.add_curve(&[[*dice.pick(&[0.0, -length]), end], [length, end + dice.around(0.1)]]);
        }
        figure.turned(dice.between(0.28 * PI, 0.78 * PI))
    }

    /// The middle line of a 28x28 digit's strokes.
    pub fn traced(pixels: &[u8]) -> Self {
        const SIDE: usize = 55;
        let at = |x: usize, y: usize| u16::from(pixels[y * 28 + x]);
        let mut ink = [[false; SIDE]; SIDE];
        let inside = || (1..SIDE - 1).flat_map(|y| (1..SIDE - 1).map(move |x| (x, y)));
        for (x, y) in inside() {
            let ([left, right], [top, bottom]) = ([x / 2, x.div_ceil(2)], [y / 2, y.div_ceil(2)]);
            ink[y][x] = at(left, top) + at(right, top) + at(left, bottom) + at(right, bottom) > 4 * 120;
        }
        // Guo and Hall's thinning: peel from opposite sides in turn, and never cut a stroke.
        let mut left: Vec<_> = inside().filter(|&(x, y)| ink[y][x]).collect();
        for pass in 0..10 {
            left.retain(|&(x, y)| {
                let ring = [(1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2), (0, 1), (0, 0)];
                let p = |index: usize| ink[y + ring[index % 8].1 - 1][x + ring[index % 8].0 - 1];
                let count = |test: &dyn Fn(usize) -> bool| (0..4).filter(|side| test(2 * side)).count();
                let pieces = count(&|i| !p(i) && (p(i + 1) || p(i + 2)));
                let neighbours = count(&|i| p(i + 7) || p(i)).min(count(&|i| p(i) || p(i + 1)));
                let side = 4 * (pass % 2);
                let sheltered = (p(side) || p(side + 1) || !p(side + 3)) && p(side + 2);
                pieces != 1 || !(2..=3).contains(&neighbours) || sheltered
            });
            ink = [[false; SIDE]; SIDE];
            left.iter().for_each(|&(x, y)| ink[y][x] = true);
        }
        let mut figure = Self::default();
        let point = |x: usize, y: usize| [x, y].map(|at| (at as f32 - 27.0) / 36.0);
        for (x, y) in left {
            for (to_x, to_y) in [(x + 1, y), (x - 1, y + 1), (x, y + 1), (x + 1, y + 1)] {
                if ink[to_y][to_x] {
                    figure.add_curve(&[point(x, y), point(to_x, to_y)]);
                }
            }
        }
        figure
    }

    /// Adds a Catmull-Rom spline.
    fn add_curve(&mut self, points: &[[f32; 2]]) {
        for index in 1..points.len() {
            let [a, b, c, d] = [index.saturating_sub(2), index - 1, index, index + 1]
                .map(|i| points[i.min(points.len() - 1)]);
            let steps = ((c[0] - b[0]).hypot(c[1] - b[1]) * 110.0) as usize + 1;
            self.0.extend((0..steps).map(|step| {
                let t = step as f32 / steps as f32;
                [0, 1].map(|axis| {
                    let [a, b, c, d] = [a[axis], b[axis], c[axis], d[axis]];
                    b + 0.5
                        * t
                        * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
                })
            }));
        }
    }

    /// The same in another hand: bent, stretched, slanted and turned. An `amount` of 1 is a lot.
    pub fn restyled(self, amount: f32, dice: &mut Dice) -> Self {
        let waves =
            [(); 4].map(|()| [dice.around(0.05 * amount), dice.between(2.0, 5.0), dice.between(0.0, TAU)]);
        let wave = |index: usize, at: f32| waves[index][0] * (waves[index][1] * at + waves[index][2]).sin();
        let (stretch, taper) = (dice.around(0.38 * amount).exp(), dice.around(0.4 * amount));
        let (slant, angle) = (amount * (dice.around(0.22) + dice.around(0.22) - 0.08), dice.around(0.17));
        let bend = |[x, y]: [f32; 2]| {
            let across = (x + wave(0, y) + wave(1, x)) * stretch * (1.0 + taper * y) + slant * y;
            [across, y + wave(2, x) + 1.4 * wave(3, y)]
        };
        self.moved(bend).turned(angle)
    }

    pub fn turned(self, angle: f32) -> Self {
        let (sin, cos) = angle.sin_cos();
        self.moved(|[x, y]| [x * cos - y * sin, x * sin + y * cos])
    }

    pub fn moved(self, to: impl Fn([f32; 2]) -> [f32; 2]) -> Self {
        Self(self.0.into_iter().map(to).collect())
    }

    /// Its least and greatest value along an axis.
    pub fn extent(&self, axis: usize) -> [f32; 2] {
        self.0
            .iter()
            .fold([f32::MAX, f32::MIN], |[low, high], point| [low.min(point[axis]), high.max(point[axis])])
    }
}
